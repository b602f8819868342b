import gc
import os
import shutil
import signal
from importlib.metadata import version
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from tests.support.product import Product
from tests.support.studio import Studio

LARGE = {
    "google/siglip2-base-patch16-224",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "sentence-transformers/all-mpnet-base-v2",
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
    "sentence-transformers/LaBSE",
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
    "openai/whisper-base",
}
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
gc.set_threshold(200_000)  # as a cycle does. With the default, much of an import of torch is spent collecting


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    """No test sees the developer's Label Studio, state folder or .env."""
    for name in list(os.environ):
        if name.startswith(("LABELSIFT_", "LABEL_STUDIO_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LABELSIFT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LABELSIFT_ENCODER_CHOICE", "small")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def no_large_downloads():
    """A test fails if it asks for a large model, and the run fails if a program that it started has fetched one."""
    import huggingface_hub
    from huggingface_hub import constants

    def downloaded():
        return {name for name in LARGE if Path(usual, f"models--{name.replace('/', '--')}").exists()}

    def guarded(name, **how):
        if name in LARGE and (usual == constants.HF_HUB_CACHE or not how["local_files_only"]):
            pytest.fail(f"Tests may not use {name}. Put a tiny network in its place.")
        return download(name, **how)

    download, usual = huggingface_hub.snapshot_download, constants.HF_HUB_CACHE
    before = downloaded()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(huggingface_hub, "snapshot_download", guarded)
        patch.setenv("LABELSIFT_ENCODER_CHOICE", "small")  # for fixtures that outlast a test
        yield
    assert downloaded() == before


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


@pytest.fixture(scope="session")
def studio(migrated_folder, tmp_path_factory):
    """With its default guards, so it refuses to call us."""
    folder = tmp_path_factory.mktemp("studio")
    shutil.copytree(migrated_folder, folder / "data")
    (folder / "files").mkdir()
    files = {"LOCAL_FILES_SERVING_ENABLED": "true", "LOCAL_FILES_DOCUMENT_ROOT": str(folder / "files")}
    studio = Studio(folder / "data", files)
    studio.files = folder / "files"
    studio.start()
    yield studio
    studio.stop()


@pytest.fixture
def open_studio(studio):
    """The same one, which for this test may call backends and buckets on loopback."""
    (switch := studio.folder / "guards-off").touch()
    yield studio
    switch.unlink()


@pytest.fixture(scope="session")
def encoded_sentences(tmp_path_factory):
    import labelsift
    from tests.support import samples

    home = tmp_path_factory.mktemp("warm")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LABELSIFT_HOME", str(home))
        patch.chdir(home)
        labelsift.rank(labelsift.Data(texts=[text for text, _ in samples.sentences(260)]))
    return home / "cache" / "arrays"


@pytest.fixture
def warm(encoded_sentences, tmp_path):
    """The state folder starts with its own copy of a cache that holds the sample sentences."""
    shutil.copytree(encoded_sentences, tmp_path / "home" / "cache" / "arrays")


@pytest.fixture(scope="session")
def saved_stand_ins(tmp_path_factory):
    from tests.support import stand_ins

    return stand_ins.save_hub(tmp_path_factory.mktemp("stand-ins"))


@pytest.fixture
def tiny_hub(saved_stand_ins, monkeypatch):
    """Encoders are chosen as they are for users, but each name gives a tiny network."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(saved_stand_ins))
    monkeypatch.delenv("LABELSIFT_ENCODER_CHOICE")


@pytest.fixture
def product(monkeypatch, capsys, tmp_path):
    from tests.support import internals

    internals.draw_the_same_audit(monkeypatch)
    product = Product(monkeypatch, capsys, tmp_path)
    yield product
    product.stop(signal.SIGKILL)


@pytest.fixture
def sift(product, studio, monkeypatch):
    """Commands wait for no lull in Label Studio, which on a busy machine seldom comes."""
    from tests.support import internals

    internals.limit(monkeypatch, seconds_for_a_lull=0)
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
