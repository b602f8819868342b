"""All that live tests know of labelsift's insides. When those move, mend this file and `killer_path`."""

import itertools
from types import SimpleNamespace

from sqlalchemy import select

from labelsift import selectors
from labelsift.core.settings import load_settings
from labelsift.cycle import encode, run
from labelsift.kinds.classes.kind import Classes
from labelsift.media import corpus
from labelsift.media.image.gradients import GradientEncoder
from labelsift.project import ProjectContext, holding, mirror, publish, sync, take_snapshot, versions
from labelsift.project.installation import Installation
from labelsift.server import poller, worker
from labelsift.server.app import create_app
from labelsift.server.scheduler import Scheduler
from labelsift.server.supervisor import Supervisor
from labelsift.service import projects
from labelsift.service.downloads import STAGES as STAGES
from labelsift.service.status import status
from labelsift.store import known_scores, ledger
from labelsift.store.tables import FrozenAnswer, LedgerEntry, ModelVersion, Project, Task
from labelsift_connectors.label_studio import client, downloader, pages, traffic
from labelsift_connectors.label_studio.projects import read_project

LIMITS = {
    "first_sample": (encode, "SAMPLE"),
    "image_chunk": (corpus.Handling, "chunk_size"),
    "large_for_a_turn": (worker, "SAMPLE"),
    "seconds_before_a_large_turn": (worker, "LATER_SECONDS"),
    "seconds_of_a_turn": (worker, "FAIR_SECONDS"),
    "tasks_in_a_page": (pages, "PAGE"),
    "large_for_reading_rows": (publish, "LARGE"),
    "seconds_of_trust_in_rows": (known_scores, "TRUSTED_SECONDS"),
    "seconds_of_overlap": (sync, "OVERLAP_SECONDS"),
    "tasks_in_a_sample": (mirror, "SAMPLE"),
    "seconds_for_a_lull": (traffic, "PATIENCE"),
    "versions_kept": (versions, "NEWEST"),
    "timeout": (client, "TIMEOUT"),
    "retry_pauses": (client, "RETRY_PAUSES"),
    "largest_download": (downloader, "MAX_BYTES"),
}
SERVE_WITHOUT_POLLS = """
from labelsift.cli.main import main
from labelsift.core.settings import Settings
read = Settings.__init__
Settings.__init__ = lambda self: read(self) or setattr(self, "poll_seconds", 86_400)
main()
"""


def limit(monkeypatch, **values):
    """Change the constants that `LIMITS` names, in this process."""
    for name, value in values.items():
        home, key = LIMITS[name]
        monkeypatch.setattr(home, key, value)


def draw_the_same_audit(monkeypatch, salt="salt"):
    """The next project that this process connects gets `salt`, so its audit tasks are the same in every run.

    Later ones get a number after it, since the salt also tells one state folder from another.
    """
    salts = itertools.chain([salt], (f"{salt} {n}" for n in itertools.count()))
    monkeypatch.setattr(projects, "secrets", SimpleNamespace(token_hex=lambda _: next(salts)))


def installation():
    return Installation(load_settings())


def app_without_worker():
    own = installation()
    return create_app(own, Scheduler(own), Supervisor(own))


def fetch(address):
    """What a task with this address would be read as."""
    return installation().downloader.fetch(1, address)


def connect_without_a_cycle(project, **options):
    own = installation()
    projects.connect(own, projects.plan_connect(own, project.id, options))


def read_changes(project):
    sync.sync(installation(), project.id)


def live_status(project):
    """For a look from inside a command, where another command cannot run."""
    return status(installation(), project.id).model_dump()


def rests(project_id):
    """A cycle takes its lock before it clears `due_at`, and may set that as it ends."""
    store = installation().store
    return not any(store.project(project_id).due_at is not None or store.is_held("cycle", project_id) for _ in range(2))


def due_at(project):
    return installation().store.project(project.id).due_at


def request_cycle(project):
    installation().store.request_cycle(project.id)


def window(project):
    return installation().store.project(project.id).window


def pretend_failures(project, count, *, retry_at):
    with installation().store.changing(Project, project.id) as stored:
        stored.failures, stored.due_at = count, retry_at


def resume_with_single_writes(project):
    """Without publishing, and as if rows cost nothing to write one at a time."""
    with installation().store.changing(Project, project.id) as stored:
        stored.state, stored.write_costs = "active", {"single": 0, "fast": False}


def as_if_served():
    return installation().store.lock("server")


def unread(project):
    query = select(Task.id).where(Task.project_id == project.id, Task.key.is_(None))
    return len(installation().store.rows(query))


def recounted_by_an_import(project):
    own = installation()
    return publish.recount(own, read_project(own.client, project.id))


def dealt(project):
    return ledger.dealt(installation().store, project.id)


def ledger_entries():
    with installation().store.session() as session:
        return {entry.task_id: entry for entry in session.scalars(select(LedgerEntry))}


def trained_on(sift, project):
    with installation().store.session() as session:
        version = session.get(ModelVersion, sift.status(project)["model_id"])
        return {int(task): label for task, label in version.labels.items()}


def before(monkeypatch, step, action):
    """Call `action` with the arguments of each such step, and then take the step."""
    home, name = {
        "select": (run, "select"),
        "publish": (publish, "publish"),
        "hand back": (holding, "hand_back"),
        "gradients": (GradientEncoder, "__call__"),
    }[step]
    real = getattr(home, name)
    monkeypatch.setattr(home, name, lambda *given, **named: (action(*given), real(*given, **named))[1])


def watch_contents(monkeypatch):
    """A set that gathers every content shown to a model that may serve, or to a selector."""
    met, fit, run = set(), Classes.fit, selectors.run

    def watch_fit(kind, corpus, encoder, training):
        if not training.quick:  # the quick ones are those of the comparison with random, which never serve
            met.update(corpus.load(row) for row in (*training.rows, *training.centring_rows, *training.pool))
        return fit(kind, corpus, encoder, training)

    def watch_selector(selector, outputs, options):
        met.update(outputs.pool._source.corpus.load(row) for row in (outputs.pool + outputs.known).rows)
        return run(selector, outputs, options)

    monkeypatch.setattr(Classes, "fit", watch_fit)
    monkeypatch.setattr(selectors, "run", watch_selector)
    return met


def take_a_workers_turn(monkeypatch, *, starting, ended):
    """`starting` is told the project of each cycle that the turn runs, and `ended` is called after it."""
    run = worker.run_cycle

    def watched(installation, project_id, progress):
        starting(project_id)
        run(installation, project_id, progress)
        ended()

    monkeypatch.setattr(worker, "run_cycle", watched)
    return worker.Worker(installation()).take_turn()


def manual_poll(monkeypatch, project):
    """A function that polls once, as a server would, and tells whether that went well."""
    monkeypatch.setattr(poller.Poller, "_run", lambda self: None)
    return poller.Poller(installation(), project.id)._poll_and_record


def starts_of_two_polls(monkeypatch, *, every, lasting):
    """In seconds, on a clock that only polls and waits move."""
    clock, starts, run = [0], [], poller.Poller._run
    monkeypatch.setattr(poller.Poller, "_run", lambda self: None)
    made = poller.Poller(SimpleNamespace(settings=SimpleNamespace(poll_seconds=every)), 1)
    monkeypatch.setattr(poller, "time", SimpleNamespace(monotonic=lambda: sum(clock)))
    made._woken.wait = made._stopped.wait = clock.append
    made._stopped.is_set = lambda: len(starts) == 2
    made._poll_and_record = lambda: starts.append(sum(clock)) or clock.append(lasting) or True
    run(made)
    return starts


def agreed_labels(project):
    """By task, as the next model would get them, with the audit's."""
    own = installation()
    data = take_snapshot(ProjectContext(own, own.store.project(project.id)))
    [(target, codes)] = data.labels.items()
    return {
        int(task): target.kind.names(code[None])[0] for task, code in zip(data.ids, codes, strict=False) if code >= 0
    }


def finish_checks(project_id):
    drawn = select(FrozenAnswer.task_id).filter_by(project_id=project_id).where(FrozenAnswer.stake.is_not(None))
    return installation().store.all(drawn.order_by(FrozenAnswer.draws))
