"""Applying the command line's flags to the configured or recorded settings."""

import glob
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from armrunner.errors import UsageError
from armrunner.files import limits
from armrunner.settings.project import CONFIG_FILE, Project
from armrunner.settings.schema import Settings
from armrunner.settings.shard import Shard
from armrunner.settings.toml import BadValueError, check

Flags = Mapping[str, Any]
"""Settings by name. Those that the user did not give are absent."""
_PROMPTS = ("prompt.md", "instruction.md")


def flag_name(key: str) -> str:
    return "--" + key.replace("_", "-")


def configured_settings(project: Project) -> Settings:
    if project.config.shard:
        raise UsageError(f"`shard` in {CONFIG_FILE} would make every machine run the same part. Give --shard instead.")
    values = asdict(project.config)
    return _with_absolute_paths(Settings(**{key: values[key] for key in Settings.__struct_fields__}), project.root)


def with_flags(settings: Settings, flags: Flags) -> Settings:
    try:
        given = _with_absolute_paths(check(dict(flags), Settings), Path.cwd())
    except BadValueError as error:
        value = flags.get(error.key, "")
        raise UsageError(f"{flag_name(error.key)} {value}: {error.problem}") from error
    if given.all and given.sample:
        raise UsageError("--all and --sample contradict each other. Give one of them.")
    for key in ("arms", "tasks"):
        if not getattr(given, key):
            raise UsageError(f"{flag_name(key)} is empty. Name at least one, or leave the flag out.")
    if given.shard is not None:
        given = replace(given, shard=str(Shard.parse(given.shard)))
    if flags.keys() & {"tasks", "sample", "all"}:
        settings = replace(settings, sample=None, all=False)
    settings = replace(settings, **{key: getattr(given, key) for key in flags})
    check_trial_count(settings, tasks=1)
    return settings


def check_trial_count(settings: Settings, tasks: int) -> None:
    if settings.trials_per_block * tasks * settings.repeat > limits.TRIALS:
        raise UsageError(
            f"With --repeat {settings.repeat}, this run has more than the limit of {limits.TRIALS:,} trials. "
            "Lower --repeat, or choose fewer tasks or arms."
        )


def _with_absolute_paths(settings: Settings, folder: Path) -> Settings:
    """Make paths absolute, so that a run resumes from any folder."""

    def absolute(path: str) -> str:
        return str((folder / Path(path).expanduser()).resolve())

    def is_path(selector: str) -> bool:
        if "/" in selector:
            return not selector.startswith("disagreements:")
        # A bare name may also be a suite or a task id, so only what looks like tasks counts.
        patterns = [f"{glob.escape(selector)}/{'*/' * depth}{name}" for depth in range(3) for name in _PROMPTS]
        return (folder / selector).is_file() or any(any(folder.glob(pattern)) for pattern in patterns)

    return replace(
        settings,
        tasks=[absolute(task) if is_path(task) else task for task in settings.tasks],
        provider_extension=[absolute(path) for path in settings.provider_extension],
        bench_dir=settings.bench_dir and absolute(settings.bench_dir),
        out=settings.out and absolute(settings.out),
    )
