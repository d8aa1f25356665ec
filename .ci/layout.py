"""Checks that each crate uses only those before it, and that no modules form a cycle.

The crates' order is that of `members` in Cargo.toml. Within a crate, the modules of one folder are
compared with each other, each with everything below it. A name that a parent re-exports counts for
the module that defines it.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import tomllib

Module = tuple[str, ...]

ROOT = Path(__file__).resolve().parent.parent
NOT_CODE = re.compile(r'//[^\n]*|r(#+)".*?"\1|\'(?:\\.|[^\'\\])\'|"(?:\\.|[^"\\])*"', re.DOTALL)
USE = re.compile(r"\buse\s+([^;]+);")
PATH = re.compile(r"\b(?:crate|super)(?:::\w+)+")
DEFINITION = re.compile(r"^pub\S* (?:const fn|\w+) (\w+)", re.MULTILINE)


def code_of(file: Path) -> str:
    """Leaves out comments, strings and the tests at the end, which may use anything."""
    return re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", NOT_CODE.sub("", file.read_text()))[0]


def paths_in(tree: str) -> Iterator[Module]:
    """Flattens `a::{b, c::d}`."""
    groups: list[Module] = [()]
    path: Module = ()
    for token in [*re.findall(r"\w+|[{},*]", re.sub(r"\bas \w+", "", tree)), ","]:
        if token == "{":
            groups.append(path)
        elif token in ",}":
            if path != groups[-1]:
                yield path
            if token == "}":
                groups.pop()
            path = groups[-1]
        else:
            path += (token,)


class Crate:
    def __init__(self, source: Path) -> None:
        self.code: dict[Module, str] = {}
        for file in source.rglob("*.rs"):
            parts = file.relative_to(source).with_suffix("").parts
            if parts[-1] != "tests":
                module = parts[:-1] if parts[-1] in ("lib", "main", "mod") else parts
                self.code[module] = code_of(file)
        self.imports = {module: list(self.read_imports(module)) for module in self.code}

    def read_imports(self, module: Module) -> Iterator[Module]:
        code = self.code[module]
        for tree in USE.findall(code) + PATH.findall(USE.sub("", code)):
            for path in paths_in(tree):
                if path[0] == "crate":
                    yield path[1:]
                elif path[0] == "super":
                    steps = path.count("super")
                    yield module[: len(module) - steps] + path[steps:]
                elif (*module, path[0]) in self.code:
                    yield module + path

    def home(self, path: Module) -> Module:
        """The module that defines what a path names."""
        module = max((it for it in self.code if path[: len(it)] == it), key=len)
        if module == path or path[len(module)] == "*":
            return module
        name = path[len(module)]
        for other in self.imports[module]:
            if other[-1] == name and other[:-1] not in (module, ()):
                return self.home(other)
            if other[-1] == "*" and name in DEFINITION.findall(self.code.get(other[:-1], "")):
                return other[:-1]
        return module

    def cycles(self) -> Iterator[list[Module]]:
        uses: dict[Module, set[Module]] = {}
        for module, paths in self.imports.items():
            for home in map(self.home, paths):
                for depth, (ours, theirs) in enumerate(zip(module, home, strict=False), start=1):
                    if ours != theirs:
                        uses.setdefault(module[:depth], set()).add(home[:depth])
                        break
        while True:
            try:
                graphlib.TopologicalSorter({it: sorted(uses[it]) for it in sorted(uses)}).prepare()
                return
            except graphlib.CycleError as error:
                cycle = error.args[1][::-1]
                uses[cycle[0]].remove(cycle[1])
                yield cycle


def faults() -> Iterator[str]:
    members = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["members"]
    for place, name in enumerate([*members, "."]):
        manifest = tomllib.loads((ROOT / name / "Cargo.toml").read_text())
        used = manifest.get("dependencies", {}) | manifest.get("dev-dependencies", {})
        forbidden = members[place:] + (["cypher"] if name == "gremlin" else [])
        for other in forbidden:
            if f"gdbfuzz-{other}" in used:
                yield f"{name} uses {other}"
        for cycle in Crate(ROOT / name / "src").cycles():
            yield f"{name} has the cycle " + " -> ".join("::".join(module) for module in cycle)


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
