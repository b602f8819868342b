import pytest

from labelsift.compute import cgroups
from labelsift.compute.machine import memory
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


@pytest.mark.parametrize(
    ("memberships", "files"),
    [
        ("0::/jobs/ours", {"jobs/cpu.max": "100000 100000", "jobs/ours/memory.max": "1000", "other/memory.max": "1"}),
        (
            "4:memory:/jobs/ours\n2:cpu,cpuacct:/ours\n1:pids:/other",
            {
                "cpu/ours/cpu.cfs_quota_us": "100000",
                "cpu/ours/cpu.cfs_period_us": "100000",
                "memory/jobs/memory.limit_in_bytes": "1000",
                "memory/other/memory.limit_in_bytes": "1",
            },
        ),
    ],
)
def test_so_do_the_limits_of_a_service_and_of_the_groups_around_it(tmp_path, monkeypatch, memberships, files):
    for name, text in (files | {"memberships": memberships}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cgroups, "MEMBERSHIPS", tmp_path / "memberships")
    assert (cores(tmp_path), memory(tmp_path)) == (1, 1000)
