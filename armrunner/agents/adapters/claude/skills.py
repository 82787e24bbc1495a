"""How Claude Code offers skills to a model."""

import html
import re
from collections.abc import Iterator

from armrunner.scripted.skills import ListedSkill, SkillRoute, SkillTool

_LIST = re.compile(r"skills are available for use with the Skill tool:\n\n(.*?)(?:\n\n|\n</|\Z)", re.DOTALL)
# A long list loses its descriptions. A plugin's skill goes by its folder, with its own name in brackets.
_ENTRY = re.compile(r"^- (\S+?)(?: \(\S+\))?(?:: (.*(?:\n(?!- ).*)*))?$", re.MULTILINE)


def _listed(request: str) -> Iterator[ListedSkill]:
    for listing in _LIST.findall(request):
        for name, description in _ENTRY.findall(listing):
            yield ListedSkill(name, html.unescape(description))


SKILL_ROUTE = SkillRoute(_listed, SkillTool("Skill", "skill", body_follows=True))
