"""What each arm gives the model, and how that differs from the baseline's."""

import difflib
import json
from collections.abc import Iterator
from typing import NamedTuple

from armrunner.gateway.messages import Request, estimate_tokens
from armrunner.store.record import Loadout

Differences = dict[str, list[str]]
"""Each part that differs, with the lines of a diff where both arms have that part."""
_BODY = "the body of "


class ModelInput(NamedTuple):
    request: Request
    """The first request that the agent sends."""
    skill_bodies: dict[str, str]


def loadout_of(request: Request, own_tools: list[str], differences: Differences) -> Loadout:
    return Loadout(
        tools=[tool.name for tool in request.tools],
        own_tools=own_tools,
        fixed_tokens=estimate_tokens(request.size),
        tool_tokens=estimate_tokens(sum(len(text.encode()) for text in _tool_definitions(request))),
        differences=list(differences),
    )


def differences_from(baseline: ModelInput, given: ModelInput) -> Differences:
    theirs, ours = _parts(baseline), _parts(given)
    had, has = ({tool.name for tool in each.request.tools} for each in (baseline, given))
    found: Differences = {f"adds {name}": [] for name in sorted(has - had)}
    found |= {f"lacks {name}": [] for name in sorted(had - has)}
    for part in (part for part in ours if part in theirs and ours[part] != theirs[part]):
        diff = difflib.unified_diff(theirs[part].splitlines(), ours[part].splitlines(), n=1, lineterm="")
        found[f"changes {part}"] = list(diff)[2:]
    return found


def in_the_first_request(differences: list[str]) -> list[str]:
    """Without the skills' bodies, which reach the model only once it loads them."""
    return [each for each in differences if not each.startswith(f"changes {_BODY}")]


def text_of(request: Request) -> str:
    """All that a model reads in a request."""
    return "\n".join([request.system, request.user, *_tool_definitions(request)])


def _parts(given: ModelInput) -> dict[str, str]:
    request = given.request
    parts = {f"{_BODY}{path}": body for path, body in given.skill_bodies.items()}
    for tool in request.tools:
        parts[f"the description of {tool.name}"] = tool.description
        parts[f"the schema of {tool.name}"] = json.dumps(tool.schema, indent=1, sort_keys=True, ensure_ascii=False)
    return parts | {"the system prompt": request.system, "the text around the prompt": request.user}


def _tool_definitions(request: Request) -> Iterator[str]:
    for tool in request.tools:
        yield tool.name + tool.description + json.dumps(tool.schema, separators=(",", ":"), ensure_ascii=False)
