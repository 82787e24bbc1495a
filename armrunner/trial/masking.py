"""Keeping the credentials that an agent was handed out of everything that we write."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any

from armrunner.events import Record
from armrunner.files.tree import Changes, Entry
from armrunner.providers.secrets import MASK
from armrunner.store.trace import encode_line
from armrunner.tasks.task import Answer, Task


class Mask:
    """Replaces the secrets that it has been given in text, files and trace records."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._secrets: list[str] = []
        self._originals: dict[bytes, list[Record]] = defaultdict(list)
        """The unmasked records by their masked form. In memory only, and only where a grader reads the answer."""

    @property
    def has_secrets(self) -> bool:
        return bool(self._secrets)

    def add(self, secrets: Iterable[str]) -> None:
        # A tool's output may be JSON within JSON, and an environment dump is cut into lines.
        hidden = (secret for secret in secrets if not self._is_in_the_task(secret))
        forms = {form for s in hidden for form in (s, json.dumps(s)[1:-1], *s.splitlines()) if len(form) >= 8}
        self._secrets = sorted({*self._secrets, *forms}, key=len, reverse=True)

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return text

    def changes(self, changes: Changes, reference: Changes) -> Changes:
        """The changes with secrets masked. A file that is just as expected stays as it is, whatever it holds."""
        return {
            self.text(path): entry if not entry or entry == reference.get(path) else self._entry(entry)
            for path, entry in changes.items()
        }

    def value(self, record: Record) -> Record:
        """A record of the trace with secrets masked."""
        if not self._secrets:
            return record
        masked: Record = self.anywhere(record)
        if (self._task.answer or self._task.check) and masked != record:
            self._originals[encode_line(masked)].append(record)
        return masked

    def unmasked(self, records: Iterable[Record]) -> Iterator[Record]:
        """The trace as it would be with nothing masked."""
        waiting = {masked: deque(originals) for masked, originals in self._originals.items()}
        for record in records:
            originals = waiting.get(encode_line(record))
            yield originals.popleft() if originals else record

    def anywhere(self, value: Any) -> Any:
        """A JSON value with secrets masked."""
        if isinstance(value, dict):
            return {self.text(key): self.anywhere(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.anywhere(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def _is_in_the_task(self, text: str) -> bool:
        """Whether the task itself holds the text, which makes it no secret. Masking it would spoil the saved files."""
        task, data = self._task, text.encode(errors="surrogateescape")
        files = (*task.workspace.items(), *(task.reference or {}).items())
        answer = task.answer or Answer()
        expected = (each.message or each.conditions for each in task.expect)
        texts = (*task.prompts, task.reference_answer, answer.equals, answer.matches, *answer.contains, *expected)
        if any(text in each for each in texts if each):
            return True
        return any(text in path or (entry and data in entry.data) for path, entry in files)

    def _entry(self, entry: Entry) -> Entry:
        data = entry.data
        for secret in self._secrets:
            data = data.replace(secret.encode(errors="surrogateescape"), MASK.encode())
        return Entry(data, entry.kind)
