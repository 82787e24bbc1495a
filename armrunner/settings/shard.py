"""`--shard I/N`: one machine's part of a run."""

import re
from typing import NamedTuple

from armrunner.errors import UsageError


class Shard(NamedTuple):
    number: int
    of: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise UsageError(f"--shard {text}: write I/N with I from 1 to N, as in 2/3.")
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"

    def span(self, blocks: int) -> range:
        """Return this shard's consecutive blocks. Taking every Nth would have the same arm always go first here."""
        return range(blocks * (self.number - 1) // self.of, blocks * self.number // self.of)
