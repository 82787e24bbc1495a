"""How often each skill fired where it should, and where it should not."""

from msgspec import UNSET, Struct, UnsetType

from armrunner.analysis.expectations import Graded


class Firing(Struct, frozen=True):
    fired: int = 0
    trials: int = 0

    def __add__(self, other: "Firing") -> "Firing":
        return Firing(self.fired + other.fired, self.trials + other.trials)


class TriggerRates(Struct, frozen=True):
    wanted: Firing
    unwanted: Firing


class Flip(Struct, frozen=True):
    """A prompt on which the skill fired more often for one arm than for another."""

    task: str
    prompt: str
    expectation: str
    wanted: bool
    arms: dict[str, Firing]


class Triggers(Struct, frozen=True):
    """One skill, over the blocks in which every arm that has it was graded. A trial counts once an expectation."""

    subject: str
    arms: dict[str, TriggerRates]
    """The arms that are not declared without it."""
    uncounted: int
    """The further grades, from blocks in which another such arm has none."""
    flips: list[Flip]
    model: str | UnsetType = UNSET
    """In a run of several models, the one whose arms these are."""


def triggers_of(graded: list[Graded], arms: list[str], model: str | UnsetType = UNSET) -> list[Triggers]:
    by_skill: dict[str, list[Graded]] = {}
    for each in graded:
        if each.first.kind == "skill" and each.first.wanted is not None and len(each.lacking) < len(arms):
            by_skill.setdefault(each.first.subject or each.first.name, []).append(each)
    return [_triggers(subject, expectations, arms, model) for subject, expectations in by_skill.items()]


def _triggers(subject: str, expectations: list[Graded], all_arms: list[str], model: str | UnsetType) -> Triggers:
    arms = [arm for arm in all_arms if arm not in expectations[0].lacking]
    totals = {(arm, wanted): Firing() for arm in arms for wanted in (True, False)}
    flips, uncounted = [], 0
    for each in expectations:
        wanted, grades = bool(each.first.wanted), {arm: each.by_arm.get(arm, {}) for arm in arms}
        common = set.intersection(*(set(by_attempt) for by_attempt in grades.values()))
        uncounted += sum(len(by_attempt) - len(common) for by_attempt in grades.values())
        firings = {arm: Firing(sum(bool(grades[arm][n].count) for n in common), len(common)) for arm in arms}
        for arm, firing in firings.items():
            totals[arm, wanted] += firing
        if len(set(firings.values())) > 1:
            flips.append(Flip(each.task.id, each.task.prompt or "", each.first.name, wanted, firings))
    rates = {arm: TriggerRates(totals[arm, True], totals[arm, False]) for arm in arms}
    return Triggers(subject, rates, uncounted, flips, model)
