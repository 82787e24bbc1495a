"""The user's project: the folder that configuration, arm files and tmp/ belong to."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from armrunner.files.misnamed import refuse_misnamed
from armrunner.settings.packages import is_pi_extension, is_pi_package
from armrunner.settings.schema import Config
from armrunner.settings.toml import read_toml

CONFIG_FILE = "armrunner.toml"
SCRIPT_FILE = "armrunner-script.py"
"""With a hyphen it is no module, which Python's build tools would try to package."""
SNAPSHOTS = "tmp/bench-arms"
RESULTS = "tmp/bench-results"


@dataclass(frozen=True)
class Project:
    root: Path
    checkout: Path | None
    """The top of the enclosing git working tree; above `root` for a package in a monorepo."""

    @classmethod
    def find(cls, start: Path) -> "Project":
        """The nearest folder with an armrunner.toml, else the nearest Pi package, else the checkout."""
        folders = [start.resolve(), *start.resolve().parents]
        checkout = checkout_around(folders[0])
        if checkout:
            folders = folders[: folders.index(checkout) + 1]
        packages = (folder for folder in folders if checkout and _is_project_of_its_own(folder))
        return cls(
            next(filter(_is_configured, folders), None) or next(packages, None) or checkout or folders[0], checkout
        )

    @cached_property
    def config(self) -> Config:
        path = self.root / CONFIG_FILE
        return read_toml(path, Config) if path.is_file() else Config()

    @property
    def snapshots(self) -> Path:
        return self.root / SNAPSHOTS

    @property
    def results(self) -> Path:
        return self.root / RESULTS


def checkout_around(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if (folder / ".git").exists()), None)


def _is_configured(folder: Path) -> bool:
    refuse_misnamed(folder, [CONFIG_FILE])
    return (folder / CONFIG_FILE).is_file()


def _is_project_of_its_own(folder: Path) -> bool:
    """Whether a package is a project: it is written for Pi, or it has runs that must still be found."""
    has_runs = (folder / "package.json").is_file() and (folder / RESULTS).is_dir()
    return has_runs or is_pi_package(folder) or is_pi_extension(folder)
