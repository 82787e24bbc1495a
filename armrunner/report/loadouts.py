"""What `armrunner check` prints."""

from armrunner.analysis.loadouts import Differences, text_of
from armrunner.arms.arm import Arm
from armrunner.arms.changed_files import changed_files
from armrunner.arms.project_settings import project_hooks
from armrunner.gateway.messages import Request
from armrunner.providers.keys import exported_keys
from armrunner.providers.names import split_model
from armrunner.report.templating import render
from armrunner.store.record import Loadout

_MOST_DIFF_LINES = 60


def describe_loadouts(
    arms: list[Arm],
    baseline: str,
    loadouts: dict[str, Loadout],
    diffs: dict[str, Differences],
    requests: dict[str, Request],
) -> str:
    base = next(arm for arm in arms if arm.name == baseline)
    texts = {name: text_of(request) for name, request in requests.items()}
    files = {
        arm.name: changed_files(base, arm, (texts[baseline], texts[arm.name])) for arm in arms if arm.name in diffs
    }
    hooks = {arm.name: project_hooks(arm) for arm in arms}
    return render(
        "loadouts.txt",
        hooks=hooks,
        keys=sorted({name for arm in arms for name in exported_keys(split_model(arm.model)[0])}),
        files=files,
        arms=arms,
        baseline=baseline,
        loadouts=loadouts,
        diffs=diffs,
        most=_MOST_DIFF_LINES,
    )
