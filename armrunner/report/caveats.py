"""What a reader must know before acting on a summary. Sentences are Markdown."""

from collections.abc import Iterator

from armrunner.analysis.arms import ArmSummary
from armrunner.analysis.metrics import SPENDING
from armrunner.analysis.summary import Summary
from armrunner.report.across_models import for_each_model
from armrunner.report.formatting import code, dollars, listed, plural, prose, with_code_spans
from armrunner.report.left_out import ended_early, left_out_by_design
from armrunner.store.record import RunRecord
from armrunner.store.result import BYPASSED
from armrunner.store.trial_limits import TrialLimits


class Aside(str):
    """A caveat that does not change how the verdict is to be read, so that a short answer may leave it out."""


def caveats(summary: Summary, record: RunRecord) -> list[str]:
    notes = [
        *([Aside(with_code_spans(record.no_sandbox))] if record.no_sandbox else []),
        *map(with_code_spans, record.notes),
        *(Aside(with_code_spans(suite.note)) for suite in record.suites if suite.note),
    ]
    return [
        *_about_the_ending(summary, record),
        *_about_the_method(summary, record),
        *left_out_by_design(summary, record),
        *map(Aside, ended_early(record)),
        *_about_the_conditions(summary, record),
        *_about_the_arms(summary, record),
        *_about_the_gateway(summary),
        *notes,
    ]


def identical_arms(groups: list[list[str]]) -> list[str]:
    return [f"{listed(names)} are identical arms, so any difference between them is noise." for names in groups]


def resume_command(summary: Summary) -> str:
    ran_out = summary.stop and summary.stop.needs_more_money
    return f"armrunner --resume {summary.run}{' --budget USD' if ran_out else ''}"


def how_to_continue(summary: Summary) -> str:
    return f" Continue it with {code(resume_command(summary))}."


def _about_the_ending(summary: Summary, record: RunRecord) -> Iterator[str]:
    if summary.shard:
        trials = sum(arm.scored + arm.errors + arm.pending for arm in summary.arms)
        yield (
            f"**This is shard {summary.shard} of a run**, with {trials:,} of its "
            f"{plural(summary.tasks * summary.repeat * len(summary.arms), 'trial')}. The verdict and the gates come "
            "from `armrunner merge`, once every shard has ended."
        )
    if summary.saving:
        money = "" if summary.saving.dollars is None else f" and about {dollars(summary.saving.dollars)}"
        saved = f"which saved {plural(summary.saving.trials, 'trial')}{money}"
        if any(each.candidate and not each.stopped_at for each in summary.comparisons):
            yield (
                f"The run stopped early, once the gap was within the `may-drop` limit, {saved}. A smaller gap may "
                "remain; the interval allows for the stop."
            )
        else:
            yield (
                f"The run stopped early, once the verdict was safe, {saved}. An estimate taken at an early stop runs "
                "high; the interval allows for that."
            )
    if not summary.complete:
        yield from _about_what_remains(summary, record)
    elif summary.stop and summary.stop.reason == "errors":
        yield with_code_spans(summary.stop.detail)
    if summary.retried:
        yield Aside(
            f"Tries that were run again after an error or an interruption: {summary.retried}. "
            "They count toward the money spent and nothing else."
        )


def _about_what_remains(summary: Summary, record: RunRecord) -> Iterator[str]:
    reason, errors = summary.stop and summary.stop.reason, plural(len(summary.errors), "error")
    errors += ", counting the trials that were cut off" if reason == "interrupted" and summary.errors else ""
    cause = f" {with_code_spans(summary.stop.detail)}" if summary.stop else ""
    yield (
        f"**This run is incomplete**: {plural(summary.pending, 'trial')} not run, {errors}."
        f"{cause}{how_to_continue(summary)}"
    )
    if sum(error.failure == "grader" for error in summary.errors) > (summary.judge.waiting if summary.judge else 0):
        regrade = code(f"armrunner regrade {summary.run}")
        yield f"For `grader` errors, mend the task and use {regrade} first, which runs no agent."
    if not (summary.pending and any(comparison.verdict for comparison in summary.comparisons)):
        return
    if summary.stop and summary.stop.needs_more_money and not record.settings.early_stop:
        yield (
            "The verdict is provisional, and raising the budget after you have seen it will void its p-value. "
            "A run with `--early-stop` can be given more money safely."
        )
    else:
        yield "The verdict is provisional. Do not decide by it whether to go on: `--early-stop` does that safely."


def _about_the_method(summary: Summary, record: RunRecord) -> Iterator[str]:
    if summary.scripted:
        yield (
            f"A {'recording' if summary.replays else 'script'} made the decisions, so this run measures tools and not "
            "a model, and gives no statistical verdict. Tool calls are a floor on a model's turns, "
            "and tokens are estimates: bytes / 4."
        )
    elif record.extended and not summary.diagnostic:
        yield (
            "This run got more tasks or money, had fails rerun, or was asked a new question, after its results could "
            "be seen. **That voids the p-value**: confirm the verdict with a new run."
        )
    if any(comparison.verdict for comparison in summary.comparisons):
        yield from for_each_model(summary, _about_the_tasks)
        if summary.models:
            yield Aside(
                "Arms are compared only within a model. The p-values allow for the comparisons on every model, "
                "and the intervals do not."
            )
    if summary.peeked:
        trials = listed(f"{trial.arm} {trial.task}#{trial.attempt}" for trial in summary.peeked)
        yield f"**Tool calls named the checkout or the tasks' files** in {trials}. Read those traces."
    for comparison in summary.comparisons:
        if comparison.left_out:
            yield (str if comparison.candidate else Aside)(
                f"Errors left {plural(comparison.left_out, 'block')} out of the comparison of {code(comparison.arm)}."
            )


def _about_the_tasks(summary: Summary) -> Iterator[str]:
    passed, scored = (sum(getattr(arm, count) for arm in summary.arms) for count in ("passed", "scored"))
    if any(each.basis and each.left_out_subjects and not each.nothing_passed for each in summary.comparisons):
        return  # the arms' own tallies count what is left out
    if scored and not passed and summary.partial_scores:
        if summary.comparisons[0].metric != "score":
            yield "**No arm passed any trial**, but some met part of a task, which `--metric score` compares."
    elif scored and not passed:
        yield "**No arm passed any trial**, so no change could show, and an arm that spent less only failed sooner."
    elif summary.complete and scored and passed == scored and summary.comparisons[0].metric == "pass":
        yield "Every trial passed, so pass rates cannot tell the arms apart. Choose harder tasks, or `--metric cost`."


def _about_the_conditions(summary: Summary, record: RunRecord) -> Iterator[str]:
    now, doubts = TrialLimits.of(record.settings), summary.doubts
    for kept in record.kept_limits:
        was, others = (prose(limits.as_flags(kept.limits.differing_from(now))) for limits in (kept.limits, now))
        begun = plural(len(kept.blocks), "block")
        yield Aside(f"A resume set {others}. In {begun} that had begun, every arm keeps {was}.")
    if doubts.uneven_blocks:
        yield (
            f"In {plural(doubts.uneven_blocks, 'block')}, a resume changed the limits, the sandbox, the concurrency "
            "or the cluster between one arm's trial and another's."
        )
    if doubts.fresh_passes:
        yield (
            f"An error cut off the recovery of {plural(doubts.fresh_passes, 'trial')} that then passed from a fresh "
            "start. The failed first round stands, but the final pass rate may run high."
        )
    if doubts.earlier_grades:
        yield f"{plural(doubts.earlier_grades, 'trial')} could not be regraded, so two versions of a task are mixed."
    if doubts.second_chances:
        yield (
            f"{plural(doubts.second_chances, 'trial')} passed on being run again, after work that could not be graded. "
            "If a wrong answer broke the grader, the pass rate runs high."
        )
    if doubts.decisive:
        yield "**The verdict rests on those trials.** That voids the p-value: confirm the verdict with a new run."


def _about_the_arms(summary: Summary, record: RunRecord) -> Iterator[str]:
    yield from identical_arms(summary.identical_arms)
    for what in ("agent",) if summary.models else ("agent", "model"):
        if len({getattr(arm, what) for arm in summary.arms}) > 1:
            uses = "; ".join(f"{code(arm.name)} uses {code(getattr(arm, what))}" for arm in summary.arms)
            yield f"The arms differ in {what}: {uses}."
    others = {arm.name for arm in summary.other_arms}
    for arm in summary.arms:
        yield from map(Aside if arm.name in others else str, _about_one_arm(arm, summary, record))
    if not summary.scripted and (unverified := [arm for arm in summary.arms if arm.unverified]):
        yield Aside(
            f"The model is unverified in {plural(sum(arm.unverified for arm in unverified), 'trial')} of "
            f"{listed(arm.name for arm in unverified)}: the agent did not say which model answered."
        )


def _about_one_arm(arm: ArmSummary, summary: Summary, record: RunRecord) -> Iterator[str]:
    needs_tools = not (record.declared_without.get(arm.name) or all(task.needs_no_tool for task in record.tasks))
    # Where another arm got a call out of the same model, the server is not at fault.
    can_call = summary.scripted or any(each.tool_calls for each in summary.arms if each.model == arm.model)
    if arm.loadout and needs_tools and arm.scored > arm.passed and not can_call:
        yield (
            f"**{code(arm.name)} never called any tool.** A local server may lack a chat template with tools: "
            "look in a trace for calls that the model wrote as text."
        )
    elif arm.used_own_tools == 0:
        advice = "Take the built-in tools away, as the arm `tool-only` does, or make the descriptions clearer."
        if summary.scripted:
            advice = "Have its script call them; for questions, give the calls under `[arm.calls]`."
        yield f"**{code(arm.name)} never called its own tools**, so its results say nothing of them. {advice}"
    if arm.failed_part:
        yield (
            f"**A part of {code(arm.name)} broke** in {plural(arm.failed_parts, 'trial')}, which went on without "
            f"it and are scored: {code(arm.failed_part)}"
        )
    if arm.met_read_only:
        yield (
            f"**{code(arm.name)} met a read-only file system** in {plural(arm.met_read_only, 'failed trial')}. "
            "The sandbox lets it write only to the workspace, HOME and TMPDIR; `--sandbox off` lifts that."
        )
    if arm.killed and not summary.scripted:
        yield (
            f"{code(arm.name)} was cut off in {plural(arm.killed, 'trial')}, so its tokens and cost may be too "
            "low: a request under way is never reported."
        )
    if arm.reused:
        yield (
            f"{code(arm.name)} has {plural(arm.reused, 'trial')} reused from an earlier run. Those were not "
            "interleaved with the other arms', so a change at the provider since then would look like a difference."
        )


def _about_the_gateway(summary: Summary) -> Iterator[str]:
    for reason in dict.fromkeys(reason for arm in summary.arms for reason in arm.direct):
        arms = [arm for arm in summary.arms if reason in arm.direct]
        trials = f"{plural(sum(arm.direct[reason] for arm in arms), 'trial')} of {listed(arm.name for arm in arms)}"
        what = f"**{trials} bypassed the gateway**" if reason == BYPASSED else f"{trials} did not pass the gateway"
        bears = reason == BYPASSED or any(each.metric in SPENDING for each in summary.comparisons)
        yield (str if bears else Aside)(
            f"{what}, as {with_code_spans(reason)}. Tokens, cost and model are the agent's own account, so what its "
            "child agents and errands spent is unknown unless it reports that."
        )
    for arm in summary.arms:
        if arm.child_calls or arm.side_models:
            calls = f"{plural(arm.child_calls, 'call')} of child agents" if arm.child_calls else "errands"
            models = f", and calls to {listed(arm.side_models)}" if arm.side_models else ""
            yield Aside(f"The tokens and cost of {code(arm.name)} include {calls}{models}.")
