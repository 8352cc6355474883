"""PyBullet without its chatter, and clients that close themselves."""

import ctypes
import os
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

__all__ = ["Client", "pybullet", "silenced"]

_libc = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)


@contextmanager
def silenced(into: IO[bytes] | None = None) -> Iterator[None]:
    """Divert what C code prints, which `contextlib.redirect_stdout` cannot reach."""
    _libc.fflush(None)
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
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
    """One simulation. Pass `id` to every PyBullet call: without it, the call goes to client 0."""

    def __init__(self) -> None:
        with silenced():
            self.id: int = pybullet.connect(pybullet.DIRECT)
        if self.id < 0:
            raise RuntimeError("PyBullet has no more clients; close some environments")
        self.close = weakref.finalize(self, _disconnect, self.id)


def _disconnect(client: int) -> None:
    with silenced(), suppress(pybullet.error):  # the user's own code may have disconnected it
        pybullet.disconnect(client)
