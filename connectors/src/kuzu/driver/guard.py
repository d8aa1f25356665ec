"""Keeps a case file, which anyone may have written, from loading code and from the user's files.

Where the kernel confines the driver, this only names the cause, as the engine would say that a
file is missing. Where it does not, this also refuses any path that is not plainly written out.
"""

import glob
import re
from dataclasses import dataclass
from itertools import dropwhile, groupby, pairwise, takewhile
from pathlib import Path

from values import Refused

SUSPECT = re.compile(r"install|update|load|copy|export|import|attach|graph|call", re.IGNORECASE)
TOKEN = re.compile(
    r"""//[^\r\n]* | /\*.*?\*/ | '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" | `[^`]*` | \w+ | [;=$]""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
QUOTES = ("'", '"', "`")
# The engine would read these as an escape, the home folder or another file system.
NOT_PLAIN = re.compile(r"[\\~]|://")
# What follows FROM where it names no file: a subquery, or the value of an option of that name.
NO_FILE = ("MATCH", "OPTIONAL", "UNWIND", "WITH", "RETURN", "LOAD", "CALL", "=")
FILELESS_CALL = re.compile(r"SHOW_\w+|(TABLE|STORAGE)_INFO|\w+_VERSION|CURRENT_SETTING|CLEAR_\w+")


@dataclass
class Guard:
    readable: list[Path]
    writable: list[Path]
    stands_alone: bool

    def check(self, text: str) -> None:
        if not SUSPECT.search(text):
            return
        all_statements = statements(text)
        for words in all_statements:
            for path in written_paths(words):
                self.check_write(path)
            self.check_reads(words, Path())
            if words[0] == "IMPORT":
                if len(all_statements) > 1:
                    raise Refused("gdbfuzz sends IMPORT DATABASE only as a statement on its own")
                self.check_import(words)

    def check_write(self, quoted: str) -> None:
        path = quoted[1:-1]
        if NOT_PLAIN.search(path) or not is_within(path, self.writable):
            raise Refused(
                f"gdbfuzz lets a statement write only in the engine's scratch folder, by a plain"
                f" path, and not to {quoted}: --allow-path allows more"
            )

    def check_reads(self, words: list[str], folder: Path) -> None:
        for at, word in enumerate(words[:-1]):
            rest = words[at + 1 :]
            if word == "FROM" and {"LOAD", "COPY"}.intersection(words):
                sources = list(takewhile(lambda it: it[0] in "'\"", rest))
                for source in sources:
                    self.check_read(source, folder)
                if not sources and rest[0] not in NO_FILE:
                    self.refuse_if_alone(f"FROM {rest[0]}")
            elif word == "CALL" and not is_fileless_call(rest):
                self.refuse_if_alone(f"CALL {rest[0]}")

    def check_read(self, quoted: str, folder: Path) -> None:
        pattern = quoted[1:-1]
        if NOT_PLAIN.search(pattern) or "[" in pattern:
            self.refuse_if_alone(quoted)
        for base in {Path(), folder}:
            for path in glob.glob(pattern, root_dir=base):
                if not is_within(base / path, self.readable + self.writable):
                    raise Refused(
                        f"gdbfuzz lets a statement read only in its case's folder, its data sets"
                        f" and the engine's scratch folder, and not {quoted}:"
                        f" --allow-path allows more"
                    )

    def refuse_if_alone(self, what: str) -> None:
        if self.stands_alone:
            raise Refused(
                f"this kernel cannot confine the engine, and gdbfuzz cannot tell which files {what}"
                f" reads: if you trust the file, pass --allow-path /"
            )

    def check_import(self, words: list[str]) -> None:
        """An import runs the statements in its folder, which a case may have written."""
        for quoted in [word for word in words if word.startswith(QUOTES)][:1]:
            if re.search(r"[\\~*?\[]|://", quoted):
                raise Refused(
                    f"gdbfuzz lets a statement import only from a plain path, not {quoted}"
                )
            self.check_read(quoted, Path())
            folder = Path(quoted[1:-1])
            for script in folder.glob("*.cypher"):
                self.check_read(f"'{script}'", Path())
                for inner in statements(script.read_bytes().decode(errors="replace")):
                    if written_paths(inner) or inner[0] == "IMPORT":
                        raise Refused(
                            f"{script} writes or imports files, so gdbfuzz does not run it"
                        )
                    self.check_reads(inner, folder)


def is_within(path: str | Path, folders: list[Path]) -> bool:
    try:
        whole = Path(path).resolve()
    except (RuntimeError, ValueError, OSError):
        # A loop of links, or a name that no file can have.
        return False
    return any(whole.is_relative_to(folder) for folder in folders)


def is_fileless_call(words: list[str]) -> bool:
    if words[1:2] == ["="]:
        return not re.search("PATH|DIR|FILE", words[0].upper())
    return FILELESS_CALL.fullmatch(words[0]) is not None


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
