"""`--help` for a command with many flags: common use first, the rest in groups. Typer's groups would load rich."""

from collections.abc import Callable
from typing import Any

from typer.core import TyperCommand, TyperGroup

_COMMON = ("good", "bad", "arms", "arm", "tasks", "model", "agent", "repeat", "budget", "dry_run", "resume")
_GROUPS = {
    "The search": ("skip", "confidence", "max_steps"),
    "Choosing tasks": ("sample", "all", "bench_dir", "list_only", "smoke", "seed"),
    "The verdict": ("baseline", "metric", "scope", "early_stop", "fail_on"),
    "The judge": ("judge", "judge_agent", "judge_thinking"),
    "Spending": ("trial_budget", "couple", "recording", "reuse", "replay_arm", "yes"),
    "Each trial": (
        *("thinking", "provider_extension", "oracle_recoveries", "timeout", "max_turns", "retries"),
        *("rerun", "gateway", "sandbox", "max_output_mb", "max_workspace_mb"),
    ),
    "Where it runs": ("out", "concurrency", "shard", "ray"),
}
_WIDEST_FLAG = 25


class GroupedHelp(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write_in_groups(ctx, formatter, after_the_common=lambda: self.format_commands(ctx, formatter))


class GroupedCommandHelp(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write_in_groups(ctx, formatter, after_the_common=lambda: None)


def _write_in_groups(ctx: Any, formatter: Any, after_the_common: Callable[[], None]) -> None:
    rows = {str(param.name): row for param in ctx.command.get_params(ctx) if (row := param.get_help_record(ctx))}

    def section(title: str, names: tuple[str, ...]) -> None:
        if present := [rows.pop(name) for name in names if name in rows]:
            with formatter.section(title):
                formatter.write_dl(present, col_max=_WIDEST_FLAG)

    section("Common options", _COMMON)
    after_the_common()
    for title, names in _GROUPS.items():
        section(title, names)
    section("Other options", tuple(rows))
