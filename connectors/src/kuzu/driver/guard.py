"""Keeps a case file, which anyone may have written, from loading code or writing over files."""

import re
from itertools import dropwhile, groupby, pairwise
from pathlib import Path

from values import Refused

SUSPECT = re.compile(r"install|update|load|copy|export|import|attach|graph|home_dir", re.IGNORECASE)
TOKEN = re.compile(
    r"""//[^\r\n]* | /\*.*?\*/ | '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" | `[^`]*` | \w+ | [;=]""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
QUOTES = ("'", '"', "`")


def check(text: str) -> None:
    if not SUSPECT.search(text):
        return
    all_statements = statements(text)
    for words in all_statements:
        for path in written_paths(words):
            check_path(path)
        if words[0] == "IMPORT":
            if len(all_statements) > 1:
                raise Refused("gdbfuzz sends IMPORT DATABASE only as a statement on its own")
            check_import(words)


def statements(text: str) -> list[list[str]]:
    """The words, in capitals, and the quoted texts of each statement."""
    tokens = TOKEN.findall(text)
    if any(token.startswith("/*") and token[2:].endswith("**/") for token in tokens):
        raise Refused("end the comment with `*/` after a space: the engine may read on past `**/`")
    tokens = [it if it.startswith(QUOTES) else it.upper() for it in tokens if it[0] != "/"]
    parts = (part for is_end, part in groupby(tokens, lambda it: it == ";") if not is_end)
    prefixes = ("EXPLAIN", "LOGICAL", "PROFILE")
    found = (list(dropwhile(lambda word: word in prefixes, part)) for part in parts)
    return [words for words in found if words]


def written_paths(words: list[str]) -> list[str]:
    """Refuses a statement that would load code."""
    match words:
        case ["LOAD", "FROM" | "WITH", *_]:
            return []
        case ["LOAD" | "INSTALL" | "UNINSTALL" | "UPDATE" | "FORCE", *_]:
            raise Refused("gdbfuzz does not let a statement install or load an extension")
        case ["CALL", option, "=", *_] if option.strip("`").upper() == "HOME_DIRECTORY":
            raise Refused("gdbfuzz does not let a statement move the home directory")
        case ["COPY", *_]:
            return [path for word, path in pairwise(words) if word == "TO" and path[0] in "'\""]
        case ["EXPORT" | "ATTACH", *rest] | ["CREATE", "GRAPH", *rest]:
            return [word for word in rest if word.startswith(QUOTES)][:1]
    return []


def check_path(quoted: str) -> None:
    path = quoted[1:-1]
    if not re.fullmatch(r"[\w.][\w .+/-]*", path) or ".." in path.split("/"):
        raise Refused(
            f"gdbfuzz lets a statement write only inside its own folder, by a plain relative path,"
            f" and not to {quoted}"
        )


def check_import(words: list[str]) -> None:
    """An import runs the statements in its folder, which a case may have written."""
    for quoted in [word for word in words if word.startswith(QUOTES)][:1]:
        folder = quoted[1:-1]
        if re.search(r"[\\~*?\[]|://", folder):
            raise Refused(f"gdbfuzz lets a statement import only from a plain path, not {quoted}")
        for script in Path(folder).glob("*.cypher"):
            for inner in statements(script.read_bytes().decode(errors="replace")):
                if written_paths(inner) or inner[0] == "IMPORT":
                    raise Refused(f"{script} writes or imports files, so gdbfuzz does not run it")
