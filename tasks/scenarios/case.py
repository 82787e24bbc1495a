"""One row of the scenario tables."""

from dataclasses import dataclass

from armrunner.files.tree import changes_between, tree_of
from armrunner.tasks.task import Drift, Task

_CLOSING = "Leave every other byte as it is, and leave no other file behind."


@dataclass(frozen=True, kw_only=True)
class Case:
    """Contents are literals, not files on disk, so that git and editors cannot normalise them."""

    id: str
    path: str
    prompt: str
    before: str | bytes
    midway: str | None = None
    """What the prompt asks the file to hold on the way to `after`."""
    after: str | bytes
    restated: int | None = None
    """A line that the prompt asks to set to what it already is."""
    drifted: str | None = None
    """What the file is changed to behind the agent's back."""
    recovered: str = ""
    """`after`, with that change kept."""
    may_refuse: bool = False

    def task(self, family: str) -> Task:
        workspace = tree_of({self.path: self.before})
        detours = [] if self.midway is None else [tree_of({self.path: self.midway})]
        return Task(
            id=self.id,
            family=family,
            prompt=f"{self.prompt}\n\n{_CLOSING}\n",
            workspace=workspace,
            reference=changes_between(workspace, tree_of({self.path: self.after})),
            detours=[changes_between(workspace, detour) for detour in detours],
            restated={self.path: self.restated} if self.restated else {},
            drift=self._drift(),
            noop=self.before == self.after,
        )

    def _drift(self) -> Drift | None:
        if self.drifted is None:
            return None
        reference = changes_between(tree_of({self.path: self.before}), tree_of({self.path: self.recovered}))
        return Drift(dict(tree_of({self.path: self.drifted})), reference, self.may_refuse)
