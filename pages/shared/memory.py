"""Results that are worked out once."""

import threading
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Memory:
    """The latest results, by function and arguments. Whoever asks for one that is being worked out waits for it.

    That matters since Streamlit answers a second click in a new thread, while the first is still at work.
    """

    def __init__(self, size: int) -> None:
        self._entry: Any = lru_cache(size)(_Entry)

    def __call__(
        self, function: Callable[Arguments, Result], *args: Arguments.args, **named: Arguments.kwargs
    ) -> Result:
        return self._entry(function, *args, **named).result()


class _Entry:
    def __init__(self, function: Callable[..., Any], *args: Any, **named: Any) -> None:
        self._work, self._lock = partial(function, *args, **named), threading.Lock()

    def result(self) -> Any:
        with self._lock:
            if not hasattr(self, "_result"):
                self._result = self._work()
        return self._result
