"""Searching an agent's text for a user's regular expression, which may never end."""

import json
import signal
import sys
from collections.abc import Sequence

import anyio

_PROCESSOR_SECONDS = 2
"""Time on the clock would let a busy machine decide a grade."""
# In a process, as `re` cannot be interrupted and holds up every other thread.
_SEARCH = f"""
import _signal, itertools, json, re, sys
pattern, texts, most = json.loads(sys.stdin.buffer.read())
for text in texts:
    _signal.setitimer(_signal.ITIMER_VIRTUAL, {_PROCESSOR_SECONDS})
    print(sum(1 for _ in itertools.islice(re.finditer(pattern, text), most)))
"""


class SearchError(Exception):
    """The search gave no answer. The message says why."""


async def search(pattern: str, texts: Sequence[str], where: str) -> list[bool]:
    """Whether the pattern occurs in each text. `where` names the texts in an error."""
    return [bool(found) for found in await count_matches(pattern, texts, where, most=1)]


async def count_matches(pattern: str, texts: Sequence[str], where: str, most: int | None = None) -> list[int]:
    if not texts:
        return []
    done = await anyio.run_process(
        [sys.executable, "-I", "-S", "-c", _SEARCH],
        input=json.dumps([pattern, texts, most]).encode(),
        check=False,
        start_new_session=True,  # Ctrl-C is to stop the trial, and not to break its grader
    )
    if done.returncode == -signal.SIGVTALRM:
        raise SearchError(
            f"`matches` took more than {_PROCESSOR_SECONDS} s on {where}. Simplify /{pattern}/: "
            "a repeat within a repeat is the usual cause."
        )
    if done.returncode:
        raise SearchError(f"The search for /{pattern}/ in {where} broke off.")
    return list(map(int, done.stdout.split()))
