"""Judge earlier versions on today's sample: for the learning curve, the gain, and what the latest labels did."""

import logging

import numpy as np

from labelsift.compute.vectors import at_most
from labelsift.core import Array, InputError
from labelsift.cycle.baseline import baseline, changed_classes, first_served
from labelsift.evaluation.report import Figure, Point, Report
from labelsift.evaluation.stopping import Recent, stretch
from labelsift.pipeline.estimator import Estimator
from labelsift.project import ProjectTarget, Snapshot, versions
from labelsift.store.tables import ModelVersion

log = logging.getLogger(__name__)
WATCHED, WATCHED_IF_DEAR = 2000, 200  # tasks on which changes of prediction are counted
POINTS, POINTS_IF_SLOW = 10, 5  # models of anything but classes are slow to answer
NEWEST, NEWEST_IF_SLOW = 10, 2  # versions that are judged whether or not they are on the curve


class Versions:
    """A target's versions that it is fair to compare with the serving one. Each answers the sample at most once."""

    def __init__(self, data: Snapshot, target: ProjectTarget, estimator: Estimator) -> None:
        self._data, self._target, self._estimator = data, target, estimator
        known, labelled = versions.all_versions(target), data.labelled_classes(target)
        self._serving = next(one for one in known if one.id == target.state.model_id)
        self._fair = [one for one in known if not changed_classes(target, one, labelled)]
        self._first = baseline(data, target, labelled) if self._serving in self._fair else None
        self._is_slow = "probs" not in estimator.model.offers
        self._answers: dict[int, list[str] | None] = {self._serving.id: estimator.answers}

    @property
    def stand_in(self) -> int | None:
        """The id of the version that gain is counted from, unless that is the first."""
        first = first_served(self._target)
        return self._first.id if self._first and first and self._first.id != first.id else None

    def first_answers(self) -> list[str] | None:
        """Of the version that gain is counted from."""
        return self._answers_of(self._first) if self._first else None

    def judged(self) -> tuple[list[Point], dict[int, Figure]]:
        """The curve, and each version's quality by id. One that is neither on it nor new keeps its last figure."""
        drawn, qualities = self._on_curve(), {self._serving.id: self._estimator.quality}
        for version in (*drawn, *self._fair[-(NEWEST_IF_SLOW if self._is_slow else NEWEST) :]):
            if version.id not in qualities and (answers := self._answers_of(version)):
                qualities[version.id] = self._estimator.quality_of(answers)
        drawn = [one for one in drawn if one.id in qualities]
        curve = [Point(labels=one.label_count, quality=qualities[one.id], version=one.id) for one in drawn]
        last = Report(**self._target.state.report or {}).version_quality
        return curve, {one.id: last[one.id] for one in versions.history(self._target) if one.id in last} | qualities

    def recent(self) -> Recent | None:
        """Compares the serving version with the latest that had a stretch of labels fewer."""
        data, estimator = self._data, self._estimator
        rows = np.arange(len(data.ids))  # labelled ones too
        watched = rows[data.in_reach(estimator.model, rows) & data.is_asked(self._target, rows)]
        if not len(watched):
            return None
        most = WATCHED_IF_DEAR if self._target.kind.slow_to_fit else WATCHED
        watched, sampled = watched[at_most(len(watched), most, 0)], estimator.sample.rows
        if not (earlier := self._earlier()) or not (then := self._asked(earlier, np.concatenate([sampled, watched]))):
            return None
        self._answers[earlier.id] = on_sample = then[: len(sampled)]
        changed = self._target.kind.credit(then[len(sampled) :], estimator.model.answers(watched)[0]) < 1
        gain = estimator.gain_over(on_sample) if on_sample else None
        return Recent(earlier.label_count, self._serving.label_count, changed, gain, estimator.is_calibrated)

    def _earlier(self) -> ModelVersion | None:
        # Fine-tuning is how a user's model learns from labels; under our head, it is another encoder.
        now, ignored = self._serving.label_count, ["classes", *([] if self._target.source.learns else ["tuned"])]
        alike = (one for one in reversed(self._fair) if versions.alike(one.settings, self._serving.settings, *ignored))
        return next((one for one in alike if _served(one) and one.label_count <= now - stretch(now)), None)

    def _on_curve(self) -> list[ModelVersion]:
        """The first, the serving one, the one that `recent` compares with, and others spread evenly between."""
        first, last = self._first or self._serving, self._serving
        between = {
            one.label_count: one
            for one in self._fair
            if first.id < one.id < last.id and _served(one) and first.label_count < one.label_count < last.label_count
        }
        most = POINTS_IF_SLOW if self._is_slow else POINTS
        if len(counts := np.array(list(between))) > most - 2:
            wanted = first.label_count + (last.label_count - first.label_count) * np.linspace(0, 1, most)[1:-1] ** 1.5
            earlier, nearest = self._earlier(), {int(counts[abs(counts - one).argmin()]) for one in wanted}
            between = {count: one for count, one in between.items() if count in nearest or one is earlier}
        return list(dict.fromkeys([first, *(between[count] for count in sorted(between)), last]))

    def _answers_of(self, version: ModelVersion) -> list[str] | None:
        if version.id not in self._answers:
            self._answers[version.id] = self._asked(version, self._estimator.sample.rows)
        return self._answers[version.id]

    def _asked(self, version: ModelVersion, rows: Array) -> list[str] | None:
        """An old version whose encoder or file is gone costs a figure, and not the cycle."""
        if not len(rows):
            return None
        try:
            return versions.load_version(self._target, self._data.corpus, version).answers(rows)[0]
        except (InputError, versions.DamagedVersionError) as error:
            log.warning("Project %d: an earlier model cannot be compared with. %s", self._target.project_id, error)
            return None


def _served(version: ModelVersion) -> bool:
    return version.complete and not version.refused
