"""One arm on one task, once: run the agent, grade what it left, and go on for another round if allowed."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO

import anyio
from anyio import to_thread
from msgspec import structs

from armrunner.agents.project import configuration_above, overlay_of
from armrunner.agents.registry import agent_of
from armrunner.events import ModelCall
from armrunner.files.operations import remove
from armrunner.gateway.sharing import SharedResponses
from armrunner.grading.evidence import Finding
from armrunner.grading.reference import ReferenceCheck
from armrunner.processes.run import Exit
from armrunner.providers.names import is_scripted
from armrunner.providers.secrets import MASK
from armrunner.scripted.player import Player
from armrunner.scripted.replay import Replayed, compare_with
from armrunner.store.changes import first_round_folder, remove_end_state, save_end_state, turn_folder
from armrunner.store.failures import rules_for
from armrunner.store.folder import TrialFiles, requests_file
from armrunner.store.judging import JudgeFiles, Unjudged
from armrunner.store.model_calls import calls_in
from armrunner.store.recorded_trial import read_recorded_trial
from armrunner.store.result import BYPASSED, Result, Round, Staleness
from armrunner.store.saved_trace import SavedTrace
from armrunner.store.token_parts import TokenParts
from armrunner.store.trace import Trace, read_records
from armrunner.store.trace_reader import events_of, read_events
from armrunner.tasks.workspace import Workspace
from armrunner.trial.agent_output import AgentOutput
from armrunner.trial.early_end import EarlyEnd
from armrunner.trial.exit_cause import Fault, blame, fault, out_of_time
from armrunner.trial.graded_outcome import Outcome, staleness_of
from armrunner.trial.grader import RoundGrader
from armrunner.trial.judge import Judge, lost_answer
from armrunner.trial.judged_result import outcome_of, put_to_judge, with_only_expectations
from armrunner.trial.masking import Mask
from armrunner.trial.meter import Meter
from armrunner.trial.private_paths import PrivatePathWatch
from armrunner.trial.recovery_prompt import recovery_prompt
from armrunner.trial.session import Session
from armrunner.trial.shared_path import SharedPath
from armrunner.trial.site import Site
from armrunner.trial.spec import TrialSpec
from armrunner.trial.stale_files import DriftInjector
from armrunner.trial.tally import Tally


class Trial:
    """One try of a trial. Each way in which it can end has a method that returns the result."""

    def __init__(
        self, spec: TrialSpec, files: TrialFiles, judge: Judge | None = None, responses: SharedResponses | None = None
    ) -> None:
        self._spec = spec
        self._files = files
        self._trace = files.folder / files.trace
        self._judge = judge
        self._responses = responses
        self._meter: Meter | None = None
        self._session: Session | None = None
        self._unjudged: Unjudged | None = None
        """Set while nothing is missing but the judge's rulings."""
        self._started_at = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._mask = Mask(spec.task)
        self._tally = Tally(spec.arm)
        self._private_paths = PrivatePathWatch(spec)
        self._rounds: list[Round] = []
        self._killed = self._met_read_only = self._began = False
        self._drift_injector: DriftInjector | None = None
        self._early_end: EarlyEnd | None = None
        self._staleness: Staleness | None = None
        self.player: Player | None = None
        """The scripted model, once it has run."""

    @cached_property
    def _judge_files(self) -> JudgeFiles:
        return JudgeFiles.of(self._files.folder, self._files.trace)

    async def run(
        self, scratch: Path, reference: ReferenceCheck | None = None, shared: SharedPath | None = None
    ) -> Result:
        """Run the trial. Only cancellation raises, as our own faults must not end a run that has cost money."""
        spec, workspace, turn = self._spec, None, ExitStack()
        try:
            if reference and not is_scripted(spec.arm.model) and (reason := await reference.why_ungradable()):
                return self.never_started(reason, "grader")
            if reason := configuration_above(spec.arm, scratch):
                return self.never_started(reason, "arm-not-loaded")
            site = await shared.enter(spec, turn) if shared else Site.fresh(spec, scratch)
            self._began = True
            workspace = Workspace(spec.task, spec.start, site.folder, overlay_of(spec.arm), site.seen_folder)
            with self._open_trace() as file:
                return self._result(await self._play_rounds(site, workspace, Trace(file), reference))
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            cause = fault("runner", f"{type(error).__name__}: {error}")
            return self._waiting(self._unjudged, cause.detail) if self._unjudged else self._result(Outcome(cause))
        finally:
            turn.close()
            if workspace:
                with anyio.CancelScope(shield=True):
                    await workspace.without_blocking(partial(remove, workspace.path.parent))

    def never_started(self, cause: str, kind: str = "runner") -> Result:
        """The result of a trial whose agent could not be started."""
        with self._open_trace() as file:
            Trace(file).write({"type": "stderr", "text": cause})
        return self._result(Outcome(fault(kind, cause)))

    def interrupted(self) -> Result:
        """The result of a trial that was cancelled, with what it had spent."""
        if self._unjudged:
            return self._waiting(self._unjudged, "The run was stopped while the judge was being asked.")
        self._killed = self._began
        result = self._result(Outcome(Fault("runner", "The run was stopped during this trial.")))
        return result if self._began else structs.replace(result, cost=0.0, paid=0.0)

    def abandoned(self) -> Result:
        """The result of a trial whose runner was killed, with what its trace says that it had spent."""
        self._began = True
        self._unjudged = self._judge_files.read_unjudged()
        if self._unjudged and self._spec.judge:
            self._judge_files.add(lost_answer(self._spec.judge))
        for _, event, _ in read_events(self._trace, self._spec.arm, self._spec.agent_version):
            self._tally.add(event)
        for call in calls_in(read_records(self._trace)):
            self._tally.calls.add(call)
        return self.interrupted()

    def _waiting(self, unjudged: Unjudged, detail: str) -> Result:
        return structs.replace(unjudged.result, detail=detail, judge=self._judge_files.spend())

    def _open_trace(self) -> BinaryIO:
        try:
            return self._trace.open("wb")
        except FileNotFoundError:
            self._trace.parent.mkdir(parents=True, exist_ok=True)
            return self._trace.open("wb")

    async def _play_rounds(
        self, site: Site, workspace: Workspace, trace: Trace, reference: ReferenceCheck | None
    ) -> Outcome:
        spec, changes = self._spec, self._files.folder / self._files.changes
        await workspace.without_blocking(workspace.create)
        session = self._open_session(site, workspace, trace)
        saved = SavedTrace(self._trace, spec.arm, spec.agent_version)
        grader = RoundGrader(
            spec, workspace, trace, saved, self._mask, reference.reference_cannot_run if reference else None
        )

        async def save(folder: Path, outcome: Outcome) -> None:
            if outcome.left:
                with anyio.CancelScope(shield=True):  # it is paid for
                    await workspace.without_blocking(partial(save_end_state, folder, outcome.left))

        *earlier, prompt = spec.task.prompts
        for turn, earlier_prompt in enumerate(earlier, 1):
            outcome = await self._play_round(earlier_prompt, turn, session, grader, may_recover=False)
            await save(changes if outcome.failure else turn_folder(changes, turn), outcome)
            if outcome.failure:
                return outcome
        recoveries = 0 if spec.task.stop_after else spec.settings.oracle_recoveries
        for used in range(recoveries + 1):
            outcome = await self._play_round(prompt, len(earlier) + 1, session, grader, may_recover=used < recoveries)
            if not (used < recoveries and outcome.may_be_mended(spec.declared_without) and outcome.grade):
                break
            if not used:
                await save(first_round_folder(changes), outcome)
            prompt = recovery_prompt(outcome.failure, outcome.grade)
        await save(changes, outcome)
        return outcome

    def _open_session(self, site: Site, workspace: Workspace, trace: Trace) -> Session:
        requests = self._files.folder / requests_file(self._files.trace)
        self._meter = Meter(self._spec, trace, requests, self._mask, self._responses)
        session = self._session = Session(self._spec, site, workspace, trace, self._mask, self._tally, self._meter)
        session.listeners.append(self._private_paths.observe)
        self.player = session.player
        if self._spec.task.stop_after:
            self._early_end = EarlyEnd(self._spec.task, self._spec.arm)
            session.listeners.append(self._early_end.observe)
        if self._spec.task.drift:
            self._drift_injector = DriftInjector(self._spec.task.drift, workspace.start, workspace.path)
            # The scripted model holds the agent still while the change lands. A stream can only be followed.
            (self.player or session).listeners.append(self._drift_injector.observe)
            session.exit_listeners.append(self._drift_injector.agent_exited)
        return session

    async def _play_round(
        self, prompt: str, turn: int, session: Session, grader: RoundGrader, *, may_recover: bool
    ) -> Outcome:
        player, injector, early = self.player, self._drift_injector, self._early_end
        async with early.watching(turn) if early else nullcontext():
            output, ending = await session.run_round(prompt, turn, lambda: bool(early and early.is_due))
        settled, unfinished = bool(early and early.is_due), ending.code is None and not output.tally.finished
        self._killed |= ending.timed_out or unfinished
        self._met_read_only |= output.met_read_only
        script_fault = player.fault if player else None
        cause = blame(output, ending, self._spec.arm, session.timeout, script_fault, settled=settled)
        if turn < len(self._spec.task.prompts) and not cause:
            outcome = await grader.end_turn(turn)
        else:
            message, drifted = await self._message(output), bool(injector and injector.landed)
            outcome = await grader.outcome(cause, message, drifted=drifted, may_recover=may_recover)
        if ending.timed_out and not settled and rules_for(outcome.failure).wrong_work:
            # It had answered, so right files count. Wrong ones might yet have been put right.
            cause = out_of_time(output, ending, session.timeout)
            outcome = replace(outcome, cause=cause) if cause.kind == "timeout" else Outcome(cause)
        if injector and not any(each.failure for each in self._rounds) and outcome.grade and not cause:
            self._staleness = staleness_of(outcome.grade, recovered=injector.recovered)
        cut_short = settled and bool(unfinished or ending.code or output.tally.problem)
        self._rounds.append(structs.replace(_round(outcome, output, ending), turn=turn, cut_short=cut_short))
        if outcome.awaits_judge and self._judge:  # a rehearsal has none
            if_wrong = out_of_time(output, ending, session.timeout) if ending.timed_out and not settled else None
            outcome = await self._judged(outcome, if_wrong)
            self._rounds[-1] = structs.replace(self._rounds[-1], **outcome.round_fields())
        return outcome

    async def _judged(self, outcome: Outcome, if_wrong: Fault | None) -> Outcome:
        """Put the round's open questions to the judge. All is saved first, so that no stop can lose the paid work."""
        assert self._judge and outcome.grade and outcome.left
        changes, files = self._files.folder / self._files.changes, self._judge_files
        findings = {name: self._masked(found) for name, found in outcome.grade.findings.items()}
        graded = structs.replace(outcome.grade, findings=findings, expectations=[])
        task = with_only_expectations(self._spec.task)
        with anyio.CancelScope(shield=True):
            await to_thread.run_sync(save_end_state, changes, outcome.left)
        self._unjudged = unjudged = Unjudged(result=self._result(outcome), task=task, final=graded, if_wrong=if_wrong)
        files.write_unjudged(unjudged)
        judged = outcome_of(await put_to_judge(unjudged, self._judge, files))
        if not judged.awaits_judge:
            self._unjudged = None
            files.write_unjudged(None)
        remove_end_state(changes)  # it is saved as any round's is, which may be under another name
        return replace(outcome, cause=judged.cause, grade=judged.grade)

    def _masked(self, found: Finding) -> Finding:
        mask = self._mask.text
        return found._replace(fault=found.fault and mask(found.fault), proof=mask(found.proof), output=None)

    async def _message(self, output: AgentOutput) -> str:
        """The answer to grade, as it was before masking."""
        spec, said = self._spec, output.tally.message
        # A script cannot read an answer off its tools' output, so for a question that output is what is graded.
        if self.player and spec.task.calls is not None and not spec.to_replay:
            return "\n".join(self.player.returned)
        if not ((spec.task.answer or spec.task.check) and MASK in said):
            return said
        events = events_of(self._mask.unmasked(read_records(self._trace)), spec.arm, spec.agent_version)
        texts = await to_thread.run_sync(lambda: [each.text for _, each, _ in events if isinstance(each, ModelCall)])
        return texts[-1] if texts else said

    def _result(self, outcome: Outcome) -> Result:
        spec, graded = self._spec, outcome.result_fields(self._rounds)
        graded["detail"] = self._mask.text(graded["detail"])
        graded["expectations"] = [
            structs.replace(each, detail=self._mask.text(each.detail)) for each in graded["expectations"]
        ]
        return Result(
            arm=spec.arm.name,
            arm_version=spec.arm.version,
            task=spec.task.id,
            family=spec.task.family,
            attempt=spec.attempt,
            metrics=outcome.metrics,
            stops_early=spec.task.stop_after is not None,
            rounds=len(self._rounds),
            started_at=self._started_at,
            seconds=round(math.fsum(each.seconds for each in self._rounds), 3),
            returned_bytes=sum(len(text.encode()) for text in self.player.returned) if self.player else None,
            judge=self._judge_files.spend() if spec.judge else None,
            killed=self._killed,
            drift_landed=self._drift_injector.landed if self._drift_injector else None,
            staleness=self._staleness,
            replay=self._replayed(outcome),
            peeked=self._private_paths.found,
            met_read_only=self._met_read_only and spec.sandbox.isolates,
            direct=self._why_direct(outcome),
            requests_digest=self._meter.requests_digest if self._meter and self._tally.is_metered else None,
            token_parts=self._token_parts(),
            trace=self._files.trace,
            changes=self._files.changes if outcome.left else None,
            **self._tally.result_fields(),
            **graded,
        )

    def _token_parts(self) -> TokenParts | None:
        tally = self._tally
        if not (self._meter and tally.is_metered and tally.tokens.total):
            return None
        return self._meter.token_split.parts(tally.tool_calls, self._mask.text)

    def _why_direct(self, outcome: Outcome) -> str | None:
        if self.player or self._tally.is_metered or not self._session:
            return None
        has_worked = self._tally.model_calls or self._tally.tool_calls or not outcome.failure
        return self._session.why_direct or (BYPASSED if has_worked else None)

    def _replayed(self, outcome: Outcome) -> Replayed | None:
        spec = self._spec
        if not spec.to_replay or not rules_for(outcome.failure).scored:
            return None
        now = read_recorded_trial(self._trace, spec.arm, spec.agent_version, passed=outcome.failure is None)
        return compare_with(spec.to_replay, now, agent_of(spec.arm).comparable_output)


@contextmanager
def throwaway_files(scratch: Path) -> Iterator[TrialFiles]:
    """Files for a trial that is no part of a run, such as a rehearsal or a question to the judge."""
    folder = Path(tempfile.mkdtemp(prefix="", dir=scratch))
    try:
        yield TrialFiles(folder, "trace.jsonl", "changes")
    finally:
        remove(folder)


def _round(outcome: Outcome, output: AgentOutput, ending: Exit) -> Round:
    tally = output.tally
    return Round(
        **outcome.round_fields(),
        seconds=round(max(0.0, ending.seconds - output.waits.seconds), 3),
        exit_code=ending.code,
        model_calls=tally.answers,
        tool_calls=tally.tool_calls.total(),
        tool_errors=tally.tool_errors.total(),
        tokens=tally.tokens,
        cost=tally.cost,
    )
