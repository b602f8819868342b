from labelsift.core.settings import load_settings
from labelsift.project import Installation
from labelsift.server import scheduler
from labelsift.server.scheduler import follow_schedules
from labelsift.store.database import Store
from labelsift.store.tables import Project
from tests.support.product import until

DAY = 86400


def test_schedules_fire_when_due_and_survive_restarts(tmp_path):
    with Store(tmp_path).session() as session:
        session.add(Project(id=1, salt="", options={"schedule": "1h", "finetune": "7d"}))

    def due_after_a_restart(now, **changes):
        store = Store(tmp_path)
        with store.changing(Project, 1) as project:
            project.due_at, project.tune_due_at, project.options = None, None, project.options | changes
        follow_schedules(store, project, now)
        return store.project(1).due_at is not None, store.project(1).tune_due_at is not None

    assert [due_after_a_restart(now) for now in (0, 3599, 3600, 3601)] == [(0, 0), (0, 0), (1, 0), (0, 0)]
    assert [due_after_a_restart(day * DAY)[1] for day in (3, 6, 30, 31, 37)] == [0, 0, 1, 0, 1]
    assert due_after_a_restart(50 * DAY, schedule="off", finetune="1d") == (0, 0)
    assert due_after_a_restart(51 * DAY) == (0, 1)


def test_a_running_scheduler_fires_a_cron_time_that_passed_while_it_was_stopped(monkeypatch):
    monkeypatch.setattr(scheduler, "TICK_SECONDS", 0.01)
    installation = Installation(load_settings())
    store = installation.store
    with store.session() as session:
        session.add(Project(id=0, salt="", options={"schedule": "0 6 30 2 *"}))  # it must hold up no other
        session.add(Project(id=1, salt="", options={"finetune": "@yearly"}))
    follow_schedules(store, store.project(1), 0)
    running = scheduler.Scheduler(installation)
    running.start()
    try:
        until(lambda: store.project(1).tune_due_at)
    finally:
        running.stop()
    assert store.project(1).next_scheduled["finetune"][1] > store.project(1).tune_due_at
