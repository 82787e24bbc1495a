"""Keeping from a judge whatever would tell it the arm, or tell two equal trials apart."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from armrunner.arms.arm import Arm

TOOLING = "/tooling"
_TRIAL = "/trial"
_FOLDERS_ABOVE = r"""(?:/[^\s"'`/:]{1,100}){0,20}/"""
_INSTALLED = re.compile(rf"""(?:{_TRIAL}/state|~|\$HOME)(?:/[^\s"'`/]+){{0,8}}?/(?:skills|plugins|extensions)\b""")
"""Where agents keep their own copies of what an arm loads."""


@dataclass(frozen=True)
class Blinding:
    trial_folder: Path | None = None
    """The folder that held the workspace and the agent's state."""
    arm_paths: Sequence[str] = ()
    snapshot_key: str | None = None
    readable_output: Callable[[str], str] = str
    """Takes the agent's bookkeeping, such as a call's duration, out of a tool's output."""

    @classmethod
    def of(
        cls, arm: Arm, workspace: Path | None, readable_output: Callable[[str], str], seen_snapshot: str = ""
    ) -> "Blinding":
        paths = [path for path in arm.config.paths if path.startswith("/")]
        for snapshot in filter(None, (arm.snapshot, arm.seen_at(seen_snapshot).snapshot)):
            paths += [snapshot.root, str(snapshot.folder)]
        key = arm.snapshot.key if arm.snapshot else None
        return cls(workspace and workspace.parent, sorted(paths, key=len, reverse=True), key, readable_output)

    def text(self, text: str) -> str:
        """The text with fixed names in place of the trial's folders and the arm's."""
        for path in self.arm_paths:
            text = text.replace(path, TOOLING)
        text = _wherever_it_lies(text, self.snapshot_key, TOOLING)
        if folder := self.trial_folder:
            text = _wherever_it_lies(text.replace(str(folder), _TRIAL), "/".join(folder.parts[-2:]), _TRIAL)
            text = text.replace(re.sub("[^A-Za-z0-9]", "-", str(folder)), "-trial")  # as in a session's file name
        return _INSTALLED.sub(TOOLING, text).replace(f"{_TRIAL}/workspace", "/workspace")

    def names_the_arms_files(self, text: str) -> bool:
        # Counted, as a task may have a folder of that name.
        return self.text(text).count(TOOLING) > text.count(TOOLING) or any(path in text for path in self.arm_paths)


def _wherever_it_lies(text: str, folder: str | None, replacement: str) -> str:
    """Replace each path to a folder with a unique name. A link, or another machine, leads there by another way."""
    if not folder or f"/{folder}" not in text:
        return text
    return re.sub(rf"{_FOLDERS_ABOVE}{re.escape(folder)}(?!\w)", replacement, text)
