"""The page where a project's labels and its model are taken away."""

import shlex

from fastapi import APIRouter, Request, Response

from labelsift.console.views import is_refresh, render_project
from labelsift.core import Id, InputError
from labelsift.core.label_formats import FORMATS, Suffix
from labelsift.kinds import KINDS
from labelsift.project import Installation
from labelsift.service.certificate import ASSUMES
from labelsift.service.label_files import headers, label_file
from labelsift.service.labels import label_set
from labelsift.service.targets import find_target


def add_routes(router: APIRouter, installation: Installation) -> None:
    @router.get("/projects/{project_id}/labels")
    def labels(request: Request, project_id: Id, control: str = "") -> Response:
        """Counting reads every task, so a refresh leaves it out. For an ordered control it would need Label Studio."""
        target = find_target(installation.store, project_id, control)
        kind, chosen = KINDS[target.kind], ["--control", control] if control else []
        try:
            found = label_set(installation, project_id, control) if kind.learned and not is_refresh(request) else None
        except InputError:  # the status says why
            found = None
        command = shlex.join(["labelsift", "export", str(project_id), *chosen, "--out", "model"])
        values = {"labels": found, "kind": kind, "assumes": ASSUMES, "command": command if target.model_id else None}
        return render_project(request, "labels", project_id, 200, (), **values)

    @router.get("/projects/{project_id}/labels.{suffix}")
    def download(project_id: Id, suffix: Suffix, control: str = "") -> Response:
        content = label_file(label_set(installation, project_id, control), FORMATS[suffix])
        return Response(content, headers=headers(project_id, FORMATS[suffix]))
