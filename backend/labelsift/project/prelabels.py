"""Pre-labels: whose predictions a project showed before we came, and still shows through our rows."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import func, select

from labelsift import options
from labelsift.core import listed
from labelsift.outputs import Predictions
from labelsift.pipeline.dataset import Target
from labelsift.project.installation import Installation
from labelsift.project.targets import ProjectTarget
from labelsift.sources import predictions_from
from labelsift.store.database import Store
from labelsift.store.tables import Place, Project, Task, among
from labelsift_connectors.label_studio.client import Client
from labelsift_connectors.label_studio.prelabels import Choice, Said, stored_versions
from labelsift_connectors.label_studio.projects import QueueSettings, RemoteProject


@dataclass(frozen=True)
class Versions:
    """What a sync found of other models' versions. It is stored as `Project.prelabels`."""

    preferred: str = ""
    """The project's own, or the one that the admin has named."""
    named: bool = False
    shown: bool = False
    """The project had pre-labels switched on."""
    passed_over: list[str] = field(default_factory=list)
    """Those that the project had beside its own, and so did not show."""
    found: dict[str, list[float]] = field(default_factory=dict)
    """Those that count: how many predictions each has, and when the last was made."""

    @classmethod
    def of(cls, project: Project) -> "Versions":
        return cls(**project.prelabels or {})

    @property
    def asked(self) -> tuple[str, bool, bool]:
        return self.preferred, self.named, self.shown

    @property
    def choice(self) -> Choice | None:
        return Choice(frozenset(self.found), self.preferred) if self.found else None

    @property
    def tally(self) -> tuple[float, float]:
        """As `Mirror.tally` gives it once all have been read."""
        return sum(one[0] for one in self.found.values()), max((one[1] for one in self.found.values()), default=0)

    def stored(self) -> dict[str, Any]:
        return asdict(self)


def look_for_versions(client: Client, project: Project, remote: RemoteProject, *, check: bool) -> Versions:
    """Asks Label Studio only if its count of predictions hints at a change, or to `check` those that it had."""
    chosen, before = options.parse(project.options), Versions.of(project)
    own = QueueSettings(**project.own_settings) if project.own_settings else remote.queue
    named, shown = chosen.prelabel_version, own.show_collab_predictions
    if not (chosen.prelabels and (shown or named)):
        return Versions()
    asked = named or own.model_version, bool(named), shown
    if asked == before.asked and project.counted == remote.predictions and not (check and before.found):
        return before
    stored = stored_versions(client, project.id) if remote.predictions else {}
    others = sorted(stored.keys() - {asked[0]})
    # Without a version of its own, a project pre-fills an opened task from any. Of several, one may be the answer key.
    unseen = others if asked[0] in stored or (not asked[0] and len(others) > 1) else []
    passed_over = others if named else before.passed_over if asked == before.asked else unseen
    return Versions(*asked, passed_over, {name: stored[name] for name in stored if name not in passed_over})


def are_shown(project: Project) -> bool:
    versions = Versions.of(project)
    return versions.shown and bool(versions.found) and options.parse(project.options).prelabels


def our_settings(project: Project) -> QueueSettings:
    """What the project's settings are while we hold its queue."""
    return QueueSettings.ours(prefill=options.parse(project.options).prefill or are_shown(project))


def to_copy(store: Store, project: Project, tasks: Collection[int]) -> dict[int, Any]:
    """The pre-labels that our rows on these tasks should hold. Audit tasks and checks have none."""
    if not are_shown(project):
        return {}
    on_task = (Task.project_id == Place.project_id) & (Task.id == Place.task_id)
    may_show = among(project.id, tasks), ~Place.audit, ~Place.blind
    query = select(Task.id, Task.prelabel).join(Place, on_task).where(*may_show)
    rows = store.rows(query.where(func.json_array_length(Task.prelabel, "$.result") > 0))
    return {task: json.loads(prelabel) for task, prelabel in rows}


def under_test(
    project: Project, targets: Sequence[ProjectTarget], ids: Sequence[int], rows: int
) -> dict[Target, Predictions]:
    """For a corpus of so many `rows` that starts with these tasks. A named `model` is tested in their place."""
    if not (Versions.of(project).found and options.parse(project.options).prelabels):
        return {}
    query = select(Task.id, Task.predicted).where(Task.project_id == project.id, Task.predicted.is_not(None))
    stored = {task: json.loads(said) for task, said in targets[0].store.rows(query)}
    by_row, found = [stored.get(task, {}) for task in ids] + [{}] * (rows - len(ids)), {}
    for target in targets[bool(project.options.get("model") and targets[0].kind.learned) :]:
        said = [Said(*one[target.name]) if target.name in one else None for one in by_row]
        found[target] = predictions_from(target.kind, said)
    return {target: predictions for target, predictions in found.items() if predictions}


@dataclass(frozen=True)
class Prelabels:
    """For admins."""

    versions: list[str]
    predictions: int
    shown: bool

    @property
    def words(self) -> str:
        names = listed([repr(name) if name else "a model with no name" for name in self.versions])
        seen = "Annotators still see them, except on audit tasks" if self.shown else "Annotators do not see them"
        return f"The project has {self.predictions:,} pre-labels from {names}. {seen}."


def prelabels_in(project: Project) -> Prelabels | None:
    """As the last sync found them."""
    return _for_admins(Versions.of(project))


def prelabels_to_come(installation: Installation, remote: RemoteProject, chosen: dict[str, Any]) -> Prelabels | None:
    """As a sync would find them under these options."""
    known = installation.store.find(remote.id) or Project()
    planned = Project(id=remote.id, options=chosen, own_settings=known.own_settings, prelabels=known.prelabels)
    return _for_admins(look_for_versions(installation.client, planned, remote, check=True))


def _for_admins(versions: Versions) -> Prelabels | None:
    return Prelabels(sorted(versions.found), int(versions.tally[0]), versions.shown) if versions.found else None
