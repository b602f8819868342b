"""A project's status, and what connecting it would do, in words."""

from collections.abc import Iterable

from labelsift import service
from labelsift.core.printable import printable

Row = tuple[str, object]
"""A heading and its text. It is left out if that is empty."""


def describe(status: "service.status.Status") -> str:
    counts = status.counts
    unread = f"; {counts.unread:,} not read yet" if counts.unread else ""
    tasks = f"{counts.labelled:,} labelled, {counts.pool:,} to go, {counts.flagged:,} of those flagged{unread}"
    other = "" if status.ranked_by in (None, status.selector) else f"; the present queue is by {status.ranked_by}"
    rows: list[Row] = [
        ("Phase", _phase(status)),
        ("Selector", status.selector + other),
        ("Tasks", tasks if status.tasks_read else "not read from Label Studio yet"),
        ("Finish", status.finish and " ".join([status.finish.message, *status.finish.notes])),
        *_reading(status),
        *(("Encoder", line) for line in status.encoders),
        *(("Control", f"{one.name}: {one.in_words}{_headline(status, one)}") for one in status.targets),
        ("Pre-labels", status.prelabel_source and status.prelabel_source.words),
        *(_figures(status) if status.service == "learned" else [("Model", _no_model(status))]),
        ("Last cycle", status.last_cycle and f"{status.last_cycle.astimezone():%Y-%m-%d %H:%M:%S}"),
        ("Next cycle", status.next_cycle and f"{status.next_cycle.astimezone():%Y-%m-%d %H:%M:%S}"),
        ("Last error", status.last_error),
        *_notes(status.notes, status),
    ]
    return _table(f"Project {status.project}, {status.title}: {status.state}", rows)


def describe_plan(plan: "service.dry_run.DryRun", *, dry_run: bool) -> str:
    shown = {"selector": plan.selector} | plan.options
    rows: list[Row] = [
        *_reading(plan),
        *(("Control", f"{one.name}: {one.in_words}") for one in plan.targets),
        ("Pre-labels", plan.prelabel_source and plan.prelabel_source.words),
        ("Settings", ", ".join(f"{key}={value}" for key, value in shown.items())),
        *_notes(plan.notes, plan),
    ]
    if dry_run:
        rows += [*(("Connecting", change) for change in plan.changes), ("Warning", plan.warning)]
    head = f"Project {plan.project}, {plan.title}: {plan.tasks:,} tasks"
    return _table(head, rows) + "\nNothing was changed." * dry_run


def _table(head: str, rows: Iterable[Row]) -> str:
    return "\n".join(map(printable, [head, *(f"  {name:<13}{text}" for name, text in rows if text)]))


def _reading(reading: "service.layout.Reading") -> list[Row]:
    return [
        ("Inputs", reading.inputs_in_words),
        *(("Not read", f"{words}. Tasks that differ only there count as copies.") for words in reading.unread),
    ]


def _notes(notes: list[str], reading: "service.layout.Reading") -> list[Row]:
    """Without those that `_reading` has given."""
    return [("Note", note) for note in notes if not any(words in note for words in reading.unread)]


def _headline(status: "service.status.Status", target: "service.status.TargetSummary") -> str:
    quality = target.quality
    return f"; {quality.title} {quality.level()}" if quality and len(status.targets) > 1 else ""


def _no_model(status: "service.status.Status") -> str:
    if status.learns:
        return f"none for {status.control}"
    return f"none. {service.layout.NO_MODEL} {service.layout.HOW_ORDERED}"


def _figures(status: "service.status.Status") -> list[Row]:
    audit, several = status.audit, sum(one.service == "learned" for one in status.targets) > 1
    whose = " pinned; the project has" * status.pinned
    model = status.model_id and f"version {status.model_id},{whose} {status.training_labels:,} training labels"
    quality = (now := status.quality) and f"{now.title} {now.level()} on {now.n:,} {status.measured_on} tasks"
    if quality and status.counted is not None:
        quality += f", helped by the model's confidence; counted alone, they give {status.counted:.1%}"
    theirs, those = status.prelabels, ", on those tasks" * (status.gain_over == "prelabels")
    to_beat = theirs and f"{theirs.title} {theirs.level()} of the pre-labels, on the {theirs.n:,} audit tasks with one"
    which = str(status.project) + f" --control {status.control}" * several
    audited = f"{audit.labelled:,} of {audit.tasks:,} labelled, {audit.skip_rate:.0%} skipped"
    if audit.outside_queue:
        audited += f"; {audit.outside_queue:,} were picked outside the queue, and may not be a fair sample"
    return [
        ("Figures for", several and f"{status.control}; --control NAME picks another"),
        ("Model", model or "none until there are enough labels"),
        ("Quality", quality or "unknown until there are a model and audit labels"),
        ("Slips", status.slips),
        ("To beat", to_beat),
        ("Gain", status.gain and f"{status.gain.change()} {status.gain_since}{those}"),
        *(
            (one.quality.title, one.quality.level() + (f", gain {one.gain.change()}" if one.gain else ""))
            for one in status.other_metrics
        ),
        ("Learning", status.against_random and status.against_random.learning.message),
        ("Errors", status.against_random and status.against_random.errors.message),
        ("Stop?", not status.finish and status.stopping and status.stopping.message),
        ("Second look", status.second_look and f"{status.second_look:,} to check; see labelsift second-look {which}"),
        ("Fine-tuning", status.fine_tuning),
        ("Audit", status.tasks_read and audited),
    ]


def _phase(status: "service.status.Status") -> str:
    progress = status.progress
    if progress is None:
        return "idle" if status.server_running or status.state != "active" else "idle; no server is running"
    count = f", {progress.done:,} of {progress.total:,}" if progress.total else ""
    return status.phase + count + (f", about {progress.seconds_left:,.0f} s left" if progress.seconds_left else "")
