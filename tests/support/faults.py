"""A proxy in front of the real Label Studio, whose fault a test can change, and what must hold after any fault."""

from contextlib import contextmanager
from types import SimpleNamespace

from labelsift.store import ledger
from labelsift.store.database import Store
from labelsift_connectors.label_studio.projects import VERSION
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


def is_in_order(sift, project, places=5):
    """Label Studio would serve our queue. `our_rows` fails on a task with two rows."""
    rows, queue = project.our_rows(), sift.queue(project)
    assert set(rows) <= ledger.dealt(Store(sift.home), project.id), "a row is not in our ledger"
    served = sorted(set(rows) & set(queue), key=lambda task: rows[task]["score"])
    return project.settings()[:2] == ("Uncertainty sampling", VERSION) and served[:places] == queue[:places]
