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
from collections.abc import Sequence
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
NOT_STARTED = "The process that decodes files did not start"


def processes_fitting(each: int, *, fewest: int) -> int:
    """One for each core, if the machine has `each` bytes for all of them."""
    return min(cores(), max(fewest, int(min(usable_memory(), 2**40) // each)))


class Child:
    def __init__(self, shared: SharedMemory | None = None) -> None:
        self.shared = shared
        own = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        # Its own group, so that Ctrl-C reaches only us; in a session of its own it would lose our low priority.
        # It ends when its input closes, as when we are killed.
        try:
            self.process: Any = subprocess.Popen(
                [sys.executable, "-P", "-m", "labelsift.decoders.child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | own | {IS_CHILD: "1"},
                process_group=0,
                pass_fds=[shared.file.fileno()] if shared else [],
            )
        except OSError as error:  # or a caller would take it for a fault of the file
            raise LabelsiftError(
                f"{NOT_STARTED} ({error.strerror}). Check the free memory, and the limits on processes and open files."
            ) from error
        if not cast(IO[bytes], self.process.stdout).read(1):
            self.stop()
            raise LabelsiftError(f"{NOT_STARTED}. Check the log, and the free memory.")

    def ask(self, decoder: str, arguments: Sequence[object], memory: int) -> list[Any]:
        """For each argument, the decoder's result or an error. If one ends the process, all get that error."""
        lent = [self.shared.lend() if self.shared else None for _ in arguments]
        try:
            requests = [
                (decoder, one, SECONDS, memory, own and own[0]) for one, own in zip(arguments, lent, strict=True)
            ]
            pickle.dump(requests, self.process.stdin)
            self.process.stdin.flush()
            answers = zip(pickle.load(self.process.stdout), lent, strict=True)
            return [one.unpacked(own[1]) if own and isinstance(one, Packed) else one for one, own in answers]
        except (OSError, EOFError, pickle.UnpicklingError):
            cause = {
                -signal.SIGALRM: f"decoding it took more than {SECONDS} s; shorten it, or save it anew",
                -signal.SIGKILL: "its decoder was killed, as the system does when memory runs out; add memory",
            }.get(self.process.wait(), f"its decoder crashed; the file is damaged, or needs over {memory >> 20:,} MB")
            return [UnreadableError(cause) for _ in arguments]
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
        [answer] = self.call_each(decoder, [argument], memory)
        if isinstance(answer, UnreadableError):
            try:
                raise answer
            finally:
                del answer  # or its traceback and this frame would keep each other alive, and the shared memory too
        return answer

    def call_each(self, decoder: str, arguments: Sequence[object], memory: int = MEMORY) -> list[Any]:
        """As `call`, in one process. An `UnreadableError` is returned in its result's place."""
        if IS_CHILD in os.environ:  # or the children of children would escape the limit on their number
            raise UnreadableError("it needs a process of its own")
        with self._turns:
            answers = (child := self._take()).ask(decoder, arguments, memory)
            if any(isinstance(one, MemoryError) for one in answers):
                child.stop()  # it may still hold that memory, and fail the next file too
                too_large = UnreadableError(
                    f"decoding it needs more than {memory >> 20:,} MB of memory; make it smaller"
                )
                return [too_large if isinstance(one, MemoryError) else one for one in answers]
            self._idle.append(child)
        for one in answers:
            if isinstance(one, LabelsiftError) and not isinstance(one, UnreadableError):
                raise one
        return answers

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
