"""The fuzzy oracle paper's experiment on four programs of our own, and corrupted values in California housing.

Every threshold is set on held-out correct cases, without the mutants.
"""

import warnings
from collections.abc import Iterator
from random import Random

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics import precision_recall_fscore_support
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import labelsift
from benchmarks.common import data_file, print_table, take
from benchmarks.programs import PROGRAMS
from labelsift.kinds.numbers.model import FALSE_ALARMS
from labelsift_connectors.files import Columns, read_data


def ours(known: labelsift.Data, records: list[dict], outputs: np.ndarray) -> np.ndarray:
    pool = labelsift.Data(records=records, outputs=outputs)
    return labelsift.rank(pool, labeled=known, selector="oracle", options={"screen": False}).scores > 1


def plain_network(known: labelsift.Data, records: list[dict], outputs: np.ndarray) -> np.ndarray:
    """The same depth and width on standardised inputs, with one threshold at the same rate of false alarms."""
    values, held = np.array(known.labels, float), len(known) // 10
    inputs = [
        {name: value for name, value in record.items() if value is not None} for record in (*known.records, *records)
    ]
    network = make_pipeline(
        DictVectorizer(sparse=False),
        StandardScaler(),
        MLPRegressor(hidden_layer_sizes=(96,) * 3, max_iter=60, n_iter_no_change=60, random_state=0),
    )
    with warnings.catch_warnings(action="ignore"):
        network.fit(inputs[held : len(known)], (values[held:] - values.mean()) / values.std())
    expected = network.predict(inputs) * values.std() + values.mean()
    return abs(expected[len(known) :] - outputs) > np.quantile(abs(expected[:held] - values[:held]), 1 - FALSE_ALARMS)


def row(name: str, known: labelsift.Data, records: list[dict], outputs: np.ndarray, wrong: np.ndarray) -> list[object]:
    verdicts = (judge(known, records, outputs) for judge in (ours, plain_network))
    return [
        name,
        int(wrong.sum()),
        *(value for found in verdicts for value in precision_recall_fscore_support(wrong, found, average="binary")[:3]),
    ]


def rows() -> Iterator[list[object]]:
    found = []
    for program, draw in PROGRAMS.items():
        random = Random(0)
        cases = [draw(random) for _ in range(35_000)]
        right = np.array([program(**case) for case in cases], float)
        outputs = np.array([program(**case, mutant=True) for case in cases[30_000:]], float)
        known = labelsift.Data(records=cases[:30_000], labels=right[:30_000], kind="numbers")
        found.append(row(program.__name__, known, cases[30_000:], outputs, outputs != right[30_000:]))
        yield found[-1]
    yield ["mean", "", *np.mean([one[2:] for one in found], 0)]

    houses = read_data(data_file("california_housing/housing.csv"), Columns(label="median_house_value"))
    random = np.random.default_rng(0)
    known, pool = (take(houses, part) for part in np.split(random.permutation(len(houses)), [len(houses) - 5000]))
    wrong, values = random.permutation(5000) < 250, np.array(pool.labels)
    for name, corrupted in (
        ("doubled or halved", values * random.choice([0.5, 2], 5000)),
        ("another district's", random.permutation(values)),
        ("a digit too many or few", values * random.choice([0.1, 10], 5000)),
    ):
        yield row(f"housing: {name}", known, pool.records, np.where(wrong, corrupted, values), wrong)


if __name__ == "__main__":
    print_table(
        ["Cases", "Wrong of 5,000", "Precision", "Recall", "F", "Plain network: precision", "Recall", "F"], rows()
    )
