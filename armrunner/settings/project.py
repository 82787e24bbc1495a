"""The user's project: the folder that configuration, arm files and tmp/ belong to."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from armrunner.settings.packages import default_extension
from armrunner.settings.schema import Config
from armrunner.tomlfiles import read_toml

CONFIG_FILE = "armrunner.toml"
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
        configured = (folder for folder in folders if (folder / CONFIG_FILE).is_file())
        packages = (f for f in folders if checkout and (f / "package.json").is_file() and default_extension(f))
        return cls(next(configured, None) or next(packages, None) or checkout or folders[0], checkout)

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
