"""Turning Codex's built-in tools off. It has no list for that, but a switch for each group of them."""

from typing import Any

from armrunner.agents.adapters.codex import catalog
from armrunner.agents.mcp_servers import RESOURCE_TOOLS, server_names
from armrunner.agents.unsupported import refuse_unknown_builtins
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.events import Record
from armrunner.events.fields import items

PATCH = "apply_patch"
SHELL = ("exec_command", "write_stdin")
_SUB_AGENTS = (
    *("spawn_agent", "wait_agent", "close_agent", "resume_agent", "send_input"),
    *("followup_task", "interrupt_agent", "list_agents", "send_message"),
)
# A group's first tool stands for it in an arm's lists.
_CONFIG_SWITCHES = {
    SHELL: ("features.shell_tool", False),
    _SUB_AGENTS: ("agents.enabled", False),
    ("create_goal", "get_goal", "update_goal"): ("features.goals", False),
    ("list_agent_models",): ("features.model_catalog_lookup", False),
    ("request_user_input",): ("tools.experimental_request_user_input.enabled", False),
    ("sleep",): ("features.sleep_tool", False),
    ("view_image",): ("features.view_image", False),
    ("web_search",): ("web_search", "disabled"),
}
# The tool that each name under a catalogue entry's `experimental_supported_tools` brings.
_EXPERIMENTAL = {
    "clock": "curr_time",
    "request_user_input_async": "request_user_input_async",
    "send_message_to_user_async": "send_message_to_user_async",
    "send_user_message_async": "request_user_input_async",
}
_KNOWN = [PATCH, *(name for group in _CONFIG_SWITCHES for name in group), *_EXPERIMENTAL.values(), *RESOURCE_TOOLS]


def check(arm: Arm, *, has_servers: bool) -> None:
    refuse_unknown_builtins(arm, _KNOWN)
    allowed, denied = arm.config.builtin_tools or [], arm.config.disabled_tools
    for first, *others in _CONFIG_SWITCHES:
        for name in others:
            if name in (denied if _is_on(arm, first) else allowed) and _is_on(arm, name) != _is_on(arm, first):
                raise UsageError(
                    f"The arm '{arm.name}' parts {name} from {first}, but Codex offers them only together. "
                    f"Allow or deny {first}."
                )
    if (has_servers or server_names(arm)) and (stuck := [name for name in denied if name in RESOURCE_TOOLS]):
        raise UsageError(
            f"The arm '{arm.name}' denies {stuck[0]}, but Codex always offers it beside an MCP server. "
            "Take it out of `disabled_tools`."
        )
    if PATCH in allowed and catalog.entry_for(arm) is None:
        raise UsageError(
            f"The arm '{arm.name}' allows {PATCH}, but Codex offers it only to the models in its catalogue, "
            f"and {arm.model} is not one. Allow {SHELL[0]} instead."
        )


def switch_off(arm: Arm, config: dict[str, Any]) -> None:
    """Set, in the tables of config.toml, the switch of each group that the arm goes without."""
    for group, (setting, off) in _CONFIG_SWITCHES.items():
        if not _is_on(arm, group[0]):
            *names, key = setting.split(".")
            table = config
            for name in names:
                table = table.setdefault(name, {})
            table[key] = off


def offering(arm: Arm, entry: Record) -> Record:
    """The catalogue entry that offers the arm's tools directly: not inside a code mode, nor behind a search."""
    experimental = items(entry.get("experimental_supported_tools"))
    return entry | {
        "tool_mode": None,
        "supports_search_tool": False,
        "apply_patch_tool_type": entry.get("apply_patch_tool_type") if _is_on(arm, PATCH) else None,
        "experimental_supported_tools": [name for name in experimental if _is_on(arm, _EXPERIMENTAL.get(name, name))],
    }


def _is_on(arm: Arm, tool: str) -> bool:
    allowed = arm.config.builtin_tools
    return tool not in arm.config.disabled_tools and (allowed is None or tool in allowed)
