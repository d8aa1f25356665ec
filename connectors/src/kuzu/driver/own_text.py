"""Kuzu's own text for each value, which is what its test files expect.

The Python binding does not offer it, and has by then lost an interval's months, a timestamp's
nanoseconds and a map's type. So this calls `Value::toString` in the binding's library. That rests
on how C++ lays objects out, and is offered only for the release and platform where it is tested.
"""

import ctypes
import functools
import importlib
import platform
import sys
from typing import Any

Pointer = ctypes.c_void_p


def is_available(package: str) -> bool:
    release = (package, importlib.import_module(package).__version__)
    return (*release, sys.platform, platform.machine()) == ("kuzu", "0.11.3", "linux", "x86_64")


@functools.cache
def function(symbol: str, *arguments: Any) -> Any:
    library = ctypes.CDLL(importlib.import_module("kuzu._kuzu").__file__)
    return ctypes.CFUNCTYPE(Pointer, *arguments)((symbol, library))


def execute(connection: Any, text: str, parameters: dict[str, Any]) -> list[dict[str, Any] | str]:
    """The table of each statement in `text`, up to the message of the first one that fails."""
    # The public `execute` would lose the results that come before an error.
    connection.init_connection()
    inner = connection._connection
    if parameters:
        first = inner.execute(inner.prepare(text, parameters), parameters)
    else:
        first = inner.query(text)
    outcomes: list[dict[str, Any] | str] = []
    result = first
    while result.isSuccess():
        outcomes.append(table(result))
        if not result.hasNextQueryResult():
            return outcomes
        result = result.getNextQueryResult()
    return [*outcomes, result.getErrorMessage()]


def table(result: Any) -> dict[str, Any]:
    next_row = function("_ZN4kuzu4main11QueryResult7getNextEv", Pointer, Pointer)
    cell = function("_ZNK4kuzu9processor9FlatTuple8getValueEj", Pointer, ctypes.c_uint)
    # After Python's header stands a pointer to the wrapper, whose first member is the result.
    wrapper = ctypes.c_size_t.from_address(id(result) + object.__basicsize__).value
    native = ctypes.c_size_t.from_address(wrapper).value
    columns, rows = result.getColumnNames(), []
    row = (Pointer * 2)()
    while result.hasNext():
        # A shared pointer that is never released: it leaks one row for each result.
        next_row(row, native)
        rows.append([text_of(cell(row[0], column)) for column in range(len(columns))])
    return {"columns": columns, "rows": rows}


def text_of(value: int) -> str:
    # A std::string is a pointer, a length, and room for a short text.
    string = (ctypes.c_size_t * 4)()
    function("_ZNK4kuzu6common5Value8toStringB5cxx11Ev", Pointer, Pointer)(string, value)
    text = ctypes.string_at(string[0], string[1])
    if string[0] != ctypes.addressof(string) + 16:
        function("_ZdlPv", Pointer)(string[0])
    return text.decode()
