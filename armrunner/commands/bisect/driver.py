"""Running a search: the two ends first, then the commits between them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from armrunner.commands.bisect.evidence import Outcomes
from armrunner.commands.bisect.folder import SearchFolder
from armrunner.commands.bisect.history import short
from armrunner.commands.bisect.options import BisectOptions
from armrunner.commands.bisect.search import Search
from armrunner.commands.bisect.steps import Display, Step, Steps, StoppedError, UnloadableError
from armrunner.errors import Announce, UsageError
from armrunner.planning.plan import Plan
from armrunner.providers.names import is_local
from armrunner.store.record import RunRecord, Stop
from armrunner.store.runs import new_run_folder


@dataclass(frozen=True)
class Ending:
    """How a search ended, or where it stopped."""

    folder: SearchFolder
    steps: list[Step]
    search: Search | None
    """None until both ends are done."""
    stop: Stop | None

    @property
    def found_broken_tasks(self) -> bool:
        return bool(self.search and self.search.tasks)


class Driver:
    def __init__(
        self, options: BisectOptions, announce: Announce, display: Display, *, confidence: float, most_steps: int
    ) -> None:
        if not 50 < confidence < 100:
            raise UsageError(f"--confidence {confidence:g}: give a percentage above 50 and below 100, such as 95.")
        if most_steps < 2:
            raise UsageError(f"--max-steps {most_steps}: the two ends alone take 2. Give more.")
        self._options = options
        self._history = options.history
        self._announce = announce
        self._display = display
        self._confidence = confidence / 100
        self._most_steps = most_steps
        self._shown = 0

    def run(self, approve: Callable[[str], None]) -> Ending:
        """Run the search.

        `approve` is told what a new paid search without a budget will take, and raises to refuse it.
        """
        options = self._options
        out = options.flags.get("out") and options.settings.out
        folder = SearchFolder(Path(out) if out else options.project.results / "unstarted")
        folder.check(options.question)
        planner = Steps(options, folder, self._announce, self._display)
        ends = {"--good": self._history.good, "--bad": self._history.bad}
        plans = {commit: planner.plan_end(flag, commit) for flag, commit in list(ends.items())[len(planner.all) :]}
        if not planner.all and self._is_open_ended(record := plans[self._history.good].record):
            approve(self._describe_size(record))
        if not out:
            folder = SearchFolder(new_run_folder(options.project).path)
        with folder.owned(options.question):
            self._announce(f"Searching in {folder.path}")
            steps = Steps(options, folder, self._announce, self._display)
            search = stop = None
            try:
                search = self._check_ends(steps, plans)
                self._narrow_down(search, steps)
            except StoppedError as stopped:
                stop = stopped.stop
            except KeyboardInterrupt:
                stop = Stop("interrupted", "It was interrupted.")
        return Ending(folder, steps.all, search, stop)

    def _is_open_ended(self, record: RunRecord) -> bool:
        return not (self._options.measures_tools or record.settings.budget or is_local(record.arms[0].model))

    def _describe_size(self, record: RunRecord) -> str:
        halvings = (len(self._history.commits) - 1).bit_length()
        return (
            f"Each end takes {record.planned_trials} trials. At least {halvings} more steps "
            f"follow on the tasks that broke, and {self._most_steps} at most in all. There is no --budget."
        )

    def _check_ends(self, steps: Steps, plans: dict[str, Plan]) -> Search:
        outcomes = Outcomes()
        for index, (flag, commit) in enumerate([("--good", self._history.good), ("--bad", self._history.bad)]):
            self._begin(commit, f"the {flag[2:]} end")
            step = steps.finish(steps.all[index]) if index < len(steps.all) else steps.run(plans[commit])
            if len(step.errors) == len(step.results):
                raise UsageError(
                    f"Both ends must run, and {flag} {short(commit)} does not: {step.errors[0].detail} "
                    "Correct that or name another commit, and choose another --out."
                )
            outcomes.add(commit, step.results)
        checked = [info.id for info in steps.all[0].run_results.record.tasks]
        exact = self._options.measures_tools
        search = Search(self._history, outcomes, checked, exact=exact, confidence=self._confidence)
        search.skipped |= dict.fromkeys(self._options.skip, "--skip names it.")
        return search

    def _narrow_down(self, search: Search, steps: Steps) -> None:
        for step in steps.all[2:]:
            if step.commit not in search.skipped:
                self._begin(step.commit, "from before")
                self._take(search, steps.finish(step))
        while commit := search.next_commit():
            if len(steps.all) >= self._most_steps:
                raise StoppedError(Stop("budget", f"{len(steps.all)} steps were not enough. Raise --max-steps."))
            self._begin(commit, f"{len(search.tasks)} of {len(search.checked)} tasks")
            try:
                self._take(search, steps.run(steps.plan(commit), search.tasks))
            except UnloadableError as error:
                self._skip(search, commit, str(error))

    def _take(self, search: Search, step: Step) -> None:
        has_failed = any(result.status == "fail" for result in step.results)
        usable = has_failed if search.exact else len(step.errors) < len(step.results)
        if step.errors and not usable:
            self._skip(search, step.commit, step.errors[0].detail)
        else:
            search.outcomes.add(step.commit, step.results)

    def _skip(self, search: Search, commit: str, cause: str) -> None:
        cause = cause.partition("\n")[0]
        if commit in (self._history.good, self._history.bad):
            raise UsageError(f"The end {short(commit)} ran before, and does not now: {cause}")
        search.skipped[commit] = cause
        self._announce(f"Skipped {short(commit)}: {cause}")

    def _begin(self, commit: str, remark: str) -> None:
        self._shown += 1
        self._announce(f"Step {self._shown} ({remark}): {self._history.title(commit)}")
