"""Parses the next chunks of a large input while the caller works on this one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each chunk in flight costs memory, and the caller could not keep up with more.
WORKERS = 2
_WORTH_THREADS = 3
_KEPT_BLOCK_BYTES = 8 << 20


def prefetched(work: Callable[[Item], Result], items: Iterable[Item], workers: int = WORKERS) -> Iterator[Result]:
    """Like `map`, in order, with a bounded number of items under way. Polars releases the GIL.

    One worker takes the items in turn, so its work may keep state.
    """
    items = iter(items)
    first = list(islice(items, _WORTH_THREADS))
    if len(first) < _WORTH_THREADS:
        yield from map(work, first)
        return
    # An iterator lets go of its list when it ends.
    items = chain(iter(first), items)
    del first
    # glibc keeps freed memory up to twice the largest block that it has seen. This one is never touched, and saves
    # faulting every chunk's pages in anew.
    bytes(_KEPT_BLOCK_BYTES)
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
