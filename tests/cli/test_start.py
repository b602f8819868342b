import subprocess
import sys

import pytest

import labelsift
from labelsift import service


def test_the_command_line_starts_without_heavy_libraries():
    """It keeps `--help` quick, and thread limits work only if they are set before NumPy is imported."""
    script = "import sys, labelsift.cli.main; print(*{'numpy', 'sqlalchemy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


@pytest.mark.parametrize("module", [labelsift, service])
def test_every_name_that_is_imported_on_first_use_exists(module):
    assert all(getattr(module, name) for name in module.__all__)
