"""PyBullet, imported without its console output, and clients that close themselves."""

import ctypes
import os
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, NoReturn

__all__ = ["Client", "pybullet", "silenced"]

_libc = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
_ONE_THREAD_AT_A_TIME = threading.RLock()
"""The lock on the output descriptors and PyBullet's client numbers, which threads share."""


@contextmanager
def silenced(into: IO[bytes] | None = None) -> Iterator[None]:
    """Divert what C code prints, which `contextlib.redirect_stdout` cannot reach."""
    with _ONE_THREAD_AT_A_TIME, open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        _libc.fflush(None)
        saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
        try:
            for descriptor in saved:
                os.dup2((into or nowhere).fileno(), descriptor)
            yield
        finally:
            _libc.fflush(None)
            for descriptor, original in saved.items():
                os.dup2(original, descriptor)
                os.close(original)


with silenced():
    import pybullet


class Client:
    """A connection to a PyBullet simulation of its own. Pass `id` to every PyBullet call.

    It is never client 0, which is where the user's own calls go when they name no client.
    """

    def __init__(self) -> None:
        with _ONE_THREAD_AT_A_TIME:
            self.id: int = pybullet.connect(pybullet.DIRECT)
            if self.id == 0:
                self.id = pybullet.connect(pybullet.DIRECT)
                pybullet.disconnect(0)
        if self.id < 0:
            raise RuntimeError("PyBullet has no more clients; close some environments")
        self._finalize = weakref.finalize(self, _disconnect, self.id)

    def close(self) -> None:
        self._finalize()
        self.id = -1  # the next client takes over the number

    def __reduce__(self) -> NoReturn:
        raise TypeError("a PyBullet client cannot be copied; its owner must make another")


def _disconnect(client: int) -> None:
    with suppress(pybullet.error):  # the user's own code may have disconnected it
        pybullet.disconnect(client)
