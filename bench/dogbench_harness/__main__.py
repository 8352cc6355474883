from dogbench_harness.cli import main

main()
