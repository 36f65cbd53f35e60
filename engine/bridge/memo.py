"""Methods that remember their results. `functools.cache` would keep their object alive for good."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def memoised(most: int | None = None) -> Callable[[F], F]:
    """Keeps the results on the object, by positional arguments; with `most`, only those used last."""

    def decorate(method: F) -> F:
        @wraps(method)
        def run(self: object, *arguments: Any) -> Any:
            held = vars(self).setdefault(f"{method.__name__} results", {})
            if arguments not in held and len(held) == most:
                del held[next(iter(held))]
            held[arguments] = held.pop(arguments) if arguments in held else method(self, *arguments)
            return held[arguments]

        return cast(F, run)

    return decorate
