"""The `bench` command. Commands import what they need, so that `--help` is instant."""

import os
import sys

from dogbench_harness.cli import policies, robots, studies
from dogbench_harness.cli.app import app
from dogbench_harness.environ import ONE_THREAD

__all__ = ["main", "policies", "robots", "studies"]


def main() -> None:
    os.environ.update(ONE_THREAD)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # not every log is UTF-8
    try:
        app()
    except KeyboardInterrupt:
        print("Interrupted. Repeating a command that trains resumes it.", file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        from dogbench.settings import InputError
        from dogbench_harness.jobs.processes import describe
        from dogbench_harness.jobs.runner import JobsFailedError

        if not isinstance(error, InputError | JobsFailedError | OSError):
            raise
        sys.exit(f"bench: {describe(error)}")
