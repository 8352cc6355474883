"""`python -m dogbench_harness` is `bench`."""

from dogbench_harness.cli import main

main()
