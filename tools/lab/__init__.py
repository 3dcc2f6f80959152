"""Experiments: the runner, the simulator, the observer and the report."""

import os

# The observer multiplies many small matrices. On a busy machine, threads that wait for each other
# make that tens of times slower.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
