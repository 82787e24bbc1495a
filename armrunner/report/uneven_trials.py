"""Which trials the figures rest on, where they are not all the same. Sentences are Markdown."""

import math
from collections.abc import Iterator

from armrunner.analysis.summary import Summary
from armrunner.report.across_models import for_each_model
from armrunner.report.formatting import code, listed, percent, plural

_MEANS_SHOWN = ("tool-calls", "tokens")


def uneven_trials(summary: Summary) -> list[str]:
    return [
        *for_each_model(summary, _left_out),
        *_headlines_apart(summary),
        *_uneven_weights(summary),
        *_unreported(summary),
    ]


def _left_out(summary: Summary) -> Iterator[str]:
    if not (paired := summary.paired):
        return
    if paired.left_out_subjects:
        about = f"the expectations about {listed(paired.left_out_subjects)}, which some arm is declared without"
        if paired.blocks:
            yield (
                f"Every arm is shown without {about}, over the {plural(paired.blocks, 'block')} that all can be "
                "compared in, here and by family, round and tool."
            )
        else:
            yield (
                f"**No block is left for every arm** without {about}. Each arm is shown on what it can be compared "
                f"with {code(summary.baseline)} on, so the rows may rest on other trials."
            )
        return
    if not paired.blocks:
        yield "**No block was scored for every arm**, so each arm's figures rest on other trials and do not compare."
        return
    rest = "; ".join(
        f"{plural(whole.scored - part.scored, 'scored trial')} of {code(whole.name)}, "
        f"of which {whole.passed - part.passed:,} passed"
        for whole, part in zip(summary.arms, paired.arms, strict=True)
        if whole.scored > part.scored
    )
    yield (
        f"The arms are shown over the {plural(paired.blocks, 'block')} in which every arm was scored, here and by "
        f"family, round and tool. That leaves out {rest}."
    )


def _headlines_apart(summary: Summary) -> Iterator[str]:
    shown = {arm.name: arm for arm in summary.shown_arms}
    for each in summary.comparisons:
        if not (basis := each.basis):
            continue
        ours, theirs = shown[each.arm], shown[each.baseline]
        if all(
            arm.scored == basis.blocks and arm.rate and math.isclose(arm.rate.value, rate)
            for arm, rate in ((ours, basis.arm_rate), (theirs, basis.baseline_rate))
        ):
            continue
        which = "that the early stop looked at" if basis.first_attempts else "in which both were scored"
        which += ", with every expectation that both can meet" if summary.left_out_expectations else ""
        yield (
            f"The difference between {code(each.arm)} and {code(each.baseline)} rests on the "
            f"{plural(basis.blocks, 'block')} {which}, where they pass {percent(basis.arm_rate)} and "
            f"{percent(basis.baseline_rate)}."
        )


def _uneven_weights(summary: Summary) -> Iterator[str]:
    rated = [(arm, arm.rate.value) for arm in summary.shown_arms if arm.rate]
    if uneven := [arm.name for arm, rate in rated if percent(rate) != percent(arm.passed / arm.scored)]:
        yield (
            "A pass rate weighs every task the same, however many of its attempts were scored, so for "
            f"{listed(uneven)} it differs from the share of trials passed."
        )


def _unreported(summary: Summary) -> Iterator[str]:
    for arm in summary.shown_arms:
        for measure in _MEANS_SHOWN:
            if 0 < (missing := arm.unreported.get(measure, 0)) < arm.scored - arm.stop_after:
                yield f"The mean {measure} of {code(arm.name)} leaves out {plural(missing, 'trial')} with no figure."
