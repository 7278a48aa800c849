"""A time limit that holds, whatever the solver or the evaluator is doing when it ends."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar
from weakref import WeakSet

T = TypeVar("T")

_GRACE = 0.1  # seconds for interrupted work to wind up


class OutOfTime(Exception):
    """The time limit has passed."""


class Budget:
    """Work never reads the clock, so that its course is the same on every run until it is cut off."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._spent = False
        self._contexts: WeakSet[Any] = WeakSet()
        self._lock = threading.Lock()

    def check(self) -> None:
        if self._spent:
            raise OutOfTime

    def watch(self, context: Any) -> None:
        """Interrupt this context of the solver when the time is up."""
        with self._lock:
            self._contexts.add(context)

    def run(self, work: Callable[[], T]) -> T | None:
        """The result of the work, or None if it took too long. It runs in a thread, which can be left behind."""
        future: Future[T] = Future()

        def attempt() -> None:
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=attempt, daemon=True).start()
        try:
            wait([future], min(self.seconds, threading.TIMEOUT_MAX))
        finally:
            self._stop(future)
        return future.result() if future.done() and not isinstance(future.exception(), OutOfTime) else None

    def _stop(self, future: Future[T]) -> None:
        self._spent = True
        for _ in range(5):  # an interrupt is lost if it comes just before the solver starts
            if future.done():
                return
            with self._lock:
                for context in self._contexts:
                    context.interrupt()
            wait([future], _GRACE / 5)
