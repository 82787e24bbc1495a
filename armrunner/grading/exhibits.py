"""The parts of a trial that a judge sees: the prompts, the tool calls, the final message and the changed files."""

import difflib
import json
import re
from collections.abc import Iterator

from armrunner.events.activity import Call, Load
from armrunner.files.tree import Changes, Entry
from armrunner.grading.evidence import Evidence
from armrunner.grading.prose.cutting import Exhibit
from armrunner.tasks.task import Task

_MORE_THAN_ONE_STEP = re.compile(r"[;&|>`]|\$\(|\\n")
_PRINTS_FILES = re.compile(r"\b(cat|head|tail|sed|awk|grep|rg|less|more|nl|bat|ls|find|tree|diff)\b|\.md\b")
"""Any other command that names the arm's files runs one, and its result is the agent's work."""
_LONGEST_COMPARED = 20_000
"""In lines. Comparing a longer file could take minutes."""


def exhibits_of(task: Task, evidence: Evidence, turn: int | None, *, with_loads: bool = False) -> list[Exhibit]:
    """The conversation up to the end of a turn, or all of it, masked and blinded.

    `with_loads` adds which skills and which of the arm's files the agent opened, though never their text.
    """
    prompts, activity = task.prompts, evidence.activity
    last = turn or len(prompts)
    exhibits = []
    for number, prompt in enumerate(prompts[:last], 1):
        exhibits.append(Exhibit("The user's request:", prompt, is_essential=True))
        for step in activity.steps:
            if isinstance(step, Call) and step.turn == number:
                exhibits += _call(step, evidence, with_loads=with_loads)
            elif isinstance(step, Load) and step.turn == number and with_loads:
                exhibits.append(Exhibit("The assistant loaded and read the SKILL.md of a skill:", step.skill))
        message = activity.messages.get(number, "")
        heading = "The assistant's final reply" if number == last else "The assistant's reply"
        if message.strip():
            exhibits.append(Exhibit(f"{heading}:", message, is_essential=True))
        else:
            silence = (
                "The assistant's calls and replies are unknown." if activity.is_unknown else f"{heading} is empty."
            )
            exhibits.append(Exhibit(silence, is_essential=True))
    changes = evidence.changes_by_turn.get(last, evidence.changes)
    exhibits += list(_files(changes, evidence)) or [Exhibit("No file was changed.", is_essential=True)]
    return [each._replace(text=each.text and evidence.blinding.text(evidence.mask(each.text))) for each in exhibits]


def _call(call: Call, evidence: Evidence, *, with_loads: bool) -> Iterator[Exhibit]:
    arguments = "" if call.arguments is None else json.dumps(call.arguments, ensure_ascii=False, sort_keys=True)
    reads_the_arm = call.loaded_skill or evidence.blinding.names_the_arms_files(arguments)
    may_do_more = "@shell" in call.aliases and _MORE_THAN_ONE_STEP.search(arguments)  # which must not go unseen
    if reads_the_arm and (call.loaded_skill or "@read" in call.aliases) and not (may_do_more or with_loads):
        return
    yield Exhibit("The assistant called a tool:", f"{call.tool} {arguments}")
    if call.failed is None:
        yield Exhibit("The call has no result.")
    elif reads_the_arm and (
        call.loaded_skill or "@shell" not in call.aliases or _PRINTS_FILES.search(evidence.blinding.text(arguments))
    ):
        yield Exhibit(f"The call {'failed' if call.failed else 'ended'}. Its result is not shown.")
    else:
        heading = "The call failed with:" if call.failed else "The call's result:"
        yield Exhibit(heading, evidence.blinding.readable_output(call.output))


def _files(changes: Changes, evidence: Evidence) -> Iterator[Exhibit]:
    for path, after in sorted(changes.items()):
        before = evidence.start.get(path)
        if after is None:
            yield Exhibit("A file was deleted:", path)
        elif (new := _lines(after, evidence)) is None:
            kind = "file that is not text" if after.is_file else after.kind
            yield Exhibit(f"A {kind} was {'changed' if before else 'created'}:", path)
        elif not before or (old := _lines(before, evidence)) is None or max(len(old), len(new)) > _LONGEST_COMPARED:
            heading = f"A file was {'changed' if before else 'created'}. Its path, and then its text:"
            yield Exhibit(heading, "\n".join([path, *new]))
        else:
            diff = list(difflib.unified_diff(old, new, n=10, lineterm=""))[2:]
            yield Exhibit("A file was changed. Its path, and then a diff:", "\n".join([path, *diff]))


def _lines(entry: Entry, evidence: Evidence) -> list[str] | None:
    if not entry.is_file or b"\0" in entry.data:
        return None
    return evidence.mask(entry.data.decode(errors="replace")).splitlines()  # a diff could split a secret
