"""The process that decodes: it reads some requests, writes their answers, and waits for the next."""

import os
import pickle
import resource
import signal
import sys
from contextlib import suppress
from pkgutil import resolve_name

from labelsift.decoders.shared_memory import Slot, packed
from labelsift_connectors.errors import LabelsiftError, UnreadableError


def answer(name: str, argument: object, seconds: float, memory: int, slot: Slot | None) -> object:
    with suppress(ValueError):  # the system has a lower limit already, or takes none
        resource.setrlimit(resource.RLIMIT_DATA, (memory, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    try:
        decoder = resolve_name(name)
    except ImportError as error:  # no file is to blame
        return LabelsiftError(f"A decoder cannot be loaded ({error}). Install labelsift again.")
    signal.setitimer(signal.ITIMER_REAL, seconds)  # its signal ends the process, even inside native code
    try:
        return packed(decoder(argument), slot) if slot else decoder(argument)
    except UnreadableError as error:
        return error
    except MemoryError:
        return MemoryError()
    except Exception as error:  # decoders raise many types on damaged files
        return UnreadableError(f"the file is damaged ({str(getattr(error, 'strerror', None) or error)[:200]})")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def serve() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    answers, nowhere = os.fdopen(os.dup(1), "wb"), os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):  # what a library prints must not pass for an answer
        os.dup2(nowhere, stream)
    answers.write(b"!")
    while True:
        answers.flush()
        pickle.dump([answer(*request) for request in pickle.load(sys.stdin.buffer)], answers)


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):  # the parent has ended
        serve()
