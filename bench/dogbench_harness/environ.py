"""Environment variables that must be set before NumPy and torch load."""

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
"""Jobs share the cores, and threads would fight them."""
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
"""Or glibc hands each batch of pictures back to the kernel, and faults it in again."""
