"""A Label Studio that has a public name, or keeps its uploads in a bucket, while we reach it at an inner address."""

import shutil
from contextlib import contextmanager

import boto3
import pytest
from moto.server import ThreadedMotoServer

from labelsift_connectors.label_studio.local import free_port
from tests.support import samples
from tests.support.faults import is_in_order
from tests.support.studio import Studio, checked
from tests.support.web import web_server

pytestmark = pytest.mark.slow
CONFIG = samples.config("image", "0123456789")
DIGITS = samples.digits(36)
OPTIONS = {"encoder": "gradients", "audit_share": 0, "screen": False}


@pytest.fixture
def public():
    """Stands where browsers would go. Nothing of ours may arrive there."""
    with web_server(lambda request: (401, {}, b"")) as (url, seen):
        yield url
    assert seen == []


@contextmanager
def started(migrated_folder, tmp_path, environment):
    studio = Studio(shutil.copytree(migrated_folder, tmp_path / "studio"), environment)
    studio.start()
    try:
        yield studio
    finally:
        studio.stop()


def upload(project, digits):
    for number, (png, _) in enumerate(digits):
        checked(project.studio.http.post(f"/api/projects/{project}/import", files={"file": (f"é {number}.png", png)}))


def stored_values(project):
    tasks = project.studio.call("GET", "tasks/", project=project.id, resolve_uri="false")["tasks"]
    return {task["id"]: next(iter(task["data"].values())) for task in sorted(tasks, key=lambda task: task["id"])}


def assert_served_as_its_twin(sift, project):
    """The twin holds the same pictures and labels in its tasks, so it needs no download."""
    project.truth = dict(zip(stored_values(project), (label for _, label in DIGITS), strict=True))
    twin, found = project.studio.project(CONFIG, samples.digit_uris(len(DIGITS))), []
    for one in (project, twin):
        one.label(list(one.truth)[::2])
        sift.connect(one, **OPTIONS)
        status, place = sift.status(one), list(one.truth).index
        assert (status["counts"]["labelled"], status["counts"]["flagged"], status["counts"]["unread"]) == (18, 0, 0)
        found.append([(place(int(line["id"])), line["predicted"]) for line in sift.table("queue", one)])
    assert found[0] == found[1]
    assert all(predicted for _, predicted in found[0])
    assert is_in_order(sift, project)
    assert sift.queue(project)[:3] == project.label_next(3)


@pytest.mark.parametrize("path", ["", "/ls"])
def test_local_storage_and_uploads_under_a_public_name(product, migrated_folder, tmp_path, public, path):
    (folder := tmp_path / "files" / "scans").mkdir(parents=True)
    for number, (png, _) in enumerate(DIGITS[12:]):
        (folder / f"scan {number:02}.png").write_bytes(png)
    local = {"LOCAL_FILES_SERVING_ENABLED": "true", "LOCAL_FILES_DOCUMENT_ROOT": str(folder.parent)}
    with started(migrated_folder, tmp_path, local | {"LABEL_STUDIO_HOST": public + path}) as studio:
        upload(project := studio.project(CONFIG), DIGITS[:12])
        storage = {"project": project.id, "path": str(folder), "use_blob_urls": True}
        studio.call("POST", f"storages/localfiles/{studio.call('POST', 'storages/localfiles/', storage)['id']}/sync")
        values = list(stored_values(project).values())
        assert values[0].startswith(f"{path}/data/upload/")
        assert values[12] == f"{public}{path}/data/local-files/?d=scans/scan%2000.png"
        assert_served_as_its_twin(product.use(studio).set(LABELSIFT_ALLOWED_HOSTS="127.0.0.1"), project)


@pytest.mark.parametrize("named", [False, True])
def test_uploads_that_it_keeps_in_a_bucket(product, migrated_folder, tmp_path, public, caplog, named):
    caplog.set_level("WARNING", "werkzeug")
    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    server.start()
    try:
        keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
        bucket = boto3.client("s3", endpoint_url=(url := f"http://127.0.0.1:{port}"), region_name="us-east-1", **keys)
        bucket.create_bucket(Bucket=(own := f"uploads-{port}"))  # the mock keeps its buckets between tests
        storage = keys | {"aws_bucket_name": own, "aws_endpoint_url": url, "aws_region_name": "us-east-1"}
        environment = {f"STORAGE_{name.upper()}": value for name, value in storage.items()}
        environment |= {"STORAGE_TYPE": "s3", "AWS_EC2_METADATA_DISABLED": "true"}
        environment |= {"LABEL_STUDIO_HOST": f"{public}/ls"} if named else {}
        with started(migrated_folder, tmp_path, environment) as studio:
            upload(project := studio.project(CONFIG), DIGITS)
            kept = {one["Key"] for one in bucket.list_objects(Bucket=own)["Contents"]}
            assert kept == set(stored_values(project).values())
            assert_served_as_its_twin(product.use(studio), project)
    finally:
        server.stop()
