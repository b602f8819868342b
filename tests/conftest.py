import os
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from tests.support.product import Product
from tests.support.studio import Studio

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    """No test sees the developer's Label Studio, state folder or .env."""
    for name in list(os.environ):
        if name.startswith(("LABELSIFT_", "LABEL_STUDIO_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LABELSIFT_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def migrated_folder(request):
    """A Label Studio's first start takes a minute, so its folder is kept between runs and copied."""
    folder = Path(request.config.cache.mkdir(f"label-studio-{version('label-studio')}"))
    with FileLock(f"{folder}.lock"):
        if not (folder / "ready").exists():
            shutil.rmtree(folder)
            first = Studio(folder)
            first.start()
            first.stop()
            (folder / "ready").touch()
    return folder


def run_studio(migrated_folder, folder, **environment):
    shutil.copytree(migrated_folder, folder / "data")
    (folder / "files").mkdir()
    files = {"LOCAL_FILES_SERVING_ENABLED": "true", "LOCAL_FILES_DOCUMENT_ROOT": str(folder / "files")}
    studio = Studio(folder / "data", files | environment)
    studio.files = folder / "files"
    studio.start()
    yield studio
    studio.stop()


@pytest.fixture(scope="session")
def studio(migrated_folder, tmp_path_factory):
    """With its default guards, so it refuses to call us."""
    yield from run_studio(migrated_folder, tmp_path_factory.mktemp("studio"))


@pytest.fixture(scope="session")
def open_studio(migrated_folder, tmp_path_factory):
    """May call backends and buckets on loopback."""
    guards = {"ML_BLOCK_LOCAL_IP": "false", "SSRF_PROTECTION_ENABLED": "false"}
    yield from run_studio(migrated_folder, tmp_path_factory.mktemp("open-studio"), **guards)


@pytest.fixture
def product(monkeypatch, capsys, tmp_path):
    product = Product(monkeypatch, capsys, tmp_path)
    yield product
    product.stop()


@pytest.fixture
def sift(product, studio):
    return product.use(studio)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Put chromium on PATH, or name it in CHROMIUM.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic", "--disable-gpu"])
