"""Readiness, and metrics for Prometheus. Both are read from stored state when asked for."""

from collections.abc import Callable, Iterator

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy.exc import SQLAlchemyError

from labelsift.evaluation.report import Figure
from labelsift.project import Installation
from labelsift.service import status

Sample = tuple[str, float, *tuple[str, ...]]
_GAUGES = {
    "tasks": ("Tasks by state.", ["state"]),
    "active": ("1 unless the project is paused or disconnected.", []),
    "holds_queue": ("1 while annotators get our order.", []),
    "failing": ("1 while status shows an error, unless the project has stopped and handed its queue back.", []),
    "last_cycle_timestamp_seconds": ("When the last good cycle of an active project ended.", []),
    "stage_seconds": ("The time of each stage in the latest cycle.", ["stage"]),
    "quality": ("The headline metric, and the ends of its 95% interval.", ["metric", "part"]),
    "gain": ("Its change since the first model, or over the pre-labels if there are any.", ["metric", "part"]),
    "control_quality": (
        "As `quality`, which is the first control's, for each learned one.",
        ["control", "metric", "part"],
    ),
    "control_gain": ("As `gain`, for each learned control.", ["control", "metric", "part"]),
}


class _Projects(Collector):
    def __init__(self, installation: Installation) -> None:
        self._installation = installation

    def collect(self) -> Iterator[GaugeMetricFamily]:
        gauges = {
            name: GaugeMetricFamily(f"labelsift_{name}", about, labels=["project", *labels])
            for name, (about, labels) in _GAUGES.items()
        }
        for project_id in status.project_ids(self._installation):
            for name, value, *labels in self._samples(status.status(self._installation, project_id)):
                gauges[name].add_metric([str(project_id), *map(str, labels)], value)
        yield from gauges.values()

    def _samples(self, now: status.Status) -> Iterator[Sample]:
        yield from (("tasks", count, state) for state, count in now.counts if state != "tasks")
        yield "active", now.state == "active"
        yield "holds_queue", now.holds_queue
        yield "failing", bool(now.last_error) and (now.state == "active" or now.holds_queue)
        if now.last_cycle and now.state == "active":  # no cycle is due in the others, so its age says nothing
            yield "last_cycle_timestamp_seconds", now.last_cycle.timestamp()
        for cycle in [cycle for cycle in status.history(self._installation, now.project, 2) if cycle.finished][:1]:
            yield from (("stage_seconds", seconds, stage) for stage, seconds in cycle.seconds.items())
        yield from _figures("quality", now.quality)
        yield from _figures("gain", now.gain)
        for target in now.targets:
            yield from _figures("control_quality", target.quality, target.name)
            yield from _figures("control_gain", target.gain, target.name)


def _figures(name: str, figure: Figure | None, *labels: str) -> Iterator[Sample]:
    if figure:
        for part, value in {"value": figure.value, "low": figure.low, "high": figure.high}.items():
            named: tuple[str, ...] = (*labels, figure.metric, part)
            yield name, value, *named


def metric_routes(installation: Installation, worker_pid: Callable[[], int | None]) -> APIRouter:
    router, registry = APIRouter(include_in_schema=False), CollectorRegistry()
    registry.register(_Projects(installation))
    ProcessCollector(registry=registry)
    ProcessCollector("labelsift_worker", lambda: worker_pid() or 0, registry=registry)  # no process has the id 0

    @router.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @router.get("/ready")
    def ready() -> Response:
        """Whether our worker and database run. Label Studio is left out, so that its outage does not restart us."""
        parts = {"worker": worker_pid() is not None, "database": True}
        try:
            status.project_ids(installation)
        except SQLAlchemyError:
            parts["database"] = False
        return JSONResponse(parts, 200 if all(parts.values()) else 503)

    return router
