"""A gdbfuzz driver for graphdblite. docs/new-engine.md explains it."""

import json
import math
import sys
from importlib.metadata import version
from typing import Any

from graphdblite import Database, GraphDBError


def encode(value: Any) -> Any:
    if isinstance(value, dict):
        own = {key: encode(item) for key, item in value.items() if not key.startswith("__")}
        if "__labels" in value:
            return {"node": {"id": value["__id"], "labels": value["__labels"], "properties": own}}
        if "__src" in value:
            ends = {"id": 0, "start": value["__src"], "end": value["__dst"]}
            return {"relationship": {**ends, "type": value["__label"], "properties": own}}
        return {"map": own}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    return [encode(item) for item in value] if isinstance(value, list) else value


def decode(typed: dict[str, Any]) -> Any:
    return float(typed["float"]) if "float" in typed else typed.get("map", typed)


for line in sys.stdin:
    request = json.loads(line, object_hook=decode)
    reply = {"id": request["id"]}
    if request["request"] == "hello":
        reply |= {"protocol": 1, "engine": "graphdblite", "version": version("graphdblite")}
    elif request["request"] == "reset":
        database = Database.open_memory()
    else:
        try:
            rows = database.execute(request["statement"], request["parameters"])
            reply["columns"] = list(rows[0]) if rows else []
            reply["rows"] = [encode(list(row.values())) for row in rows]
        except GraphDBError as error:
            reply["error"] = {"code": type(error).__name__, "message": str(error)}
    print(json.dumps(reply), flush=True)
