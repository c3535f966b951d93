"""A function as a judge, and the name that its passes belong to."""

import contextlib
import dis
import functools
import hashlib
import types
from collections.abc import Callable, Iterator
from typing import Any

Function = Callable[[Any, Any], Any]

_CONSTANTS = (str, bytes, int, float, complex, types.NoneType, types.EllipsisType, slice)


class Judge:
    """`function(input, rubric)` as a judge, with up to `concurrency` calls at once.

    Its passes belong to `name`. The default, such as `polite@3f9a0c51d2`, is the function's name
    and a hash, so an edit has its passes asked again. The hash covers its bytecode, the strings,
    numbers and tuples that it reads, and the helpers in its module. Lists, dicts, files and other
    modules do not count. A new minor version of Python changes the hash. A method, or a closure
    over an object, must be given a name.

    If the function raises, the item has failed, and the logger `bailiff` prints the traceback.
    """

    def __init__(
        self, function: Function, *, name: str | None = None, concurrency: int = 1
    ) -> None:
        if not callable(function):
            raise TypeError(
                f"A judge is a function, and not a {type(function).__name__}. To choose a route of "
                "the config, name its class in the gate's target_worker_class."
            )
        if not 1 <= concurrency <= 10_000:
            raise ValueError("concurrency must be from 1 to 10000.")
        self.function = function
        self.name = _name_of(function) if name is None else name
        self.concurrency = concurrency

    def __repr__(self) -> str:
        return f"Judge({self.name})"


def _name_of(function: Any) -> str:
    digest = hashlib.sha256(ascii(_essence(function, [])).encode())
    while isinstance(function, functools.partial):
        function = function.func
    return f"{function.__name__.strip('<>')}@{digest.hexdigest()[:10]}"


def _essence(value: Any, seen: list[object]) -> object:
    """What decides its answers. Files, lines and comments are no part of it."""

    def each(*parts: object) -> list[object]:
        return [_essence(part, seen) for part in parts]

    match value:
        case tuple():
            return each(*value)
        case frozenset():
            return sorted(map(ascii, each(*value)))
        case types.CodeType():
            return each(value.co_code, value.co_exceptiontable, value.co_consts, value.co_names)
        case types.FunctionType() if value in seen:
            return seen.index(value)
        case types.FunctionType():
            seen.append(value)
            cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
            keywords = tuple((value.__kwdefaults__ or {}).items())
            own = each(value.__module__, value.__code__, value.__defaults__, keywords, cells)
            return [own, list(_globals_of(value, seen))]
        case functools.partial():
            return each(value.func, value.args, tuple(sorted(value.keywords.items())))
        case types.ModuleType():
            return value.__name__
    if isinstance(value, _CONSTANTS):
        return value
    raise TypeError(
        f"This judge is or holds a {type(value).__name__}, so its code does not tell it from "
        'another. Give it a name of its own: judge=bailiff.Judge(function, name="my-judge-1").'
    )


def _globals_of(function: types.FunctionType, seen: list[object]) -> Iterator[object]:
    """The constants that it reads, such as a prompt, and the helpers of its own module."""
    steps = list(_steps_of(function.__code__))
    read = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
    changed = {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
    for name in sorted((read - changed) & function.__globals__.keys()):
        value = function.__globals__[name]
        if isinstance(value, types.FunctionType) and value.__module__ != function.__module__:
            continue
        # A client or a list of results is no part of what it is.
        with contextlib.suppress(TypeError):
            yield name, _essence(value, seen)


def _steps_of(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _steps_of(inner)
