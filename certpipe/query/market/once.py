"""A page's tables are made side by side, and many of them need the same answer from the store."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def once(method: Method) -> Method:
    """Like `functools.cache` for each object, but a thread that comes second waits for the first one's result."""

    @wraps(method)
    def shared(self: object, *arguments: object) -> Any:
        ours: Future[Any] = Future()
        first = vars(self).setdefault("_once", {}).setdefault((method, *arguments), ours)
        if first is ours:
            try:
                ours.set_result(method(self, *arguments))
            except BaseException as error:
                ours.set_exception(error)
        return first.result()

    return cast(Method, shared)
