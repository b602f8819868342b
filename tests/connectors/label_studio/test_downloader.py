"""The limits on a download, against a web server of our own."""

import gzip
import os
import time
import tracemalloc

import pytest

from labelsift.core.errors import InputError, UnreadableError
from labelsift_connectors.label_studio import deadline, downloader
from labelsift_connectors.label_studio.client import Client
from tests.support.web import web_server


@pytest.fixture
def fetch(tmp_path):
    def fetch(answer):
        with web_server(answer) as (url, _):
            return downloader.Downloader(None, tmp_path, limit=2**20, allowed_hosts=["127.0.0.1"]).fetch(1, f"{url}/0")

    return fetch


def packed(body, encoding="gzip"):
    return lambda request: (200, {"content-encoding": encoding}, body)


def test_a_packed_reply_is_unpacked_only_up_to_the_limit(fetch, monkeypatch):
    monkeypatch.setattr(downloader, "MAX_BYTES", 2**20)
    assert fetch(packed(gzip.compress(b"words"))) == fetch(packed(b"words", "aws-chunked")) == b"words"
    large = gzip.compress(bytes(2**26))
    tracemalloc.start()
    try:
        for answer, cause in (
            (packed(large), "larger than 1 MB"),
            (packed(gzip.compress(large), "gzip, gzip"), "packed as gzip, gzip"),
            (packed(b"not gzip"), "failed"),
        ):
            with pytest.raises(UnreadableError, match=cause):
                fetch(answer)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_a_local_file_past_the_limit_is_refused_without_a_download(tmp_path):
    (tmp_path / "long.wav").touch()
    os.truncate(tmp_path / "long.wav", downloader.MAX_BYTES + 1)
    with pytest.raises(UnreadableError, match="larger than 500 MB"):
        downloader.Downloader(None, tmp_path, limit=0, local_root=tmp_path).fetch(1, "/data/local-files/?d=long.wav")


def test_five_redirects_are_followed_and_no_more(fetch):
    def after(count):
        return lambda request: (
            (302, {"location": n + 1}, b"") if (n := int(request.path[1:])) < count else (200, {}, b"!")
        )

    assert fetch(after(5)) == b"!"
    with pytest.raises(UnreadableError, match="redirects too often"):
        fetch(after(6))


def test_a_download_has_a_deadline(fetch, monkeypatch):
    monkeypatch.setattr(deadline, "MOST_SECONDS", 0)
    with pytest.raises(UnreadableError, match="took more than"):
        fetch(lambda request: (200, {}, b"words"))


def endless(start, more, pause=0.0):
    """An answer that goes on until we hang up."""

    def answer(request):
        request.wfile.write(start)
        while True:
            request.wfile.write(more)
            time.sleep(pause)

    return answer


@pytest.mark.parametrize(
    ("start", "more"),
    [
        (b"HTTP/1.1 200 OK\r\n\r\n", b"."),
        (b"HTTP/1.1 200 OK\r\nheader: ", b"."),
        (b"", b"HTTP/1.1 102 Processing\r\n\r\n"),
        (b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n1;", b"."),
    ],
)
def test_an_answer_that_trickles_is_cut_off_wherever_it_does(fetch, monkeypatch, start, more):
    monkeypatch.setattr(deadline, "FIRST_SECONDS", 0.1)
    with pytest.raises(UnreadableError, match="took more than"):
        fetch(endless(start, more, 0.01))


def test_an_endless_answer_fills_no_memory_and_a_stated_length_is_refused_at_once(fetch, monkeypatch):
    with pytest.raises(UnreadableError, match="larger than 500 MB"):
        fetch(endless(b"HTTP/1.1 200 OK\r\ncontent-length: 600000000\r\n\r\n", b".", 0.01))
    monkeypatch.setattr(downloader, "MAX_BYTES", 2**26)
    tracemalloc.start()
    try:
        with pytest.raises(UnreadableError, match="larger than 64 MB"):
            fetch(endless(b"HTTP/1.1 200 OK\r\n\r\n", bytes(2**20)))
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()


def test_a_label_studio_that_has_stopped_is_not_the_tasks_fault(tmp_path):
    with web_server(lambda request: (200, {}, b"")) as (url, _):
        files = downloader.Downloader(Client(url, "token"), tmp_path, limit=2**20)
    with pytest.raises(InputError, match="cannot reach Label Studio"):
        files.fetch(1, "/data/upload/1/a.png")


def test_the_media_cache_drops_what_was_used_longest_ago(tmp_path):
    with web_server(lambda request: (200, {}, os.urandom(1000))) as (url, seen):
        media = downloader.Downloader(None, tmp_path / "media", limit=3500, allowed_hosts=["127.0.0.1"])
        for name in "abcadeaa":
            media.fetch(1, f"{url}/{name}")
            for file in (tmp_path / "media").glob("*/*"):  # an hour passes
                os.utime(file, (file.stat().st_atime - 3600, file.stat().st_mtime - 3600))
    assert [request.path[1:] for request in seen] == list("abcde")
    assert len(list((tmp_path / "media").glob("*/*"))) == 3
