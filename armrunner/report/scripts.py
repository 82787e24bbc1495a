"""Which script made each arm's decisions. Sentences are Markdown."""

from armrunner.analysis.arms import NO_SCRIPT, RECORDING
from armrunner.analysis.summary import Summary
from armrunner.arms.freeze import BUILTIN_SCRIPT
from armrunner.arms.names import WITH_SCRIPT
from armrunner.report.formatting import code, listed
from armrunner.store.record import RunRecord

_IN_WORDS = {BUILTIN_SCRIPT: "the built-in tools' script", RECORDING: "the recording", NO_SCRIPT: "no script"}


def scripts_run(summary: Summary, record: RunRecord) -> str:
    """A sentence that says which arm ran which script. Empty where a model decided."""
    users: dict[str, list[str]] = {}
    for arm in summary.arms:
        if arm.script:
            users.setdefault(arm.script, []).append(arm.name)
    if not users:
        return ""
    ran = "; ".join(
        f"{listed(names, len(names))} ran {_IN_WORDS.get(each) or code(each)}" for each, names in users.items()
    )
    if RECORDING not in users and any(task.is_question for task in record.tasks):
        ran += ". A question's written calls took the script's place"
    default = next((name for name in users.get(BUILTIN_SCRIPT, []) if name.rpartition("-")[2] == "default"), None)
    has_own = any(arm.script and arm.snapshot and arm.snapshot.source != "bundled" for arm in record.arms)
    hint = (
        f" To have {code(default)} run your script, name it {code(default + WITH_SCRIPT)}."
        if default and has_own
        else ""
    )
    return f"Scripts: {ran}.{hint}"
