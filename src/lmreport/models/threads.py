"""Linear algebra on one thread.

The order of a threaded sum depends on the number of cores, and so would the last digits of a result. It is also
faster here: numpy and scipy each have their own BLAS, and the idle threads of one spin on the other's cores.
"""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

_pools = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _pools().limit(limits=1)
    return limit
