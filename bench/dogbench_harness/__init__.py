"""Runs, records and reports dogbench studies. The Python interface is `dogbench_harness.api`."""
