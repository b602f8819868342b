"""A proxy in front of the real Label Studio, whose fault a test can change, and what must hold after any fault."""

from contextlib import contextmanager
from types import SimpleNamespace

from labelsift_connectors.label_studio.projects import VERSION
from tests.support import internals
from tests.support.studio import python_path
from tests.support.web import forward, web_server


@contextmanager
def faulty(sift, studio):
    """Set `fault` to a function of the request; it returns a reply, or None to let the request through."""
    proxy = SimpleNamespace(fault=None)
    with web_server(lambda request: (proxy.fault and proxy.fault(request)) or forward(studio, request)) as (
        url,
        proxy.seen,
    ):
        sift.set(LABEL_STUDIO_URL=url)
        yield proxy
    sift.use(studio)


class Killer:
    """For servers started after it. A moment is just before a stage would end, `cache` when a batch of the cache is
    written but not yet in place, or the name of a file that is about to be put in place."""

    def __init__(self, sift):
        self.order = sift.folder / "kill"
        sift.set(PYTHONPATH=python_path("killer_path"), KILL_ORDER=self.order)

    def arm(self, moment, victim):
        self.order.write_text(f"{moment} {victim}")

    def has_struck(self):
        return not self.order.exists()


def is_in_order(sift, project, places=5):
    """Label Studio would serve our queue. `our_rows` fails on a task with two rows."""
    rows, queue = project.our_rows(), sift.queue(project)
    assert set(rows) <= internals.dealt(project), "a row is not in our ledger"
    served = sorted(set(rows) & set(queue), key=lambda task: rows[task]["score"])
    return project.settings()[:2] == ("Uncertainty sampling", VERSION) and served[:places] == queue[:places]
