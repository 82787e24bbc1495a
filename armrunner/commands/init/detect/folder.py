"""The folder that detectors look at, with its files and manifests."""

import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from armrunner.events.fields import items, mapping, text
from armrunner.git.command import Git
from armrunner.settings.packages import read_package_json

_NOT_THE_PRODUCT = {"node_modules", ".venv", "venv", "test", "tests", "examples", "docs"}


class Pyproject(NamedTuple):
    name: str
    dependencies: list[str]
    programs: list[str]
    has_build_system: bool


@dataclass(frozen=True)
class Folder:
    path: Path
    checkout: Path

    @cached_property
    def files(self) -> Collection[str]:
        """The files that a snapshot would hold, the shallowest first."""
        listed = Git(self.path).paths("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        present = {name for name in listed if (self.path / name).is_file()}
        return dict.fromkeys(sorted(present, key=lambda name: (name.count("/"), name)))

    @cached_property
    def package_json(self) -> dict[str, Any]:
        return read_package_json(self.path)

    @cached_property
    def pyproject(self) -> Pyproject:
        try:
            tables = tomllib.loads(self.text("pyproject.toml"))
        except tomllib.TOMLDecodeError:
            tables = {}
        project, poetry = mapping(tables.get("project")), mapping(mapping(tables.get("tool")).get("poetry"))
        return Pyproject(
            name=text(project.get("name")),
            dependencies=[text(each) for each in items(project.get("dependencies"))],
            programs=[*mapping(project.get("scripts")), *mapping(poetry.get("scripts"))],
            has_build_system="build-system" in tables,
        )

    def text(self, name: str) -> str:
        return (self.path / name).read_text("utf-8-sig", errors="replace") if name in self.files else ""

    def sources(self, suffixes: tuple[str, ...], holding: str = "") -> Iterator[str]:
        for name in self.files:
            is_source = name.endswith(suffixes) and _NOT_THE_PRODUCT.isdisjoint(PurePosixPath(name).parts)
            if is_source and re.search(holding, self.text(name), re.MULTILINE):
                yield name

    def is_in_a_skill(self, name: str) -> bool:
        """Whether a file belongs to a skill below the top, as its helper or its example."""
        return any(f"{parent}/SKILL.md" in self.files for parent in PurePosixPath(name).parents)

    def has_here_or_above(self, name: str) -> bool:
        """Whether the file is here or higher up in the checkout, where a monorepo keeps its lock files."""
        above = (folder for folder in self.path.parents if folder.is_relative_to(self.checkout))
        return name in self.files or any((folder / name).is_file() for folder in above)
