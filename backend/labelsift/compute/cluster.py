"""Where heavy steps run: in this process, or on a Dask cluster if one is set.

Its workers get arrays, decoded content and model files, and no secret.
"""

import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial, wraps
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from typing import Any, ParamSpec, TypeVar

from labelsift.core import InputError, LabelsiftError
from labelsift.core.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U")
PATIENCE = 15  # seconds without any worker, before the cycle gives up
MEANWHILE = "until then the queue is refilled from the last ranking"
_CLUSTER: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)
ON_WORKER = ContextVar("on_worker", default=False)


def cluster() -> "Cluster | None":
    """The one in use, inside `connected`."""
    return _CLUSTER.get()


def heavy(function: Callable[P, T]) -> Callable[P, T]:
    """Run the function on the cluster, if one is in use. Workers import it by name, so define it at module level."""

    @wraps(function)
    def anywhere(*arguments: P.args, **named: P.kwargs) -> T:
        executor = cluster()
        return executor.call(anywhere, *arguments, **named) if executor else function(*arguments, **named)

    return anywhere


def _has_gpu() -> bool:
    import torch

    return torch.cuda.is_available() or torch.backends.mps.is_available()


def _run(work: bytes) -> Any:
    from cloudpickle import loads

    before = ON_WORKER.set(True)
    try:
        return loads(work)()
    finally:
        ON_WORKER.reset(before)


class Cluster:
    """Runs functions through a Dask client. It never retries: Dask hands a lost worker's work to another."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._checked = set[str]()
        if client.run_on_scheduler(find_spec, "labelsift") is None:  # it unpickles the names of our functions
            raise LabelsiftError(
                f'The Dask scheduler at {address} has no labelsift. Install it there with pip install ".[cluster]", and'
                " start the scheduler again."
            )
        self._require_workers()
        self._gpus = [name for name, found in client.run(_has_gpu, on_error="ignore").items() if found]

    @property
    def size(self) -> int:
        return max(len(self._client.nthreads()), 1)

    @property
    def has_gpu(self) -> bool:
        """Every worker must have one, since work that is spread goes at the pace of the slowest."""
        return len(self._gpus) >= self.size

    def call(self, function: Callable[..., T], *arguments: Any, **named: Any) -> T:
        """On one worker, which has a GPU if any does."""
        place = {"workers": self._gpus, "allow_other_workers": True} if self._gpus else {}
        result: T = self._result(self._submit(partial(function, *arguments, **named), **place))
        return result

    def spread(self, function: Callable[[U], T], items: Iterable[U]) -> Iterator[T]:
        """Over all workers. Results come in order, and `items` is read only a little ahead."""
        running, most = deque[Any](), 2 * self.size
        for item in items:
            running.append(self._submit(partial(function, item)))
            if len(running) >= most:
                yield self._result(running.popleft())
        while running:
            yield self._result(running.popleft())

    def install(self, has: Callable[[], object], installer: Callable[[], Callable[[], object]]) -> None:
        """Run what `installer` gives on each worker where `has` is false."""
        self._require_workers()
        if lacking := [name for name, found in self._client.run(has, on_error="ignore").items() if not found]:
            self._client.run(installer(), workers=lacking, on_error="ignore")

    def _submit(self, work: Callable[[], Any], **place: Any) -> Any:
        """Send the function together with its data, so that the scheduler can repeat it if its worker is lost."""
        from cloudpickle import dumps

        with warnings.catch_warnings(action="ignore"):  # Dask warns of large arguments
            return self._client.submit(_run, dumps(work), pure=False, **place)

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            while not future.done():
                try:
                    return future.result(timeout=2)
                except TimeoutError:
                    self._require_workers()
            return future.result()
        except CancelledError as error:  # the scheduler may be back by now, but without our work
            raise _lost(self._address) from error
        except KilledWorker:
            self._require_workers()
            raise LabelsiftError(
                f"A step ended each worker of the cluster at {self._address} that tried it. Look at their logs; they"
                " may need more memory."
            ) from None

    def _require_workers(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while not (workers := self._client.nthreads() if self._client.status == "running" else None):
            if time.monotonic() > deadline:
                raise (
                    _lost(self._address)
                    if workers is None
                    else LabelsiftError(
                        f"The cluster at {self._address} has no workers. Start one with `dask worker`; {MEANWHILE}."
                    )
                )
            time.sleep(0.3)
        if new := sorted(workers.keys() - self._checked):
            self._require_usable(new)
            self._checked.update(new)

    def _require_usable(self, workers: list[str]) -> None:
        """Functions are sent by name, so another version would run other code. Asking imports nothing of ours."""
        ours = version("labelsift")
        for worker, found in self._client.run(version, "labelsift", workers=workers, on_error="return").items():
            if isinstance(found, OSError) and worker in self._client.nthreads():  # Dask would try it without end
                raise LabelsiftError(
                    f"The Dask scheduler cannot reach its worker at {worker}. Start that with a --worker-port that its"
                    " firewall lets through, or with a --contact-address that leads to it."
                )
            if isinstance(found, PackageNotFoundError) or (isinstance(found, str) and found != ours):
                has = f"labelsift {found}" if isinstance(found, str) else "no labelsift"
                raise LabelsiftError(
                    f"The cluster's worker at {worker} has {has}, and this is {ours}. Install the same release there"
                    ' with pip install ".[cluster]", and start that worker again.'
                )


def _lost(address: str) -> LabelsiftError:
    return LabelsiftError(
        f"The Dask scheduler at {address} was lost. Start it again with `dask scheduler`; {MEANWHILE}."
    )


@contextmanager
def connected(settings: Settings) -> Iterator[None]:
    """Heavy steps inside go to the cluster, if one is set."""
    if not settings.cluster:
        yield
        return
    try:
        from distributed import Client, Security
    except ImportError:
        raise InputError(
            'LABELSIFT_CLUSTER needs Dask. In the labelsift checkout, run: pip install ".[cluster]"'
        ) from None
    files = {"ca_file": settings.cluster_ca, "client_cert": settings.cluster_cert, "client_key": settings.cluster_key}
    tls = {f"tls_{name}": str(file) for name, file in files.items() if file}
    try:
        security = Security(require_encryption=True, **tls) if tls else None
        client = Client(settings.cluster, security=security, timeout=10, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise LabelsiftError(
            f"The Dask scheduler at {settings.cluster} cannot be reached ({error}). Check LABELSIFT_CLUSTER and its TLS"
            " files."
        ) from None
    with client:
        before = _CLUSTER.set(None)
        try:
            _CLUSTER.set(Cluster(client, settings.cluster))
            yield
        except Exception as error:
            # Dask has no one error for this: a future is cancelled, a connection closes, or the client refuses work.
            if not isinstance(error, LabelsiftError) and client.status != "running":
                raise _lost(settings.cluster) from error
            raise
        finally:
            _CLUSTER.reset(before)
