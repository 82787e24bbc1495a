"""Telling an agent's own skills from the arms' skills of the same names.

A plugin's `kit:simplify` is known as `simplify`. A load of Claude Code's own `simplify` must not count as one of it,
neither in that arm nor in an arm without the plugin.
"""

from msgspec.structs import replace

from armrunner.agents.registry import agent_of
from armrunner.arms.arm import Arm
from armrunner.arms.skills import skills_of
from armrunner.planning.preflight import Preflight


def with_namesakes(arms: list[Arm], preflight: Preflight) -> list[Arm]:
    listings = {arm.name: _Listing(arm, preflight) for arm in preflight.arms}
    taken = {skill.name for arm in arms for skill in arm.skills}.union(*(each.added for each in listings.values()))
    return [
        replace(arm, namesakes=sorted(listings[arm.name].builtin & taken)) if arm.name in listings else arm
        for arm in arms
    ]


class _Listing:
    """The skills that one arm's model is told of."""

    def __init__(self, arm: Arm, preflight: Preflight) -> None:
        route = agent_of(arm).skill_route
        listed = {skill.name for skill in route.listed(preflight.request(arm))}
        bare = {skill.name for skill in route.listed(preflight.bare_request(arm))}
        self.added = {arm.skill_called(name) for name in listed - bare}
        # A skill of the arm's that has no entry of its own has taken the place of the agent's.
        replacing = {skill.name for skill in skills_of(arm) if not skill.may_go_unlisted} - self.added
        self.builtin = (listed & bare) - replacing
