"""The main `--help`: common use on the first screen, the rest in groups. Typer's groups would load rich."""

from typing import Any

from typer.core import TyperGroup

_COMMON = ("arms", "tasks", "model", "agent", "repeat", "budget", "dry_run", "resume")
_GROUPS = {
    "Choosing tasks": ("sample", "all", "bench_dir", "list_only", "smoke", "seed"),
    "The verdict": ("baseline", "metric", "early_stop", "fail_on"),
    "The judge": ("judge", "judge_agent", "judge_thinking"),
    "Spending": ("trial_budget", "reuse", "replay_arm", "yes"),
    "Each trial": (
        *("thinking", "provider_extension", "oracle_recoveries", "timeout", "max_turns", "retries"),
        *("rerun", "sandbox", "max_output_mb", "max_workspace_mb"),
    ),
    "Where it runs": ("out", "concurrency", "shard", "ray"),
}
_WIDEST_FLAG = 25


class GroupedHelp(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows = {str(param.name): row for param in self.get_params(ctx) if (row := param.get_help_record(ctx))}

        def section(title: str, names: tuple[str, ...]) -> None:
            with formatter.section(title):
                formatter.write_dl([rows.pop(name) for name in names], col_max=_WIDEST_FLAG)

        section("Common options", _COMMON)
        self.format_commands(ctx, formatter)
        for title, names in _GROUPS.items():
            section(title, names)
        section("Other options", tuple(rows))
