"""Commands that keep running."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from labelsift.cli.arguments import open_installation
from labelsift.cli.terminal import say
from labelsift.core import LabelsiftError

Port = Annotated[int, typer.Option(min=1, max=65535, help="labelsift's port.")]


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1", port: Port = 9090
) -> None:
    """Run the server and its worker. Ctrl-C hands every queue back."""
    from labelsift.server import app
    from labelsift.store.secrets import whereabouts
    from labelsift_connectors.label_studio.projects import check_token

    installation = open_installation()
    client = installation.client

    def announce() -> None:
        say(f"labelsift is serving at http://{host}:{port} for {client.url}")
        admin, backend = whereabouts(installation.settings, "admin"), whereabouts(installation.settings, "backend")
        say(f"  Open that address and sign in with the admin secret, which /api/v1 takes too: {admin}")
        say(f"  Password for Settings > Model in Label Studio: {backend}")
        try:
            check_token(client)
        except LabelsiftError as error:  # Label Studio may still be starting
            say(f"{error} We keep trying.")

    app.serve(installation, host, port, announce)


def demo(
    simulate: Annotated[
        bool, typer.Option("--simulate", help="Replay the data's labels as a simulated annotator.")
    ] = False,
    port: Port = 9090,
    label_studio_port: Annotated[int, typer.Option(min=1, max=65535, help="Label Studio's port.")] = 8080,
    folder: Annotated[
        Path | None, typer.Option(help="Where the demo keeps its state; `demo` in the state folder unless set.")
    ] = None,
    data: Annotated[
        Literal["inbox", "digits"] | None,
        typer.Option(help="Made-up messages to a shop, or handwritten digits. A new demo has the first."),
    ] = None,
) -> None:
    """Start a local Label Studio and labelsift on sample data. A busy port gives way to a free one."""
    from labelsift.demo.run import run_demo

    settings = open_installation().settings
    folder = folder or settings.home / "demo"
    run_demo(settings, folder, port=port, label_studio_port=label_studio_port, simulate=simulate, data=data)
