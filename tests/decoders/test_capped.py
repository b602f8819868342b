"""The child process: whatever a decoder does costs one file, and the next is read."""

import errno
import io
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from labelsift.core.errors import LabelsiftError, UnreadableError
from labelsift.decoders import capped
from labelsift.decoders.capped import CHILDREN
from labelsift.media.image.decoding import decode_image
from tests.support import recordings


@pytest.mark.parametrize(
    ("decoder", "argument", "cause"),
    [
        ("time:sleep", 1000, "took more than 0.2 s"),
        ("builtins:bytearray", 3 * 2**30, "needs more than 2,048 MB"),
        ("ctypes:string_at", 0, "decoder crashed"),
        ("signal:raise_signal", signal.SIGKILL, "was killed.*add memory"),
        ("builtins:int", "word", "damaged.*word"),
    ],
)
def test_a_decoder_that_hangs_balloons_crashes_or_raises_costs_one_file(decoder, argument, cause, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(UnreadableError, match=cause):
        patch.setattr(capped, "SECONDS", 0.2 if "sleep" in decoder else 60)
        CHILDREN.call(decoder, argument)
    assert CHILDREN.call("builtins:len", b"next") == 4


def test_children_are_reused_and_each_thread_gets_its_own_answer():
    def ask(number):
        return CHILDREN.call("builtins:eval", f"print('noise') or ({number}, __import__('os').getpid())")

    with ThreadPoolExecutor(8) as threads:
        numbers, children = zip(*threads.map(ask, range(100)), strict=True)
    assert numbers == tuple(range(100))
    assert len(set(children)) <= capped.CHILDREN.most
    assert os.getpid() not in children


def test_a_child_shares_our_priority_but_not_our_interrupts():
    child = CHILDREN.call("builtins:eval", "__import__('os').getpid()")
    assert os.getsid(child) == os.getsid(0)  # Linux shares out the processor by session
    assert os.getpgid(child) != os.getpgid(0)


def test_a_decoder_that_is_not_installed_is_not_the_files_fault():
    with pytest.raises(LabelsiftError, match="cannot be loaded") as raised:
        CHILDREN.call("no_such_library:decode", b"")
    assert not isinstance(raised.value, UnreadableError)


def test_a_child_that_the_system_refuses_is_not_the_files_fault(monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    Image.new("RGB", (9, 9), "red").save(file := io.BytesIO(), "JPEG2000")  # a format that a child decodes
    CHILDREN.stop()
    with monkeypatch.context() as patch, pytest.raises(LabelsiftError, match=r"not start \(Too many open") as raised:
        patch.setattr(subprocess, "Popen", refuse)
        decode_image(file.getvalue())
    assert not isinstance(raised.value, UnreadableError)
    assert decode_image(file.getvalue()).getpixel((0, 0)) == (255, 0, 0)


def test_a_script_without_a_main_guard_runs_once_and_its_child_loads_no_torch(tmp_path):
    (tmp_path / "tone.wav").write_bytes(recordings.audio(recordings.tone(440)))
    (tmp_path / "script.py").write_text(
        "from labelsift.decoders.capped import CHILDREN\n"
        "sound = CHILDREN.call('labelsift.decoders.sound:decode', open('tone.wav', 'rb').read())\n"
        "loaded = CHILDREN.call('builtins:eval', 'list(__import__(\"sys\").modules)')\n"
        "print(len(sound.samples), 'av' in loaded, 'torch' in loaded)\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("16000 True False\n", "")
