"""How many of a project's wrong pre-labels are in the first tenth of our queue, and of a sort by their score.

    python -m benchmarks.prelabels [SET ...]

The queue is a project's, with default options: audit tasks are dealt in, and flagged tasks go last.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.common import load, print_table, run_of, take, train_on
from labelsift.kinds import TrainingSet
from labelsift.offline.file_run import FileRun
from labelsift.options import ProjectOptions
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import select
from labelsift.project.audit import deal
from labelsift.sources import predictions_from
from labelsift_connectors.label_studio.prelabels import Said

# For each set: its file, how many tasks are taken from it, and how many of those teach the models that pre-label.
SETS = {
    "ag_news": ("ag_news/test.jsonl.gz", 3000, 600),
    "clothing": ("clothing/clothing.zip", 1400, 200),
}
FEW_PER_CLASS, CORRECTIONS, SEEDS = 5, 200, 3
DEFAULTS = ProjectOptions()


@dataclass(frozen=True)
class Project:
    run: FileRun
    audit: np.ndarray
    wrong: np.ndarray
    by_score: np.ndarray

    def queue(self, done: np.ndarray) -> np.ndarray:
        """The open tasks in our order, once those that are `done` have their labels."""
        run = self.run.after(done[~np.isin(done, self.audit)], self.run.pool[~np.isin(self.run.pool, done)])
        outputs = run.outputs(run.train())
        screened = screen(outputs, run.target.source.options)
        ranked = run.pool[select({run.target: outputs}, screened).order].tolist()
        audit = self.audit[~np.isin(self.audit, done)].tolist()
        dealt = deal(ranked, audit, share=DEFAULTS.audit_share, start=len(done))
        return np.concatenate([dealt, run.pool[list(screened.flags)]]).astype(int)

    def errors_found(self) -> list[int]:
        done, tenth = np.zeros(0, int), len(self.by_score) // 10
        first = queue = self.queue(done)
        while len(done) < CORRECTIONS:
            done = np.concatenate([done, queue[: DEFAULTS.after_labels]])
            queue = self.queue(done)
        left = self.by_score[~np.isin(self.by_score, done)]
        parts = self.by_score, self.by_score[:tenth], first[:tenth], left[:tenth], queue[:tenth]
        totals = self.by_score[: len(done) + tenth], np.concatenate([done, queue[:tenth]])
        return [int(self.wrong[part].sum()) for part in (*parts, *totals)]


def other_model(run: FileRun, taught: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Probabilities from a model that shares nothing with our encoder: on word counts, or on image gradients."""
    everyone = np.concatenate([taught, rows])
    if texts := run.files["pool"].data.texts:
        features = TfidfVectorizer(sublinear_tf=True).fit_transform([texts[row] for row in everyone])
        fitted = LogisticRegression(C=30, max_iter=1000).fit(features[: len(taught)], run.codes[taught])
        return fitted.predict_proba(features[len(taught) :])
    encoder = run.target.source.medium.encoder("gradients", None, "cpu", reads="whole", beside_model=False)
    return run.target.kind.fit(run.corpus, encoder, TrainingSet(taught, run.codes[taught], everyone)).probs(rows)


def same_encoder(run: FileRun, taught: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """From our own head on a few labels. It is the hard case, since similar tasks share its mistakes."""
    few = [taught[run.codes[taught] == code][:FEW_PER_CLASS] for code in np.unique(run.codes)]
    return train_on(run, np.concatenate(few)).probs(rows)


def project_of(run: FileRun, taught: int, model, seed: int) -> Project:
    random = np.random.default_rng(seed)
    earlier, rows = np.split(random.permutation(run.pool), [taught])
    probs, kind = model(run, earlier, rows), run.target.kind
    said: list[Said | None] = [None] * len(run.codes)
    for row, answer, score in zip(rows, kind.names(probs.argmax(1)), probs.max(1).tolist(), strict=True):
        said[row] = Said(answer, score, stated=True, stray=False)
    wrong, audit = np.zeros(len(run.codes), bool), random.random(len(rows)) < DEFAULTS.audit_share
    wrong[rows] = probs.argmax(1) != run.codes[rows]
    tested = replace(run, pool=rows[~audit], centring_rows=rows, predictions={run.target: predictions_from(kind, said)})
    return Project(tested, rows[audit], wrong, rows[np.argsort(probs.max(1), kind="stable")])


def rows_of(name: str) -> Iterator[list[object]]:
    file, size, taught = SETS[name]
    data = load(file)
    run = run_of(pool=take(data, np.random.default_rng(0).permutation(len(data))[:size]))
    for model in (other_model, same_encoder):
        found = np.array([project_of(run, taught, model, seed).errors_found() for seed in range(SEEDS)])
        cells = [f"{one.mean():.0f} ({one.min()} to {one.max()})" for one in found.T]
        yield [f"{name}, {model.__name__.replace('_', ' ')}", f"{len(run.pool) - taught:,}", *cells]


if __name__ == "__main__":
    header = ["Pre-labels", "Tasks", "Wrong", "First tenth: by score", "ours"]
    header += [f"Next tenth after {CORRECTIONS}: by score", "ours", "In all: by score", "ours"]
    print_table(header, (row for name in sys.argv[1:] or SETS for row in rows_of(name)))
