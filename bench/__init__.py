"""Measurements. None of them is a test, and none runs in CI."""

import os

for name in 'OPENBLAS_NUM_THREADS', 'OMP_NUM_THREADS', 'MKL_NUM_THREADS':
    os.environ[name] = '1'
