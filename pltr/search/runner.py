"""Runs the independent parts of a search, on threads or on a Dask cluster. Results come back in the parts' order."""

from __future__ import annotations

import os
import queue
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

Progress = Callable[[int, int], None]
"""Told how many parts are done, and of how many."""


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass
class Runner:
    """A part that runs long must look at `halt` often, and end early if it is set."""

    threads: int | None = None
    client: Any = None
    progress: Progress | None = None
    halt: Any = field(default_factory=lambda: np.zeros(1, np.int8))

    @property
    def workers(self) -> int:
        return max(1, sum(self.client.nthreads().values())) if self.client else self.threads or _cores()

    def briefly(self, work: Callable[[Any], T], parts: Sequence[Any]) -> list[T]:
        """`map` for work that is too brief to send away or to show the progress of."""
        return [work(parts[0])] if len(parts) == 1 else Runner(self.threads, halt=self.halt).map(work, parts)

    def map(self, work: Callable[[Any], T], parts: Sequence[Any]) -> list[T]:
        results: dict[int, T] = {}
        finished = self._on_cluster(work, parts) if self.client else self._on_threads(work, parts)
        try:
            for k, result in finished:
                results[k] = result
                if self.progress:
                    self.progress(len(results), len(parts))
        except BaseException:
            self.halt[0] = 1
            raise
        finally:
            finished.close()
        return [results[k] for k in range(len(parts))]

    def _on_threads(self, work: Callable[[Any], Any], parts: Sequence[Any]) -> Any:
        """The threads are daemons, so that Ctrl-C never waits for them."""
        waiting = iter(list(enumerate(parts)))
        finished: queue.SimpleQueue[tuple[int, Any, BaseException | None]] = queue.SimpleQueue()

        def labour() -> None:
            for k, part in waiting:
                if self.halt[0]:
                    return
                try:
                    finished.put((k, work(part), None))
                except BaseException as error:
                    finished.put((k, None, error))

        for _ in range(min(self.workers, len(parts))):
            threading.Thread(target=labour, daemon=True).start()
        for _ in parts:
            k, result, error = _next(finished)
            if error:
                raise error
            yield k, result

    def _on_cluster(self, work: Callable[[Any], Any], parts: Sequence[Any]) -> Any:
        """The work, with its cards, goes once to each worker. Dask gives a lost worker's parts to the others."""
        from distributed import as_completed

        (shared,) = self.client.scatter([_Shared(work)], broadcast=True, hash=False)
        futures = {
            self.client.submit(_Shared.run, shared, part, pure=False, priority=-k): k for k, part in enumerate(parts)
        }
        try:
            for future in as_completed(futures):
                yield futures[future], future.result()
        finally:
            self.client.cancel([shared, *futures])


def _next(finished: queue.SimpleQueue[T]) -> T:
    """A wait with no end would not see Ctrl-C on every system, nor a notebook's interrupt."""
    while True:
        with suppress(queue.Empty):
            return finished.get(timeout=0.1)


@dataclass
class _Shared:
    work: Callable[[Any], Any]

    def run(self, part: Any) -> Any:
        return self.work(part)

    def __sizeof__(self) -> int:
        """Every worker has it, so Dask need not keep the parts near it."""
        return 0
