"""Child processes that can be asked to stop, and that never outlive their parent.

The parent holds a child's standard input. A byte on it means "stop". Its end, which the
operating system delivers however the parent dies, means "die now".
"""

import os
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from dogbench.settings import InputError
from dogbench_harness.environ import KEEP_FREED_MEMORY, ONE_THREAD

_MESSAGE_BYTES = 2000
"""The longest last message. Any pipe holds it, so a child never waits for its parent."""


class Child:
    """A running `python -m MODULE ARGUMENTS`, whose module must call `serve`."""

    def __init__(self, module: str, arguments: Sequence[str], log: Path) -> None:
        with log.open("ab") as output:
            # -P keeps the working folder, which may have packages of any name, off the path.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                bufsize=0,
                env=KEEP_FREED_MEMORY | os.environ | ONE_THREAD,
                # Ctrl-C is for the parent, which then asks. Each system ignores the other's way.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        self._log = log

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def request_stop(self) -> None:
        with suppress(OSError):
            os.write(self._process.stdin.fileno(), b"\n")  # type: ignore[union-attr]

    def end(self, patience: float | None) -> tuple[bool, str]:
        """Wait that many seconds, then kill. Returns whether it went well, and its last words."""
        with self._process as process:
            try:
                process.wait(patience)
            except subprocess.TimeoutExpired:
                return False, f"it had not ended after {patience:g} s"
            finally:
                process.kill()
            words = process.stdout.read().decode(errors="replace")  # type: ignore[union-attr]
        if (code := process.returncode) and not words:
            words = f"killed by {signal.Signals(-code).name}" if code < 0 else f"exit status {code}"
            words += f"; see {self._log}"
        return code == 0, words

    def failure(self) -> str | None:
        """Wait for it to end, and return what went wrong, if anything."""
        well, words = self.end(None)
        return None if well else words


def serve(work: Callable[[threading.Event], str | None]) -> None:
    """The child's side: run `work`, which gets the stop request and may return last words."""
    stop_requested = threading.Event()
    to_parent = os.dup(1)
    os.dup2(2, 1)  # whatever libraries print goes to the log

    def listen() -> None:
        while os.read(0, 1):
            stop_requested.set()
        os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    try:
        words, code = work(stop_requested) or "", 0
    except (InputError, OSError) as error:
        words, code = describe(error), 1
    except Exception as error:
        with suppress(OSError):
            traceback.print_exc()
        words, code = f"{type(error).__name__}: {error}", 1
    os.write(to_parent, words.encode(errors="replace")[:_MESSAGE_BYTES])
    sys.exit(code)


def describe(error: Exception) -> str:
    """An error as one line for the user."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
