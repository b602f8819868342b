"""Call a decoder in a child process, under a cap on memory and time.

Children are plain interpreters that are kept for the next file. `multiprocessing` would not do: it either forks a
process that has threads, or runs the user's script again.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

from labelsift.compute.machine import memory as usable_memory
from labelsift.compute.threads import cores
from labelsift.core import LabelsiftError, UnreadableError
from labelsift.decoders.shared_memory import Packed, SharedMemory

T = TypeVar("T")
MAX_BYTES = 500 * 2**20
MEMORY = 2 * 2**30
SECONDS = 120
IS_CHILD = "LABELSIFT_DECODING_CHILD"


def processes_fitting(each: int, *, fewest: int) -> int:
    """One for each core, if the machine has `each` bytes for all of them."""
    return min(cores(), max(fewest, int(min(usable_memory(), 2**40) // each)))


class Child:
    def __init__(self, shared: SharedMemory | None = None) -> None:
        self.shared = shared
        own = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        # Its own group, so that Ctrl-C reaches only us; in a session of its own it would lose our low priority.
        # It ends when its input closes, as when we are killed.
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "labelsift.decoders.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | own | {IS_CHILD: "1"},
            process_group=0,
            pass_fds=[shared.file.fileno()] if shared else [],
        )
        if not cast(IO[bytes], self.process.stdout).read(1):
            self.stop()
            raise LabelsiftError("The process that decodes files did not start. Check the log, and the free memory.")

    def ask(self, decoder: str, argument: object, memory: int) -> Any:
        """The decoder's result, or the error to raise."""
        lent = self.shared.lend() if self.shared else None
        try:
            pickle.dump((decoder, argument, SECONDS, memory, lent and lent[0]), self.process.stdin)
            self.process.stdin.flush()
            answer = pickle.load(self.process.stdout)
            return answer.unpacked(lent[1]) if lent and isinstance(answer, Packed) else answer
        except (OSError, EOFError, pickle.UnpicklingError):
            if self.process.wait() == -signal.SIGALRM:
                return UnreadableError(f"decoding it took more than {SECONDS} s; shorten it, or save it anew")
            return UnreadableError(f"its decoder crashed; the file is damaged, or needs over {memory >> 20:,} MB")
        except BaseException:  # interrupted, so its next answer would be taken for another file's
            self.stop()
            raise

    def stop(self) -> None:
        with suppress(BrokenPipeError), self.process:
            self.process.kill()
        self.process.wait()


class Children:
    def __init__(self, most: int, shared: SharedMemory | None = None) -> None:
        self.most, self.shared = most, shared
        self.forget()

    def forget(self) -> None:
        """A forked process must not talk to its parent's children."""
        self._idle: list[Child] = []
        self._turns = threading.Semaphore(self.most)
        self._lock = threading.Lock()

    def call(self, decoder: str, argument: object, memory: int = MEMORY) -> Any:
        """`decoder` names a function as `module:name`. Raises `UnreadableError` for whatever the file causes."""
        if IS_CHILD in os.environ:  # or the children of children would escape the limit on their number
            raise UnreadableError("it needs a process of its own")
        with self._turns:
            answer = (child := self._take()).ask(decoder, argument, memory)
            if isinstance(answer, MemoryError):
                child.stop()  # it may still hold that memory, and fail the next file too
                raise UnreadableError(f"decoding it needs more than {memory >> 20:,} MB of memory; make it smaller")
            self._idle.append(child)
        if isinstance(answer, Exception):
            try:
                raise answer
            finally:
                del answer  # or its traceback and this frame would keep each other alive, and the shared memory too
        return answer

    def stop(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().stop()

    def _take(self) -> Child:
        with self._lock:
            while self._idle:
                if (child := self._idle.pop()).process.poll() is None:
                    return child
                child.stop()
        return Child(self.shared)


CHILDREN = Children(processes_fitting(2 * MEMORY, fewest=4))  # each may fill its cap
atexit.register(CHILDREN.stop)
os.register_at_fork(after_in_child=CHILDREN.forget)


def decode_capped(module: str, raw: bytes, gives: type[T]) -> T:
    """What `decode` in that module of this folder makes of a file."""
    if not raw:
        raise UnreadableError("the file is empty")
    if len(raw) > MAX_BYTES:
        raise UnreadableError(f"its file is larger than {MAX_BYTES >> 20} MB")
    if raw[:200].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise UnreadableError("the file is a web page; check that its address leads to the file and needs no sign-in")
    return cast(T, CHILDREN.call(f"{__package__}.{module}:decode", raw, MEMORY))
