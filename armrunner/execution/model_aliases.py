"""Telling a server that has its own name for a model from an arm that switches the model."""

from collections import defaultdict

from armrunner.agents.arm_contents import native_extensions
from armrunner.analysis.results import RunResults
from armrunner.arms.arm import Arm
from armrunner.providers.names import same_model, split_model
from armrunner.settings.toml import toml_value
from armrunner.store.record import Stop
from armrunner.store.result import Result

_IN_A_ROW = 8
"""Once the server has used the expected name, it takes this many trials to show that it no longer does."""


class ModelRenameWatch:
    """Stops a run whose server answers under another name for the model.

    It looks only at this process's trials, so that a resumed run gives the server another chance.
    """

    def __init__(self, run_results: RunResults) -> None:
        self._run_results = run_results
        self._position = len(run_results.lines)
        self._named_as_asked: set[str] = set()
        self._streaks: dict[tuple[str, str], list[Arm]] = defaultdict(list)
        """By model and the other name that it answered as: the arm of each such trial in a row."""

    def stop(self) -> Stop | None:
        while self._position < len(self._run_results.lines):
            self._position += 1
            if stop := self._stop_after(self._run_results.lines[self._position - 1]):
                return stop
        return None

    def _stop_after(self, result: Result) -> Stop | None:
        if not (result.model_verified and result.models):
            return None
        arm, first = self._run_results.record.arm(result.arm), result.models[0]
        if same_model(arm.model, first, arm.provider.aliases):
            self._named_as_asked.add(arm.model)
            for key in [key for key in self._streaks if key[0] == arm.model]:
                del self._streaks[key]
            return None
        if result.failure != "model-mismatch":
            return None
        served = first.removeprefix(f"{split_model(arm.model)[0]}/")
        streak = self._streaks[arm.model, served]
        streak.append(arm)
        is_long_enough = arm.model not in self._named_as_asked or len(streak) >= _IN_A_ROW
        return Stop("errors", _advice(arm, served)) if is_long_enough and self._is_the_servers_doing(streak) else None

    def _is_the_servers_doing(self, streak: list[Arm]) -> bool:
        arm, met_it = streak[-1], {each.name for each in streak}
        peers = {
            each.name for each in self._run_results.record.arms if (each.agent, each.model) == (arm.agent, arm.model)
        }
        could_switch = arm.command or arm.config.plugins or native_extensions(arm)
        return not could_switch or peers <= met_it


def _advice(arm: Arm, served: str) -> str:
    prefix, model_id = split_model(arm.model)
    line = f"{toml_value(model_id)} = {toml_value([*arm.provider.aliases.get(model_id, []), served])}"
    table = prefix if prefix.replace("-", "_").isidentifier() and prefix.isascii() else toml_value(prefix)
    return (
        f"The server answers {arm.model} as {served}, so every trial would fail. If that is the same model, put "
        f"{line} under [providers.{table}.aliases] in armrunner.toml; resuming then runs those trials again. "
        "If not, start a new run with another --model."
    )
