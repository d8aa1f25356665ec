"""gdbfuzz's driver for Kuzu and Ladybug."""

import argparse
import importlib
import json
import os
import re
import shutil
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import needs
import own_text
import values
from guard import Guard

Message = dict[str, Any]

# Kuzu's defaults size it to the machine, and take 40 times as long to open.
SETTINGS = {"buffer_pool_size": 128 << 20, "max_db_size": 1 << 30, "max_num_threads": 4}
OUT_OF_MEMORY = re.compile(r"std::bad_alloc|^Buffer manager exception: Mmap for size")
# What the engine says at each limit, by the name under which a case sets it.
LIMITS = {
    "timeout-ms": re.compile(r"^Interrupted"),
    "buffer-pool": re.compile(
        r"^(Transaction committed.*: )?Buffer manager exception: .*The buffer pool is full"
    ),
    "max_db_size": re.compile(
        r"^Buffer manager exception: (No more frame groups|Maximum database)"
    ),
}
CAPABILITIES = [
    "connections",
    "transactions",
    "overlap",
    "reopen",
    "files",
    "threads",
    "timeout",
    "buffer-pool",
    "options",
]


def imported(package: str) -> ModuleType:
    # The binding imports asyncio for a class that is never used here: a third of each restart.
    unused = ModuleType(f"{package}.async_connection")
    vars(unused)["AsyncConnection"] = None
    sys.modules[unused.__name__] = unused
    return importlib.import_module(package)


class Driver:
    def __init__(self, package: str, guard: Guard) -> None:
        self.guard = guard
        self.package = package
        self.engine = imported(package)
        self.settings: dict[str, Any] = dict(SETTINGS)
        self.store = Path()
        self.database: Any = None
        self.limits_of_the_case: set[str] = set()
        self.connections: dict[int, Any] = {}

    def hello(self, request: Message) -> Message:
        self.store = Path(request["store"], "database")
        os.chdir(request["files"])
        for key, value in request["options"].items():
            if not re.fullmatch(r"true|false|0|-?[1-9]\d*", value.lower()):
                raise values.Refused(f"{key} must be true, false or a whole number")
            self.settings[key] = json.loads(value.lower())
        # The store is empty, unless a fault experiment has killed the process before this one.
        self.store.mkdir(exist_ok=True)
        self.reopen(request)
        text = ["text"] if own_text.is_available(self.package) else []
        return {
            "protocol": 1,
            "engine": self.package.capitalize(),
            "version": self.engine.__version__,
            "capabilities": CAPABILITIES + text,
        }

    def reset(self, request: Message) -> Message:
        self.close()
        self.limits_of_the_case.clear()
        shutil.rmtree(self.store, ignore_errors=True)
        self.store.mkdir()
        return self.reopen(request)

    def reopen(self, request: Message) -> Message:
        self.close()
        settings = dict(self.settings)
        if "buffer-pool" in request:
            self.limits_of_the_case.add("buffer-pool")
            settings["buffer_pool_size"] = request["buffer-pool"]
        self.database = self.engine.Database(str(self.store / "db"), **settings)
        return {}

    def close(self) -> None:
        while self.connections:
            self.connections.popitem()[1].close()
        database, self.database = self.database, None
        if database is not None:
            database.close()

    def connection(self, request: Message) -> Any:
        number = request["connection"]
        if self.database is None:
            raise values.Refused("the database did not open")
        if number not in self.connections:
            self.connections[number] = self.engine.Connection(self.database, num_threads=1)
        return self.connections[number]

    def execute(self, request: Message) -> Message:
        self.guard.check(request["statement"])
        parameters = values.parameters(request["parameters"])
        results = self.connection(request).execute(request["statement"], parameters)
        results = results if isinstance(results, list) else [results]
        try:
            return {"columns": results[-1].get_column_names(), "rows": values.rows(results[-1])}
        finally:
            # A result must not outlive its database, and the first one owns the others.
            for result in reversed(results):
                result.close()

    def execute_as_text(self, request: Message) -> Message:
        self.guard.check(request["statement"])
        parameters = values.parameters(request["parameters"])
        results = own_text.execute(self.connection(request), request["statement"], parameters)
        return {"results": [self.error(it) if isinstance(it, str) else it for it in results]}

    def begin(self, request: Message) -> Message:
        mode = " READ ONLY" if request["read-only"] else ""
        return self.command(request, f"BEGIN TRANSACTION{mode}")

    def command(self, request: Message, statement: str) -> Message:
        self.connection(request).execute(statement).close()
        return {}

    def configure(self, request: Message) -> Message:
        if "threads" in request:
            self.connection(request).set_max_threads_for_exec(request["threads"])
        if "timeout-ms" in request:
            self.limits_of_the_case.add("timeout-ms")
            self.connection(request).set_query_timeout(request["timeout-ms"])
        if "option" in request:
            statement = "CALL {name}={value}".format(**request["option"])
            self.guard.check(statement)
            self.command(request, statement)
        return {}

    def answer(self, request: Message) -> Message:
        handlers: dict[str, Callable[[Message], Message]] = {
            "hello": self.hello,
            "reset": self.reset,
            "reopen": self.reopen,
            "execute": self.execute,
            "execute-as-text": self.execute_as_text,
            "begin": self.begin,
            "commit": lambda request: self.command(request, "COMMIT"),
            "rollback": lambda request: self.command(request, "ROLLBACK"),
            "configure": self.configure,
        }
        try:
            return handlers[request["request"]](request)
        except values.Refused as refusal:
            return {"error": {"kind": "limit", "message": str(refusal)}}
        except UnicodeDecodeError:
            message = "a value cannot be read back: it is not valid UTF-8"
            return {"error": {"kind": "unreadable", "message": message}}
        except MemoryError:
            return self.error("std::bad_alloc")
        except OSError as failure:
            # The driver's own work on the store's folder.
            return {"error": {"kind": "host", "message": str(failure)}}
        except RuntimeError as failure:
            return self.error(str(failure))
        except Exception as failure:
            # What the engine did not catch arrives as its Python counterpart.
            return {"error": {"code": type(failure).__name__, "message": str(failure)}}

    def error(self, message: str) -> Message:
        """The engine's errors have no codes, but most begin with their class."""
        prefix = re.match(r"[A-Za-z ]+ exception(?=:)", message)
        error = {"code": prefix[0] if prefix else "", "message": message}
        reached = {name for name, words in LIMITS.items() if words.search(message)}
        if OUT_OF_MEMORY.search(message):
            error["kind"] = "out-of-memory"
        elif reached - self.limits_of_the_case:
            # A case that sets a limit itself may well expect the error.
            error["kind"] = "limit"
        return {"error": error}


def main() -> None:
    # Whatever the engine itself prints goes to the log, and not among the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    parser = argparse.ArgumentParser()
    parser.add_argument("package")
    parser.add_argument("--needs", action="store_true", help="only list the program's files")
    parser.add_argument("--read", nargs="*", type=Path, default=[])
    parser.add_argument("--write", nargs="*", type=Path, default=[])
    parser.add_argument("--unconfined", action="store_true", help="the guard stands alone")
    given = parser.parse_args()
    driver = Driver(given.package, Guard(given.read, given.write, given.unconfined))
    if given.needs:
        print(json.dumps(needs.paths(driver.engine)), file=replies, flush=True)
        return
    printing = threading.Lock()

    def serve(request: Message) -> None:
        reply = json.dumps({"id": request["id"], **driver.answer(request)})
        with printing:
            print(reply, file=replies, flush=True)

    for line in sys.stdin.buffer:
        request = json.loads(line)
        if request.get("overlap"):
            # The binding lets other threads run while the engine works.
            threading.Thread(target=serve, args=[request], daemon=True).start()
        else:
            serve(request)
    driver.close()


main()
