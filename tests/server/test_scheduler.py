from labelsift.server.scheduler import follow_schedules
from labelsift.store.database import Store
from labelsift.store.tables import Project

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
