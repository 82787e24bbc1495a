"""Finding the files that a program needs in order to run, wherever it is installed."""

import os
import re
import shutil
import site
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix", "/run/current-system")
# Not the whole prefix: ~/.cargo and ~/.local keep credentials and data beside their programs.
_PREFIX_PARTS = ("bin", "lib", "lib64", "libexec", "include", "ssl", "pyvenv.cfg", "Cellar", "opt", "install/global")
_MOST_LINKS = 16


@cache
def common_runtime(search_path: str) -> list[Path]:
    """Return the paths that every command needs: the system's folders, and everything on PATH."""
    paths = [*map(Path, _SYSTEM), Path("/etc/resolv.conf")]  # which may link to anywhere
    paths += [path for entry in search_path.split(os.pathsep) for path in _installation(Path(entry))]
    return paths + [path for name in ("node", "python3") for path in program_runtime(name, search_path)]


@cache
def own_runtime() -> list[Path]:
    """Return the paths of armrunner and its Python, which run the bundled agent, Python tools and bundled checks."""
    packages = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
    return [Path(__file__).resolve().parents[1], *program_runtime(sys.executable, os.defpath), *map(Path, packages)]


@cache
def program_runtime(name: str, search_path: str) -> list[Path]:
    """Return the paths that a program needs: each link to its file, its installation, and its interpreter."""
    found = shutil.which(name, path=search_path)
    if not found:
        return []
    paths, step = [], Path(found)
    for _ in range(_MOST_LINKS):
        paths += [step, *_installation(step.parent)] if step.parent.name == "bin" else [step, *package_around(step)]
        if not step.is_symlink():
            break
        step = Path(os.path.normpath(step.parent.resolve() / step.readlink()))
    interpreter = _interpreter(step)
    return paths + (program_runtime(interpreter, search_path) if interpreter and interpreter != name else [])


def package_around(path: Path) -> list[Path]:
    """Return the outermost node_modules that holds a file, else the Node package that does, with its modules."""
    if modules := [folder for folder in path.parents if folder.name == "node_modules"]:
        return modules[-1:]
    package = next((folder for folder in path.parents if (folder / "package.json").is_file()), None)
    return [package, package / "node_modules"] if package else []


@cache
def snapshot_runtime(folder: Path, root: Path) -> list[Path]:
    """Return the outside paths that a snapshot needs: a lent node_modules, or a virtual environment's Python."""
    levels = [level for level in (root, *root.parents) if level.is_relative_to(folder)]
    siblings = [*folder.glob("*/node_modules"), *folder.glob("*/*/node_modules")]
    paths = [path for config in root.glob("*/pyvenv.cfg") for path in _base_python(config)]
    for modules in (*(level / "node_modules" for level in levels), *siblings):
        for link in filter(Path.is_symlink, (modules, *modules.glob("*"), *modules.glob("@*/*"))):
            paths += package_around(link.readlink() / "_") if "node_modules" in link.readlink().parts else []
    return [path for path in dict.fromkeys(paths) if path.is_absolute()]


def _installation(folder: Path) -> Iterator[Path]:
    yield folder
    if folder.name == "bin":
        yield from (folder.parent / part for part in _PREFIX_PARTS)
        yield from _base_python(folder.parent / "pyvenv.cfg")
    if "node_modules" in folder.parts:
        yield from package_around(folder / "_")


def _base_python(config: Path) -> list[Path]:
    home = re.search(r"^home\s*=\s*(/.*)", config.read_text(errors="replace"), re.M) if os.path.isfile(config) else None  # noqa: PTH113
    return [Path(home[1].strip()).parent / part for part in _PREFIX_PARTS] if home else []


def _interpreter(program: Path) -> str | None:
    try:
        with program.open("rb") as file:
            line = re.match(rb"#!\s*(?:/usr/bin/env\s+(?:-\S+\s+)*)?(\S+)", file.readline(256))
    except OSError:
        return None
    return os.fsdecode(line[1]) if line else None
