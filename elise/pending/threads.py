"""Keeping linear algebra on one thread.

The matrices here are small. On those, the threads of NumPy's and SciPy's BLAS wait for each other,
which on a busy machine makes a fit ten times slower or more.
"""

import scipy.linalg  # noqa: F401 - its BLAS has to be loaded before it can be found
from threadpoolctl import ThreadpoolController

on_one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")
