"""What this process must still be able to read when it is started again, confined."""

import sys
from pathlib import Path
from types import ModuleType


def paths(engine: ModuleType) -> list[str]:
    mappings = (line.split(maxsplit=5) for line in Path("/proc/self/maps").read_text().splitlines())
    libraries = {fields[-1] for fields in mappings if fields[-1].startswith("/")}
    environment = str(Path(sys.prefix, "pyvenv.cfg"))
    return [environment, *sys.path, *engine.__path__, *libraries]
