"""Every way that a task can point to its image."""

import shutil
from urllib.parse import quote

import boto3
import pytest
from moto.server import ThreadedMotoServer

from labelsift.core.errors import UnreadableError
from labelsift.cycle import run
from labelsift_connectors.label_studio.local import free_port
from tests.support import internals, samples
from tests.support.faults import faulty, is_in_order
from tests.support.studio import checked
from tests.support.web import forward, web_server

CONFIG = samples.config("image", "0123456789")


def flags(sift, project):
    return {int(line["id"]): (line["flag"], line["reason"]) for line in sift.table("queue", project) if line["flag"]}


def test_uploads_local_storage_urls_and_data_uris(sift, studio):
    images = [png for png, _ in samples.digits(6)]
    project = studio.project(CONFIG)
    checked(studio.http.post(f"/api/projects/{project}/import", files={"file": ("a scan [1].png", images[0])}))
    folder = studio.files / str(project)
    folder.mkdir()
    (folder / "b scan (2).png").write_bytes(images[1])
    studio.call("POST", "storages/localfiles/", {"project": project.id, "path": str(folder)})

    def site(request):
        return {"/moved": (302, {"location": "/c.png"}, b""), "/c.png": (200, {}, images[2])}.get(
            request.path, (404, {}, b"")
        )

    with web_server(site) as (url, seen):
        good = [
            f"/data/local-files/?d={quote(f'{project}/b scan (2).png')}",
            f"{url}/moved",
            samples.data_uri(images[3]),
        ]
        bad = [f"{url}/gone.png", "/data/upload/0/none.png", "data:image/png;base64,AAAA", "/etc/passwd", "no address"]
        project.add([(value, None) for value in good])
        unreadable = project.add([(value, None) for value in bad])
        [copy] = project.add([(samples.data_uri(images[1]), None)])
        sift.set(LABEL_STUDIO_API_KEY=studio.personal_token(), LABELSIFT_ALLOWED_HOSTS=url.removeprefix("http://"))
        sift.connect(project, audit_share=0)
        assert {task: flag for task, (flag, _) in flags(sift, project).items()} == {copy: "duplicate"} | dict.fromkeys(
            unreadable, "unreadable"
        )
        assert sift.queue(project)[4:] == [copy, *unreadable]
        assert not any("authorization" in request.headers for request in seen)

        for file in (sift.home / "cache" / "arrays").iterdir():
            file.write_bytes(b"damaged" * 1000)
        seen.clear()
        sift("cycle", project)
        assert [request.path for request in seen] == ["/gone.png"]  # the rest is cached
    assert len(flags(sift, project)) == 6


def test_a_private_address_is_not_fetched_unless_allowed(sift, studio):
    with web_server(lambda request: (200, {}, samples.digits(1)[0][0])) as (url, seen):
        project = studio.project(CONFIG, [(f"{url}/a.png", "0")])
        sift.connect(project)
        [(flag, reason)] = flags(sift, project).values()
        assert (flag, "LABELSIFT_ALLOWED_HOSTS" in reason, seen) == ("unreadable", True, [])
        assert sift.attempt("doctor", project).code == 2
        sift.set(LABELSIFT_ALLOWED_HOSTS="127.0.0.1")("cycle", project)
    assert flags(sift, project) == {}


def test_a_token_that_expires_during_downloads_is_renewed(sift, studio):
    project = studio.project(CONFIG)
    checked(studio.http.post(f"/api/projects/{project}/import", files={"file": ("a.png", samples.digits(1)[0][0])}))
    expired = []

    def expire_once(request):
        if request.path.startswith("/data/") and not expired:
            expired.append(request.headers["authorization"])
        return (401, {}, b"") if request.headers["authorization"] in expired else forward(studio, request)

    with web_server(expire_once) as (url, _):
        sift.set(LABEL_STUDIO_URL=url, LABEL_STUDIO_API_KEY=studio.personal_token()).connect(project)
        assert expired
        assert flags(sift, project) == {}


def test_a_download_that_fails_is_the_tasks_fault_only_while_label_studio_is_well(sift, studio, monkeypatch):
    internals.limit(monkeypatch, retry_pauses=())
    project = studio.project(CONFIG)
    for name, (png, _) in zip("ab", samples.digits(2), strict=True):
        checked(studio.http.post(f"/api/projects/{project}/import", files={"file": (f"{name}.png", png)}))

    def from_the_first_download(status):
        return lambda request: any("/data/" in one.path for one in proxy.seen) and (status, {}, b"")

    with faulty(sift, studio) as proxy:
        for status, cause in ((429, "429"), (502, "502"), (401, "LABEL_STUDIO_API_KEY")):
            proxy.fault = from_the_first_download(status)
            assert cause in sift.attempt("connect", project).err
            assert sift.status(project)["counts"]["unread"] == 2
            proxy.seen.clear()
        proxy.fault = lambda request: request.path.endswith("b.png") and (500, {}, b"")
        sift("cycle", project)
    assert [(flag, "500" in reason) for flag, reason in flags(sift, project).values()] == [("unreadable", True)]


def test_a_bucket(product, open_studio):
    port = free_port()
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    try:
        keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test", "region_name": "us-east-1"}
        bucket = boto3.client("s3", endpoint_url=f"http://127.0.0.1:{port}", **keys)
        bucket.create_bucket(Bucket="scans")
        bucket.put_object(Bucket="scans", Key="box 1/scan [a].png", Body=samples.digits(1)[0][0])
        project = open_studio.project(CONFIG)
        storage = {"project": project.id, "bucket": "scans", "s3_endpoint": f"http://127.0.0.1:{port}", "presign": True}
        open_studio.call("POST", "storages/s3/", storage | keys)
        _, missing = project.add([("s3://scans/box 1/scan [a].png", "0"), ("s3://scans/none.png", "0")])
        sift = product.use(open_studio).set(LABELSIFT_ALLOWED_HOSTS=f"127.0.0.1:{port}")
        sift.connect(project)
    finally:
        server.stop()
    assert list(flags(sift, project)) == [missing]


def test_a_file_of_another_label_studio_is_not_taken_for_ours(sift, studio):
    project = studio.project(CONFIG)
    checked(studio.http.post(f"/api/projects/{project}/import", files={"file": ("a.png", samples.digits(1)[0][0])}))
    [path] = studio.call("GET", "tasks/", project=project.id)["tasks"][0]["data"].values()
    with web_server(lambda request: (401, {}, b"")) as (url, seen):
        sift.set(LABELSIFT_ALLOWED_HOSTS="127.0.0.1")
        with pytest.raises(UnreadableError, match="LABELSIFT_LABEL_STUDIO_PUBLIC_URL"):
            internals.fetch(url + path)
        sift.set(LABELSIFT_LABEL_STUDIO_PUBLIC_URL=url)
        assert internals.fetch(url + path) == samples.digits(1)[0][0]
    assert [request.headers["authorization"] for request in seen] == [None]


def test_personal_tokens_that_are_turned_off_are_named(sift, studio):
    sift.set(LABEL_STUDIO_API_KEY=studio.personal_token())
    before = studio.call("GET", "jwt/settings")
    studio.call("POST", "jwt/settings", before | {"api_tokens_enabled": False})
    try:
        assert "has personal access tokens turned off" in sift.refusal("connect", 1)
    finally:
        studio.call("POST", "jwt/settings", before)


def test_files_that_vanish_during_a_cycle_are_flagged_in_that_cycle(sift, studio, monkeypatch):
    digits, gone, encode = samples.digits(30), set(), run.encode

    def answer(request):
        return (404, {}, b"") if (number := int(request.path[1:])) in gone else (200, {}, digits[number][0])

    def encode_and_lose_files(context):
        waiting = encode(context)
        if not gone:
            gone.update(range(20, 30))
            shutil.rmtree(sift.home / "cache")
        return waiting

    with web_server(answer) as (url, _):
        project = studio.project(CONFIG, [(f"{url}/{n}", label) for n, (_, label) in enumerate(digits)], labelled=15)
        sift.set(LABELSIFT_ALLOWED_HOSTS="127.0.0.1")
        internals.connect_without_a_cycle(project, encoder="gradients", audit_share=0, screen=False)
        monkeypatch.setattr(run, "encode", encode_and_lose_files)
        assert run.run_cycle(internals.installation(), project.id)
    assert set(flags(sift, project)) == set(list(project.truth)[20:])
    assert is_in_order(sift, project)


def test_a_cycle_that_keeps_losing_files_is_a_failure(sift, studio, monkeypatch):
    def lose_a_file(context):
        raise UnreadableError("its file is missing")

    monkeypatch.setattr(run, "encode", lose_a_file)
    assert sift.attempt("connect", project := studio.image_project(3)).code == 1
    assert "keep becoming unreadable (its file is missing)" in sift.status(project)["last_error"]
