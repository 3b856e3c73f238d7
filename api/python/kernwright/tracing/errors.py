"""What tracing raises."""

from .._native import InputError


class TraceError(InputError):
    """A function, or one ATen node, has no equivalent in the language."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise TraceError(reason)
