"""The data card: who labelled a project's tasks, and what is certified of the model's labels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from labelsift.core.markdown import as_text
from labelsift.kinds import KINDS
from labelsift.service.certificate import ASSUMES, Certificate
from labelsift.service.labels import WEIGHED, LabelSet

MOST_CLASSES = 100
_AGREED = "A label whose source is `human` was given by the task's annotators. It may be a pre-fill that they accepted."
_AS_SUBMITTED = "A label is the JSON of this control's values in the task's ground truth, or else its last annotation."


def data_card(labels: LabelSet) -> str:
    project, control = labels.project, labels.control
    read = f", as of {datetime.fromtimestamp(project.read_until, UTC):%Y-%m-%d %H:%M} UTC" if project.read_until else ""
    counts = [("Labelled by people", labels.counts["human"]), ("Labelled by the model", labels.counts["model"])]
    counts += [(f"No label: {as_text(why)}", count) for why, count in labels.unlabelled]
    weighed = sum(row.note == WEIGHED for row in labels.rows)
    parts = [
        f"# {as_text(project.title) or f'Project {project.id}'}: labels",
        f"The labels of the control {as_text(control.name)}, of the kind `{control.kind}`{read}.",
        _table(["Tasks", "Count"], [*counts, ("All", len(labels.rows))]),
        _AGREED if control.learned else _AS_SUBMITTED,
        *([f"On {weighed:,} of those tasks, {WEIGHED}, as weighed with a model's help."] if weighed else ()),
        "## The model's labels",
        labels.bound,
        *(_test(labels.certificate) if labels.certificate and labels.counts["model"] else ()),
        *(_classes(labels) if control.classes else ()),
    ]
    return "\n\n".join(parts) + "\n"


def _test(certificate: Certificate) -> list[str]:
    rows = [
        (
            ", ".join(f"{version} for {as_text(name)}" for name, version in one.versions.items()),
            f"{one.frozen_at:%Y-%m-%d}",
            f"{one.threshold:.3f}",
            one.checks,
            one.wrong,
            one.tasks,
        )
        for one in certificate.samples
    ]
    return [
        "The model was frozen, and people then labelled a fresh random sample of its tasks without seeing its answers. "
        "A sequential test on those checks certified the least confidence at which the model labels a task.",
        _table(["Model version", "Frozen", "Least confidence", "Checks", "Wrong checks", "Tasks labelled"], rows),
        "\n".join(f"- {sentence}" for sentence in ASSUMES),
    ]


def _classes(labels: LabelSet) -> list[str]:
    kind, classes = KINDS[labels.control.kind], labels.control.classes
    held = Counter[tuple[str, str]]()
    for (source, label), count in Counter((row.source, row.label) for row in labels.rows).items():
        held.update({(source, name): count for name in (kind.classes_in([label]) if label else ())})
    commonest = sorted(classes, key=lambda name: -held["human", name] - held["model", name])[:MOST_CLASSES]
    rows = [(as_text(name), held["human", name], held["model", name]) for name in commonest]
    cut = [f"These are the commonest of {len(classes):,} classes."] * (len(classes) > MOST_CLASSES)
    return ["## Classes", _table(["Class", "Tasks labelled by people", "By the model"], rows), *cut]


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (" | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row) for row in (header, *rows))
    first, *rest = (f"| {line} |" for line in lines)
    return "\n".join([first, "|---" * len(header) + "|", *rest])
