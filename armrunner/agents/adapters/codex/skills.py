"""How Codex offers skills to a model."""

import re
from collections.abc import Iterator

from armrunner.scripted.skills import ListedSkill, SkillRoute

_LIST = re.compile(r"<skills_instructions>.*?</skills_instructions>", re.DOTALL)
_ROOT = re.compile(r"^- `(r\d+)` = `(.*)`$", re.MULTILINE)
_ENTRY = re.compile(r"^- (.+?): (.*?) ?\(file: (.*)\)$", re.MULTILINE)


def _listed(request: str) -> Iterator[ListedSkill]:
    for listing in _LIST.findall(request):
        roots = dict(_ROOT.findall(listing))
        for name, description, file in _ENTRY.findall(listing):
            root, _, rest = file.partition("/")
            yield ListedSkill(name, description, f"{roots.get(root, root)}/{rest}")


SKILL_ROUTE = SkillRoute(_listed)
