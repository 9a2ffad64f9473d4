"""Checking the types of a public function's arguments, so that a wrong one is named before any work is done."""

import inspect
import reprlib
from collections.abc import Callable
from functools import wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

from mlbt_convlab.errors import MLBTError

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_NUMBERS = {int: Integral, float: Real}
"""NumPy's numbers are as good as Python's."""


def _classes(annotation: Any) -> list[type]:
    """The classes that `annotation` allows, without the types of their members."""
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    return list(dict.fromkeys(get_origin(member) or member for member in members))


def _fits(value: object, allowed: type) -> bool:
    if allowed in _NUMBERS:
        return isinstance(value, _NUMBERS[allowed]) and not isinstance(value, bool)
    return isinstance(value, allowed)


def checked_arguments(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """`function`, which now raises MLBTError for an argument that is not of its annotated class."""
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            classes = _classes(signature.parameters[name].annotation)
            if not any(_fits(value, allowed) for allowed in classes):
                wanted = " or ".join("None" if allowed is NoneType else allowed.__name__ for allowed in classes)
                raise MLBTError(f"{name} must be {wanted}, not the {type(value).__name__} {reprlib.repr(value)}")
        return function(*args, **kwargs)

    return checked
