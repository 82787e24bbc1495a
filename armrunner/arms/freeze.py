"""Turning an arm's declaration into a frozen arm, with its snapshot, its script and its provider."""

import glob
import os
import shutil
from pathlib import Path

from msgspec.structs import replace

from armrunner.arms.arm import Arm, Script
from armrunner.arms.home import read_home
from armrunner.arms.names import Declaration
from armrunner.arms.project_files import check_project
from armrunner.arms.project_settings import refuse_redirects
from armrunner.arms.skills import skill_marks
from armrunner.arms.snapshots import Snapshots
from armrunner.errors import UsageError
from armrunner.files.limits import TEXT_BYTES
from armrunner.files.text import read_text
from armrunner.providers.names import is_scripted, provider_for, split_model
from armrunner.settings.packages import default_extension
from armrunner.settings.project import Project
from armrunner.settings.schema import PATH_KEYS, ArmConfig, Settings

BUILTIN_SCRIPT = "builtin"


def unfrozen_arm(declared: Declaration, settings: Settings, project: Project, *, with_script: bool) -> Arm:
    """Return the arm without its snapshot, which is enough to refuse most mistakes before any setup runs."""
    _check_ports(declared)
    agent, model = declared.agent or settings.agent, declared.model or settings.model
    if is_scripted(settings.model):
        model = settings.model  # a run that promises to cost nothing must not reach an arm's own paid model
    if not model:
        raise UsageError(
            "No model is chosen. Give --model provider/id, or --model scripted for a run that costs nothing."
        )
    return Arm(
        name=declared.name,
        agent=agent,
        model=model,
        config=_with_shared_limits(declared, project.config.arm),
        script=_script(declared) if with_script and is_scripted(model) else None,
        command=project.config.agents.get(agent),
        provider=provider_for(model, settings, project),
        price=project.config.prices.get(model),
        other_prices={
            name: price
            for name, price in project.config.prices.items()
            if name != model and split_model(name)[0] == split_model(model)[0]
        },
        thinking=declared.thinking,
        program=_program(declared, agent, project),
        home=read_home(declared.name, declared.config.home, project),
    )


def freeze(arm: Arm, source: str, snapshots: Snapshots) -> Arm:
    """Return the arm with its snapshot. Raises UsageError if the snapshot lacks a path that the arm loads."""
    if source != "none":
        arm = replace(arm, snapshot=snapshots.freeze(source, arm.config.setup))
    if arm.root and arm.agent == "pi" and not arm.command and not arm.config.loads_anything:
        arm = replace(arm, config=_detect_pi_package(arm.config, arm.root))
    if arm.root:
        arm = _with_globs_expanded(arm, arm.root, may_lack=source.startswith("ref:"))
    for path in arm.config.paths:
        if not arm.root and not Path(path).is_absolute():
            raise UsageError(f"The arm '{arm.name}' has no snapshot to load {path} from. Give it a source.")
        if not arm.locate(path).exists():
            raise UsageError(
                f"The arm '{arm.name}' has no {path}. Correct the path; if the file is built or ignored by git, "
                "give a `setup` command that makes it."
            )
    if arm.agent != "basic":  # which refuses the key itself
        check_project(arm, may_lack=source.startswith("ref:"))
        refuse_redirects(arm)
    return replace(arm, skills=skill_marks(arm))


def check_frozen(arm: Arm, checkout: Path | None) -> None:
    """Refuse an absolute path or link into the checkout, with which every ref would run today's files."""
    if not (arm.snapshot and checkout):
        return
    commands = [part for server in arm.config.mcp.values() for part in server.command[1:] if part.startswith("/")]
    for path in (*arm.config.paths, *commands):
        real = arm.locate(path).resolve()
        is_live = real.is_relative_to(checkout) and "node_modules" not in real.parts
        if is_live and not real.is_relative_to(arm.snapshot.folder.resolve()):
            raise UsageError(
                f"In the arm '{arm.name}', {path} leads to the live checkout and not into the snapshot. "
                "Make the path or the link relative; in a command, start it with {arm}/."
            )


def _with_shared_limits(declared: Declaration, shared: ArmConfig) -> ArmConfig:
    """`pass_keys` and `network` under [arm] hold for every arm that does not say otherwise, `default` included."""
    unsaid = (key for key in ("pass_keys", "network") if getattr(declared.config, key) is None)
    config = replace(declared.config, **{key: getattr(shared, key) for key in unsaid})
    remote = [name for name, server in config.mcp.items() if not server.command]
    if config.network is False and remote:
        raise UsageError(
            f"With `network = false`, the arm '{declared.name}' cannot reach its server '{remote[0]}'. "
            "Give the server a `command`, or set `network = true`."
        )
    return config


def _check_ports(declared: Declaration) -> None:
    for name, server in declared.config.mcp.items():
        told = any("{port}" in part for part in (*server.command, *server.env.values()))
        if server.url and server.command and not (told and ":{port}" in server.url):
            raise UsageError(
                f"Each trial of '{declared.name}' starts the server '{name}' on a port of its own. Write {{port}} "
                "in its `url`, as in http://127.0.0.1:{port}/mcp, and in its `command` or `env`."
            )
        if not server.command and "{port}" in (server.url or ""):
            raise UsageError(f"The `url` of the server '{name}' has {{port}}, but no `command` starts it. Add one.")


def _program(declared: Declaration, agent: str, project: Project) -> str | None:
    if (name := declared.program) is None:
        return None
    if agent == "basic" or agent in project.config.agents:
        raise UsageError(f"The arm '{declared.name}' has a `program`, which {agent} does not take. Remove it.")
    if not (found := shutil.which(project.root / Path(name).expanduser() if "/" in name else name)):
        raise UsageError(
            f"The `program` of the arm '{declared.name}', {name}, is missing or not executable. Correct it."
        )
    return os.path.abspath(found)  # noqa: PTH100 (a link must keep its name)


def _with_globs_expanded(arm: Arm, root: Path, *, may_lack: bool) -> Arm:
    """An old ref may predate all that a pattern matches, and is then a fair baseline."""
    globs = [
        path for path in arm.config.paths if "*" in path and not path.startswith("/") and not (root / path).exists()
    ]
    found = {pattern: _matching(root, pattern) for pattern in globs}
    if not may_lack and (empty := [pattern for pattern in globs if not found[pattern]]):
        raise UsageError(f"In the arm '{arm.name}', {empty[0]} matches nothing. Correct the pattern.")

    def expanded(key: str) -> list[str]:
        paths = (path for entry in getattr(arm.config, key) for path in found.get(entry, [entry]))
        # As with a folder of skills, a note beside them is no skill.
        return [path for path in paths if key != "skills" or path in arm.config.skills or _is_skill(root / path)]

    config = replace(arm.config, **{key: expanded(key) for key in PATH_KEYS})
    return replace(arm, config=config, globs=[each.removeprefix("./").rstrip("/") for each in globs]) if globs else arm


def _matching(root: Path, pattern: str) -> list[str]:
    """As a shell would find them: `Path.glob` would take hidden folders too."""
    return sorted(glob.glob(pattern.removeprefix("./").rstrip("/"), root_dir=root, recursive=True))  # noqa: PTH207


def _is_skill(path: Path) -> bool:
    return path.name == "SKILL.md" or (path.is_dir() and any(path.glob("**/SKILL.md")))


def _detect_pi_package(config: ArmConfig, root: Path) -> ArmConfig:
    extension = default_extension(root)
    return replace(config, extensions=[extension]) if extension else config


def _script(declared: Declaration) -> Script | None:
    if declared.config.script in (None, BUILTIN_SCRIPT):
        return None
    path = declared.home / str(declared.config.script)
    return Script(str(path), read_text(path, TEXT_BYTES))
