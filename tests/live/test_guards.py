"""What task data cannot make us do, where secrets never show, and the API against its own schema."""

import json

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from labelsift.core.errors import UnreadableError
from tests.support import internals
from tests.support.faults import faulty
from tests.support.product import until
from tests.support.web import web_server


def test_task_data_reaches_no_file_outside_the_folder(sift, studio, tmp_path):
    (root := tmp_path / "root").mkdir()
    (root / "inside.png").write_bytes(b"inside")
    (private := tmp_path / "private.png").write_bytes(b"private")
    (root / "link.png").symlink_to(private)
    sift.set(LABELSIFT_LOCAL_FILES_ROOT=root)
    assert internals.fetch("/data/local-files/?d=inside.png") == b"inside"
    for name in ("../private.png", "%2e%2e/private.png", "link.png", private):
        with pytest.raises(UnreadableError):
            internals.fetch(f"/data/local-files/?d={name}")
    for value in (f"file://{private}", str(private), "/api/current-user/token"):
        with pytest.raises(UnreadableError):
            internals.fetch(value)


@pytest.mark.parametrize("step", ["..", "%2e%2e", "%252e%252e", "upload/%2e%2e/%2e%2e", "..%5c", "..;"])
def test_the_token_goes_only_to_media_paths(sift, studio, step):
    with faulty(sift, studio) as proxy, pytest.raises(UnreadableError):
        internals.fetch(f"/data/{step}/api/current-user/token")
    assert [request.headers["authorization"] for request in proxy.seen if request.path.endswith("token")] == [None]


def test_a_redirect_leads_to_no_private_address_and_drops_the_token(sift, studio, monkeypatch):
    with web_server(lambda request: (200, {}, b"x" * 2000)) as (other, seen), faulty(sift, studio) as proxy:
        proxy.fault = lambda request: (302, {"location": f"{other}/signed?key=1"}, b"")
        with pytest.raises(UnreadableError, match="LABELSIFT_ALLOWED_HOSTS"):
            internals.fetch("s3://bucket/a.png")
        assert not seen
        sift.set(LABELSIFT_ALLOWED_HOSTS=other.removeprefix("http://"))
        assert internals.fetch("s3://bucket/a.png")
        assert ("authorization" in proxy.seen[-1].headers, "authorization" in seen[0].headers) == (True, False)
        internals.limit(monkeypatch, largest_download=1000)
        with pytest.raises(UnreadableError, match="larger than"):
            internals.fetch("s3://bucket/b.png")


def test_no_secret_shows_in_logs_files_exports_or_replies(sift, studio, tmp_path):
    project = studio.image_project(40, labelled=20)
    sift.connect(project, encoder="gradients", window=10)
    sift("export", project, "--out", "model")
    with faulty(sift, studio) as proxy:
        sift.set(LABELSIFT_LOG_FORMAT="json").serve()
        echo = {"content-type": "application/json"}
        proxy.fault = lambda request: (400, echo, json.dumps({"detail": request.headers["authorization"]}).encode())
        until(lambda: sift.status(project)["last_error"] and '"project": ' + str(project) in sift.log.read_text())
        paths = [
            "/metrics",
            "/ready",
            "/api/v1/catalogue",
            *(f"/api/v1/projects/{project}{end}" for end in ("", "/cycles", "/versions")),
        ]
        shown = {path: sift.http("GET", path).raise_for_status().text for path in paths}
        assert {sift.http("GET", path, role=None).status_code for path in paths} == {401}
        proxy.fault = None
        sift.stop()
    assert f'labelsift_failing{{project="{project}"}} 1.0' in shown["/metrics"]
    assert f'labelsift_tasks{{project="{project}",state="labelled"}} 20.0' in shown["/metrics"]
    files = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file() and file.parent.name != "secrets"]
    everything = b"".join([*files, *map(str.encode, shown.values()), sift.attempt("doctor").out.encode()])
    assert not [
        secret
        for secret in (studio.token, sift.secret("admin"), sift.secret("backend"))
        if secret.encode() in everything
    ]


def test_the_admin_api_keeps_to_its_schema(sift, studio, warm):
    """No worker runs here, so nothing that is made up for an option is ever fetched or loaded."""
    project = studio.text_project(40, labelled=20)
    sift.connect(project, window=10)
    app = internals.app_without_worker()
    headers = {"Authorization": f"Bearer {sift.secret('admin')}"}
    schema = schemathesis.openapi.from_asgi("/api/v1/openapi.json", app, headers=headers)
    operations = [found.ok() for found in schema.get_all_operations()]
    assert len(operations) > 20
    for operation in sorted(operations, key=lambda one: (one.path.endswith("/stored-state"), one.method != "get")):

        @given(operation.as_strategy() | operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE))
        @settings(max_examples=10, suppress_health_check=list(HealthCheck))
        def holds(case):
            if "project_id" in (case.path_parameters or {}) and str(case.path_parameters["project_id"]).isdigit():
                case.path_parameters["project_id"] = project.id
            case.call_and_validate(
                headers=headers, checks=[not_a_server_error, status_code_conformance, response_schema_conformance]
            )

        holds()
