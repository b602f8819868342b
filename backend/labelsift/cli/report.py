"""A project's status in words."""

from labelsift import service
from labelsift.core.printable import printable


def describe(status: "service.status.Status") -> str:
    counts, audit = status.counts, status.audit
    unread = f"; {counts.unread:,} not read yet" if counts.unread else ""
    model = status.model_id and f"version {status.model_id}, {status.training_labels:,} training labels"
    quality = (now := status.quality) and f"{now.metric} {now.level()} on {now.n:,} {status.measured_on} tasks"
    issues = status.second_look and f"{status.second_look:,} labels; see labelsift second-look {status.project}"
    audited = f"{audit.labelled:,} of {audit.tasks:,} labelled, {audit.skip_rate:.0%} skipped"
    if audit.outside_queue:
        audited += f"; {audit.outside_queue:,} were picked outside the queue, and may not be a fair sample"
    lines = {
        "Phase": _phase(status),
        "Selector": status.selector,
        "Tasks": f"{counts.labelled:,} labelled, {counts.pool:,} to go, {counts.flagged:,} of those flagged{unread}",
        "Model": model or "none until there are enough labels",
        "Quality": quality or "unknown until there are a model and audit labels",
        "Gain": status.gain and f"{status.gain.change()} since the first model",
        **{
            one.quality.metric: one.quality.level() + (f", gain {one.gain.change()}" if one.gain else "")
            for one in status.other_metrics
        },
        "Errors": status.against_random and status.against_random.errors.message,
        "Learning": status.against_random and status.against_random.learning.message,
        "Stop?": status.stopping and status.stopping.message,
        "Second look": issues,
        "Fine-tuning": status.fine_tuning,
        "Audit": audited,
        "Last cycle": status.last_cycle and f"{status.last_cycle.astimezone():%Y-%m-%d %H:%M:%S}",
        "Next cycle": status.next_cycle and f"{status.next_cycle.astimezone():%Y-%m-%d %H:%M:%S}",
        "Last error": status.last_error,
    }
    rows = [*lines.items(), *(("Note", note) for note in status.notes)]
    head = f"Project {status.project}, {status.title}: {status.state}"
    return "\n".join(map(printable, [head, *(f"  {name:<13}{text}" for name, text in rows if text)]))


def _phase(status: "service.status.Status") -> str:
    progress = status.progress
    if progress is None:
        return "idle" if status.server_running or status.state != "active" else "idle; no server is running"
    count = f", {progress.done:,} of {progress.total:,}" if progress.total else ""
    return status.phase + count + (f", about {progress.seconds_left:,.0f} s left" if progress.seconds_left else "")
