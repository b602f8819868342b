"""A project of time series, from connecting to an exported model."""

import base64

import labelsift
from tests.support import series


def test_the_loop_runs_on_time_series(sift, studio, tmp_path):
    def task(columns):
        return "data:text/csv;base64," + base64.b64encode(series.as_csv(columns).encode()).decode()

    waves = list(series.waves(60))
    project = studio.project(series.CONFIG.format(value_type="url"))
    project.add([(task(columns), label) for columns, label in waves])
    data = dict(zip(project.truth, (columns for columns, _ in waves), strict=True))
    sift.connect(project, audit_share=0, window=20)
    before = sift.queue(project)
    for expected in before[:12]:
        assert project.next_task()["id"] == expected
        project.submit(expected)
    sift("cycle", project)
    lines = sift.table("queue", project, "--limit", 100)
    after = [int(line["id"]) for line in lines]
    assert after != before[12:]
    assert project.next_task()["id"] == after[0]
    assert sum(line["predicted"] == project.truth[int(line["id"])] for line in lines) >= 0.9 * len(lines)

    sift("export", project, "--out", "model")
    (path := tmp_path / "a.csv").write_text(series.as_csv(data[after[0]]))
    answers = labelsift.load("model").predict([str(path), *(data[task] for task in after[1:])])
    assert [one.answer for one in answers] == [line["predicted"] for line in lines]
