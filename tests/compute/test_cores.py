import pytest

from labelsift.compute.threads import cores


@pytest.mark.parametrize(
    ("files", "limited"),
    [
        ({"cpu.max": "150000 100000"}, True),
        ({"cpu.max": "max 100000"}, False),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, True),
    ],
)
def test_a_containers_cpu_limit_counts(tmp_path, files, limited):
    (tmp_path / "cpu").mkdir()
    unlimited = cores(tmp_path)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cores(tmp_path) == (1 if limited else unlimited)
