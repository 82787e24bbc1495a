"""What a summary says of coupled arms. Sentences are Markdown."""

from collections.abc import Iterator

from armrunner.analysis.comparisons import Comparison
from armrunner.analysis.coupling import forks_at_once
from armrunner.analysis.summary import Summary
from armrunner.report.fork_causes import about_the_causes
from armrunner.report.formatting import code, plural, prose, spending
from armrunner.store.record import RunRecord

_MOST_CAUSES = 3


def about_coupling(summary: Summary, record: RunRecord) -> list[str]:
    """How many blocks of each comparison forked, and what sharing saved."""
    sentences = [sentence for each in summary.comparisons for sentence in _about_the_forks(each, record)]
    if sharing := summary.sharing:
        money = "" if sharing.saved.known is None else f" and {spending(sharing.saved)}"
        sentences.append(
            f"Sharing {plural(sharing.calls, 'response')} saved {plural(sharing.tokens, 'token')}{money}. "
            "A response is billed to whichever arm asked first, so compare the arms by their tokens and cost, "
            "which are what each would have taken alone, and not by their money spent."
        )
    return sentences


def first_causes(causes: list[str]) -> str:
    more = len(causes) - _MOST_CAUSES
    return ", ".join(causes[:_MOST_CAUSES]) + (f", and {more} more" if more > 0 else "")


def _about_the_forks(comparison: Comparison, record: RunRecord) -> Iterator[str]:
    if not (forks := comparison.forks):
        return
    arm, baseline = code(comparison.arm), code(comparison.baseline)
    yield f"{arm} and {baseline} forked in {forks.forked:,} of {plural(forks.blocks, 'coupled block')}."
    if forks.forked == forks.blocks and (causes := forks_at_once(record, comparison.arm, comparison.baseline)):
        yield f"Coupling could not help, as the first requests differ: {arm} {prose(first_causes(causes))}."
    yield from about_the_causes(comparison, forks.causes)
    if forks.graded_apart:
        yield (
            f"In {plural(forks.graded_apart, 'block')} with no fork they were graded differently, as a hook or a "
            "flaky check can cause. That counts like any other difference."
        )
