"""The order of a run's trials."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from armrunner.settings.models import name_on


class Block(NamedTuple):
    """One task and attempt across the arms."""

    task: str
    attempt: int
    arms: tuple[str, ...]
    """The arms in the order in which they start."""

    @property
    def trials(self) -> list[tuple[str, str, int]]:
        return [(arm, self.task, self.attempt) for arm in self.arms]

    def on_each(self, models: list[str]) -> "Block":
        """The block on several models. Each one's arms run together, and take turns as they would by themselves."""
        return self._replace(arms=tuple(name_on(model, arm) for model in models for arm in self.arms))


def shuffled(names: Iterable[str], seed: int) -> list[str]:
    """The names sorted by a seeded hash, so the order is the same on any Python, and added names move no others."""
    return sorted(names, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode(errors="replace")).digest())


def blocks(tasks: Iterable[str], arms: Iterable[str], repeat: int, seed: int) -> Iterator[Block]:
    """The blocks in running order: every task before any repeat.

    The arms rotate from one task to the next, and from one repeat to the next.
    """
    task_order, arm_order = shuffled(tasks, seed), shuffled(arms, seed)
    for attempt in range(1, repeat + 1):
        for position, task in enumerate(task_order):
            first = (position + attempt - 1) % len(arm_order)
            yield Block(task, attempt, (*arm_order[first:], *arm_order[:first]))
