"""The types of the keywords, whose values the library checks, and how help() comes to show them all."""

import datetime
import decimal
import inspect
import os
import pathlib
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

Path: TypeAlias = str | os.PathLike[str]
Columns: TypeAlias = str | int | Sequence[str | int]
"""A list with commas, as on the command line, or its items: names, positions from 1, ranges a:b and /regexps/."""
Texts: TypeAlias = str | Sequence[str]
"""The value of a flag that may repeat."""
Pairs: TypeAlias = Texts | Mapping[str, str]
"""Texts of the form A=B, or a mapping of each A to its B."""
Value: TypeAlias = str | int | float | bool | decimal.Decimal | datetime.date | datetime.time
Values: TypeAlias = str | Sequence[Value | None] | Mapping[Any, str]
"""A list with commas of VALUE[=NAME], or values taken whole, or a mapping of each to its name."""
Targets: TypeAlias = Mapping[str, Columns] | Mapping[pathlib.Path, Columns]
"""The columns of each output."""

_Function = TypeVar("_Function", bound=Callable[..., object])


def shows_flags(function: _Function) -> _Function:
    """Adds the keys of the TypedDict of **flags to the signature and the docstring of function."""
    signature = inspect.signature(function)
    *parameters, rest = signature.parameters.values()
    flags = function.__globals__[rest.annotation.removeprefix("Unpack[").removesuffix("]")]
    for name, kind in flags.__annotations__.items():
        annotation = f"{kind.__forward_arg__} | None"
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    function.__dict__["__signature__"] = signature.replace(parameters=parameters)
    # A TypedDict forgets its bases, so they are found by their keys.
    groups = filter(typing.is_typeddict, reversed(function.__globals__.values()))
    keys = flags.__annotations__.keys()
    sections = [function.__doc__, *(g.__doc__ for g in groups if g.__annotations__.keys() <= keys)]
    function.__doc__ = "\n\n".join(inspect.cleandoc(text) for text in sections if text)
    return function
