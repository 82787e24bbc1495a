"""From an arm's name to its declaration: where its files come from, and what to load."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from armrunner import bundled
from armrunner.errors import UsageError, suggest
from armrunner.files.misnamed import misnamed, refuse_misnamed
from armrunner.settings.project import Project
from armrunner.settings.schema import ArmConfig, ArmFile, Thinking
from armrunner.settings.toml import check_toml, read_table

WITH_SCRIPT = "+script"
"""The suffix that makes a default arm run the script under `[arm]`."""
_SOURCES = ("working", "ref:<git-ref>", "bundled", "none")


@dataclass(frozen=True)
class Declaration:
    name: str
    source: str
    config: ArmConfig
    home: Path
    """The folder that `script` is relative to."""
    agent: str | None = None
    model: str | None = None
    thinking: Thinking | None = None
    program: str | None = None


def declare(name: str, project: Project, agents: list[str]) -> Declaration:
    """Return what an arm's name stands for. Raises UsageError for an unknown name."""
    if name == "default":
        return Declaration(name, "none", ArmConfig(), project.root)
    if _is_snapshot(name):
        return Declaration(name, name, project.config.arm, project.root)
    stem, at, source = name.partition("@")
    _refuse_misnamed_file(stem, project.root)
    files = _arm_files(bundled.ROOT) | _arm_files(project.root)
    if stem in files:
        if at and not _is_snapshot(source):
            raise UsageError(f"Unknown arm '{name}'. Write '{stem}@working' or '{stem}@ref:{source}'.")
        return _from_file(name, files[stem], source, project)
    defaults = {"default": None} | {f"{agent}-default": agent for agent in agents}
    if (default := name.removesuffix(WITH_SCRIPT)) in defaults:
        config = ArmConfig() if default == name else _with_users_script(name, project)
        return Declaration(name, "none", config, project.root, agent=defaults[default])
    names = [*defaults, "working", "ref:HEAD", *files]
    ref = stem.removeprefix("ref:") or "main"
    raise UsageError(f"Unknown arm '{name}'. {suggest(stem, names)} For a git ref, write 'ref:{ref}'.")


def _with_users_script(name: str, project: Project) -> ArmConfig:
    if not project.config.arm.script:
        raise UsageError(
            f"The arm '{name}' runs your script, and there is none. Set `script` under [arm] in armrunner.toml, "
            f"or write '{name.removesuffix(WITH_SCRIPT)}'."
        )
    return ArmConfig(script=project.config.arm.script)


def _is_snapshot(source: str) -> bool:
    return source == "working" or (source.startswith("ref:") and source != "ref:")


def _refuse_misnamed_file(stem: str, root: Path) -> None:
    """Refuse an arm file that is almost rightly named, as a bundled arm of that name would run in its place."""
    refuse_misnamed(root / "arms", [f"{stem}.toml"], typos=False)
    for folder, _ in misnamed(root, ["arms/"]):
        if (folder / f"{stem}.toml").is_file() and not (root / "arms" / f"{stem}.toml").exists():
            raise UsageError(f"{folder / stem}.toml would not be read. Move it to {root / 'arms'}.")


def _arm_files(root: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(root.glob("arms/[!.]*.toml"))}


def _from_file(name: str, path: Path, source: str, project: Project) -> Declaration:
    table = read_table(path)
    file = check_toml(table, ArmFile, path)
    if not _is_snapshot(file.source) and file.source not in _SOURCES:
        raise UsageError(f"{path}: unknown source '{file.source}'. {suggest(file.source, _SOURCES)}")
    source = source or file.source
    written = {key.replace("-", "_") for key in table} & set(ArmConfig.__struct_fields__)
    inherits = _is_snapshot(file.source)
    config = replace(project.config.arm if inherits else ArmConfig(), **{key: getattr(file, key) for key in written})
    if file.source == "none" and not config.loads_anything:
        source = "none"  # such an arm is the same at every ref
    has_own_script = config.script is not None and (project.root / config.script).exists()
    home = bundled.ROOT if file.source == "bundled" and not has_own_script else project.root
    return Declaration(name, source, config, home, file.agent, file.model, file.thinking, file.program)
