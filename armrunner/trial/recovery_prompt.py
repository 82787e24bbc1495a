"""What a recovery round is told: which paths are wrong, and nothing of what they should hold."""

import json

from armrunner.grading.grade import Grade
from armrunner.grading.scores import BUILT_IN_KINDS

_MOST_PATHS = 200
_RAN_OUT_OF = {"timeout": "time", "too-many-turns": "turns"}
_HEADINGS = {
    "changed": "Files with the wrong content",
    "missing": "Missing",
    "extra": "Present, but should not be",
    "symlink": "Symbolic links that are wrong",
}


def recovery_prompt(failure: str | None, grade: Grade) -> str:
    lines = ["Your work did not pass its check. Carry on with the original request and put it right."]
    if failure in _RAN_OUT_OF:
        lines.append(f"You ran out of {_RAN_OUT_OF[failure]}.")
    for kind, heading in _HEADINGS.items():
        if paths := [difference.path for difference in grade.differences if difference.kind == kind]:
            lines.append(f"{heading}: {json.dumps(paths[:_MOST_PATHS])}")
    if grade.fault_of("check"):
        lines.append("The task's tests fail.")
    if grade.fault_of("answer"):
        lines.append("Your final answer is wrong.")
    if any(not each.met and each.kind not in BUILT_IN_KINDS for each in grade.expectations):
        lines.append("Something that the request calls for is missing or wrong.")
    return "\n".join(lines) + "\n"
