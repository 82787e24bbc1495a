"""Finding mistakes in a check's command without running it."""

import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

_SEPARATORS = "();|&\n"
_CHANGES_THE_PATH = re.compile(r"PATH=|(^|[\s;&])(\.|source|eval)\s")
_STOPS_AT_A_FAILURE = re.compile(r"(^|[;&]\s*)set\s[^;&\n]*(-[a-z]*e|-o errexit)")
_HANDLES_ITS_FAILURE = re.compile(r"\|\||\b(exit|exec)\b|(?<!&)&$")
_ONLY_PREPARES = re.compile(
    r"\w+=|[\w-]+\s*\(\)|(\.|:|cat|cd|chmod|cp|echo|export|ln|mkdir|mv|printf|rm|set|sleep|source|touch|trap|true|umask|unset)(\s|$)"
)


def may_not_run(command: str) -> bool:
    """Whether the command is no valid shell, or seems to name a program that is not installed. Only a hint."""
    if not _is_valid(command):
        return True
    names = [] if _CHANGES_THE_PATH.search(command) else list(_programs(command))
    return _shell("-c", 'for name; do command -v "$name" || exit; done', "sh", *names) != 0


def line_with_ignored_failure(command: str) -> str | None:
    """The first line whose failure would not fail the command, as a shell returns only its last status."""
    statements = list(_statements(command)) if "\n" in command.strip() else []
    for statement, following in pairwise(statements):
        if _STOPS_AT_A_FAILURE.search(statement):
            return None
        prepares = _ONLY_PREPARES.match(statement) and not re.search(r"[|&]", statement.partition("\n")[0])
        if not (prepares or _HANDLES_ITS_FAILURE.search(statement) or "$?" in following):
            return statement.partition("\n")[0]
    return None


def _programs(command: str) -> Iterator[str]:
    words = shlex.shlex(command.replace("\\\n", " ").partition("<<")[0], posix=True, punctuation_chars=_SEPARATORS)
    words.whitespace, words.whitespace_split, words.commenters = " \t", True, ""
    leads = True
    with suppress(ValueError):  # quotes that only a shell can pair
        for word in words:
            if leads and re.fullmatch(r"[A-Za-z][\w.+-]*", word):
                yield word
            leads = not word.strip(_SEPARATORS) or (
                leads and ("=" in word or word in ("!", "if", "then", "do", "else"))
            )


def _statements(command: str) -> Iterator[str]:
    """The command's top-level statements. The shell says where each ends, as a loop or a quote can span lines."""
    pending = ""
    for line in command.split("\n"):
        if not pending and line.strip()[:1] in ("", "#"):
            continue
        pending += f"{line}\n"
        # Within a here-document, a stray parenthesis is no error.
        if not line.endswith("\\") and _is_valid(pending) and not _is_valid(f"{pending})"):
            yield pending.strip()
            pending = ""


def _is_valid(command: str) -> bool:
    return _shell("-n", "-c", command) == 0


def _shell(*arguments: str) -> int:
    return subprocess.run(["sh", *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode
