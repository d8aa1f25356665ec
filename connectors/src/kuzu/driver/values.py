"""Between the protocol's values and those of the engine's Python binding."""

import math
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any


class Refused(Exception):
    """The driver does not pass a request on, which is no fault of the engine."""


def parameters(sent: dict[str, Any]) -> dict[str, Any]:
    return {name: decode(value) for name, value in sent.items()}


def decode(value: Any) -> Any:
    match value:
        case list():
            return [decode(item) for item in value]
        case {"float": text}:
            return float(text)
        case {"map": entries}:
            return parameters(entries)
        case {"date": text} if is_within_python(text):
            return date.fromisoformat(text)
        case {"local-date-time": text} if is_within_python(text):
            return datetime.fromisoformat(text)
        case dict():
            raise Refused(f"the engine takes no parameter like {value}")
    return value


def is_within_python(moment: str) -> bool:
    """Python has the years 1 to 9999, and whole microseconds."""
    return moment[0].isdigit() and moment[:4] != "0000" and len(moment.partition(".")[2]) <= 6


def rows(result: Any) -> list[Any]:
    found = []
    while result.has_next():
        try:
            found.append(encode(result.get_next()))
        except (TypeError, OverflowError) as failure:
            if isinstance(failure.__cause__, UnicodeDecodeError):
                raise failure.__cause__ from None
            # Such as a map whose keys are lists.
            raise Refused(f"the Python binding cannot hold a value: {failure}") from failure
    return found


def encode(value: Any) -> Any:
    match value:
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case int() if not -(2**63) <= value < 2**63:
            return {"opaque": str(value)}
        case None | int() | float() | str():
            return value
        case list():
            return [encode(item) for item in value]
        case dict() if all(isinstance(key, str) for key in value):
            return encode_struct(value)
        case Decimal() if value.as_tuple().exponent == 0:
            return encode(int(value))
        case datetime():
            return {"date-time" if value.tzinfo else "local-date-time": value.isoformat()}
        case date():
            return {"date": value.isoformat()}
        case timedelta():
            return {"duration": f"P{value.days}DT{value.seconds}.{value.microseconds:06}S"}
    return {"opaque": str(value)}


def encode_struct(struct: dict[str, Any]) -> Any:
    """Elements are structs whose own fields begin with `_`, in capitals in Ladybug."""
    match {key.lower(): value for key, value in struct.items() if key.startswith("_")}:
        case {"_id": None, "_label": None}:
            return None
        case {"_id": dict(own), "_label": label, "_src": dict(start), "_dst": dict(end)}:
            ends = {"id": number(own), "start": number(start), "end": number(end)}
            return {"relationship": {**ends, "type": label, "properties": properties(struct)}}
        case {"_id": dict(own), "_label": label}:
            node = {"id": number(own), "labels": [label], "properties": properties(struct)}
            return {"node": node}
        case {"_nodes": list(nodes), "_rels": list(relationships)}:
            return encode_path(encode(nodes), encode(relationships))
    if struct.keys() == {"offset", "table"} and all(type(it) is int for it in struct.values()):
        return number(struct)
    return {"map": {key: encode(value) for key, value in struct.items()}}


def encode_path(nodes: list[Any], relationships: list[Any]) -> Any:
    if len(nodes) != len(relationships) + 1:
        # The variable of a variable-length relationship, which has only the inner nodes.
        return relationships
    parts = {"nodes": nodes, "relationships": relationships}
    # A path of nulls is the engine's fault, and must not pass for one of the driver.
    is_whole = all(part and "map" not in part for part in nodes + relationships)
    return {"path" if is_whole else "map": parts}


def properties(element: dict[str, Any]) -> dict[str, Any]:
    """An element has a column for each key of its tables, whether or not it has a value there."""
    own = {"_id", "_label", "_src", "_dst"}
    present = ((key, value) for key, value in element.items() if value is not None)
    return {key: encode(value) for key, value in present if key.lower() not in own}


def number(identity: dict[str, int]) -> int:
    # The offset of a relationship that is not yet committed has a high bit set.
    return ((identity["table"] << 40) ^ identity["offset"]) % 2**63
