"""Commands that work on files, with no Label Studio."""

import io
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import labelsift
from labelsift.cli.arguments import AsJson, Model, Pairs, Reference, SelectorName, open_installation
from labelsift.cli.terminal import progress_bar, say
from labelsift.core import InputError
from labelsift.core.ranking_csv import write_ranking

Labeled = Annotated[Path | None, typer.Option("--labeled", "--labelled", help="Labelled data of the pool's kind.")]
Content = Annotated[
    list[str] | None,
    typer.Option("--content-column", metavar="NAME", help="A column that annotators see; repeat it for several."),
]
_READING = ("content_column", "label_column", "id_column", "fields", "output_field", "kind")
_DATA = (
    "A folder or zip of images, audio, video or PDF; COCO or YOLO; CSV, JSON, Excel, Parquet, a Label Studio export,"
    " or .npz."
)


def rank(
    pool: Annotated[Path, typer.Argument(help=_DATA)],
    labeled: Labeled = None,
    reference: Reference = None,
    model: Model = None,
    selector: SelectorName = None,
    content: Content = None,
    pairs: Pairs = None,
    out: Annotated[Path | None, typer.Option(help="Write the CSV here.")] = None,
) -> None:
    """Rank files, most urgent first, as CSV."""
    from labelsift import options

    changes = _changes(pairs, content, selector=selector, model=model)
    options.for_ranking(changes, None)
    _check_output(out, pool, labeled, reference)
    tasks, known, trained_on = _read(changes, pool, labeled, reference, pool_first=True)
    with progress_bar() as progress:
        ranking = labelsift.rank(tasks, labeled=known, reference=trained_on, options=changes, progress=progress)
    for note in (*ranking.taken, *ranking.encoders, *ranking.notes):
        say(note)
    write_ranking(ranking, text := io.StringIO())
    if out and out.suffix.lower() in (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".parquet"):
        say(f"{out} holds CSV, whatever its name says. End the name in .csv.")
    if out:
        out.write_text(text.getvalue(), "utf-8", "replace", newline="")
    else:
        sys.stdout.write(text.getvalue())


def simulate(
    train: Annotated[Path, typer.Argument(help=_DATA)],
    test: Annotated[Path | None, typer.Option(help="Labelled data to measure accuracy on.")] = None,
    selectors: Annotated[
        list[str] | None, typer.Option("--selector", metavar="NAME", help="Repeat it to compare several.")
    ] = None,
    batch: Annotated[int, typer.Option(min=1, help="Labels between two retrains.")] = 100,
    budget: Annotated[int | None, typer.Option(min=1, help="Labels in all; 1,000 unless set.")] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Runs to average.")] = 3,
    labeled: Labeled = None,
    reference: Reference = None,
    model: Model = None,
    content: Content = None,
    pairs: Pairs = None,
    pollute: Annotated[
        str | None, typer.Option(metavar="WAY", help="Add junk: other, synthetic, repeated or blacked-out.")
    ] = None,
    pollution: Annotated[float, typer.Option(help="How much junk to add, as a share of TRAIN.")] = 0.2,
    other: Annotated[Path | None, typer.Option(help="The data set that --pollute other draws from.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the curves into this .png, .svg or .pdf file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Replay labelling on a labelled set, and compare selectors."""
    from labelsift.cli import curves

    changes = _changes(pairs, content, model=model)
    _check_output(plot)
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot cannot write {plot.name}. Give a .png, .svg or .pdf file.")
    tasks, held_back, known, trained_on, foreign = _read(changes, train, test, labeled, reference, other)
    if pollute or other:
        tasks = labelsift.pollute(tasks, pollute or "other", share=pollution, other=foreign)
    with progress_bar() as progress:
        result = labelsift.simulate(
            tasks,
            held_back,
            selectors=selectors or (),
            batch=batch,
            budget=budget,
            seeds=seeds,
            labeled=known,
            reference=trained_on,
            options=changes,
            progress=progress,
        )
    for line in (*result.taken, *result.encoders):
        say(line)
    print(result.model_dump_json(indent=2) if as_json else curves.tables(result))
    if plot:
        curves.draw(result, plot)


def _changes(pairs: list[str] | None, content: list[str] | None, **named: str | None) -> dict[str, Any]:
    """Each content column that is named adds an input, where any other option would replace an earlier value."""
    from labelsift import options

    changes = options.from_pairs(pairs or [], **named)
    names = [*(content or []), *(options.from_pairs([pair]).get("content_column") for pair in pairs or [])]
    return changes | ({"content_column": ",".join(filter(None, names))} if any(names) else {})


def _read(changes: dict[str, Any], first: Path, *paths: Path | str | None, pool_first: bool = False) -> list[Any]:
    """Read each file, with None for one not given.

    `first` may lack labels, so it takes its kind from the others. Each file is asked for the inputs of the one before.
    """
    from labelsift import options
    from labelsift_connectors.files import read_data

    installation, reading = open_installation(), {key: value for key, value in changes.items() if key in _READING}
    columns = replace(options.for_ranking(reading, None).columns, root=installation.settings.local_files_root)

    def read(path: Path | str, *, pool: bool = False) -> labelsift.Data:
        nonlocal columns
        data = read_data(Path(path), replace(columns, pool=pool), installation.downloader.fetch)
        columns = columns if columns.wanted else replace(columns, wanted=data.wanted)
        return data

    others = [None if path is None else read(path) for path in paths]
    labelled = [data for data in others if data and _has_labels(data)]
    shown = next((data.kind for data in labelled if data.kind), "classes" if labelled and pool_first else None)
    columns = replace(columns, kind=columns.kind or shown)
    if pool_first and any(data.origin and data.origin.taken.get("label") == ["answer"] for data in labelled):
        columns = replace(columns, label="answer")  # else the pool's answers would pass for an input
    main = read(first, pool=pool_first)
    if (columns.kind or main.kind) == "multi-label":  # a file in which no task has two classes does not show that
        columns = replace(columns, kind="multi-label")
        others = [read(data.name) if data and data.origin and not data.kind else data for data in others]
    return [main, *others]


def _has_labels(data: "labelsift.Data") -> bool:
    return data.labels is not None and (bool(data.disputed) or any(label is not None for label in data.labels))


def _check_output(out: Path | None, *inputs: Path | str | None) -> None:
    """Refuse a file that cannot be written before the work starts, rather than lose the result at its end."""
    if out is not None and (out.is_dir() or not out.parent.is_dir()):
        raise InputError(f"{out} cannot be written. Name a file in a folder that exists.")
    if out is not None and any(path and Path(path).resolve() == out.resolve() for path in inputs):
        raise InputError(f"{out} is one of the inputs. Give --out another name.")
