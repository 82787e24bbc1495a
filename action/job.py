"""One use of the action: what the first step has decided, and where the steps keep their files."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from action.event import Kind
from action.workflow import given

ACTION_ROOT = Path(__file__).resolve().parents[1]
MERGE_BASE = "merge-base"
"""The ref that the action points at the commit to compare with."""


def tools_folder() -> Path:
    """It is the same in every job, as an agent tells the model its own path, and a recording must match that."""
    return Path(os.environ["RUNNER_TEMP"], "armrunner", "tools")


@dataclass(frozen=True)
class Job:
    id: str
    """The `id` input, made safe for a file's name and for the comment's marker."""
    kind: Kind
    base_branch: str
    head: str
    pull_request: int | None
    directory: str
    """The folder to run in, from the top of the workspace."""
    arguments: list[str]
    agent_version: str

    @classmethod
    def read(cls) -> "Job":
        return cls(**json.loads(Path(given("job")).read_bytes()))

    def write(self) -> Path:
        path = self.folder / "job.json"
        path.write_text(json.dumps(asdict(self)))
        return path

    @property
    def cwd(self) -> Path:
        return Path(os.environ["GITHUB_WORKSPACE"], self.directory)

    @property
    def folder(self) -> Path:
        return tools_folder().with_name("jobs") / self.id

    @property
    def recording(self) -> Path:
        """A push runs into this folder, as GitHub restores a cache only to the path that it was saved from."""
        return self.folder / "base-branch"

    @property
    def run(self) -> Path:
        return self.recording if self.kind == "record" else self.folder / "run"

    @property
    def page(self) -> Path:
        return self.folder / f"armrunner-{self.id}.html"

    @property
    def comment(self) -> Path:
        return self.folder / "comment.md"
