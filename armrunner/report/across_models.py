"""What is said of a run of several models. Sentences are Markdown."""

from collections.abc import Callable, Iterable

from armrunner.analysis.comparisons import Comparison
from armrunner.analysis.summary import Summary
from armrunner.report.formatting import code, listed, prose
from armrunner.settings.models import name_without

_FINDINGS = ("better", "worse", "inconclusive", "not measured")


def for_each_model(summary: Summary, sentences: Callable[[Summary], Iterable[str]]) -> list[str]:
    """The sentences about each model's arms, which name the model if there are several."""
    return [
        f"On {code(part.arms[0].model)}: {sentence}" if summary.models else sentence
        for part in summary.by_model()
        for sentence in sentences(part)
    ]


def across_models(summary: Summary) -> list[str]:
    """A paragraph for each candidate. None with one model, or where there is no verdict."""
    by_candidate: dict[str, dict[str, Comparison]] = {}
    for part in summary.models or []:
        for each in summary.comparisons:
            if each.candidate and each.verdict and each.arm in part.arms:
                by_candidate.setdefault(name_without(part.model, each.arm), {})[part.model] = each
    return [_paragraph(code(arm), by_model, summary) for arm, by_model in by_candidate.items()]


def _paragraph(arm: str, by_model: dict[str, Comparison], summary: Summary) -> str:
    first, baseline = next(iter(by_model.values())), code(summary.baseline)
    found = {
        finding: models
        for finding in _FINDINGS
        if (models := [model for model, each in by_model.items() if _finding(each) == finding])
    }
    every = "both models" if len(by_model) == 2 else f"all {len(by_model)} models"
    limits = (", on these tasks only" if first.scope == "these" else "") + ("" if summary.complete else ", so far")
    # A loss in pass rate outweighs the metric, so only "better" is sure to be about it.
    metric = "" if first.metric == "pass" else f" in {prose(first.metric)}"
    words = {finding: finding + metric * (finding == "better") for finding in found}
    if set(found) in ({"better"}, {"worse"}):
        return f"**{arm} is {words[next(iter(found))]} than {baseline} on {every}{limits}.**"
    each_finding = "; ".join(f"{words[finding]} on {listed(models)}" for finding, models in found.items())
    lead = f"**No verdict{metric} on {arm} against {baseline} holds on {every}{limits}**: it is {each_finding}."
    if "inconclusive" in found and len(found.keys() & {"better", "worse"}) == 1:
        return f"{lead} A verdict on one model and none on another does not show that the models differ."
    return lead


def _finding(comparison: Comparison) -> str | None:
    unmeasured = comparison.nothing_measured or comparison.difference is None
    return "not measured" if unmeasured else comparison.overall_verdict
