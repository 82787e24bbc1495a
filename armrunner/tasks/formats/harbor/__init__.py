"""Loading a Harbor task folder, or refusing it with the reason."""

import re
from functools import partial
from pathlib import Path

from armrunner.errors import UsageError
from armrunner.files.limits import TEXT_BYTES
from armrunner.files.misnamed import refuse_misnamed
from armrunner.files.text import read_text
from armrunner.files.tree import Changes, Entry, Tree, folders_of, is_safe_path
from armrunner.tasks.formats import Contents, ListedTask
from armrunner.tasks.formats.harbor.config import Config, ExportMetadata, read_config
from armrunner.tasks.formats.harbor.dockerfile import Image, UnsupportedError, absolute, build
from armrunner.tasks.parts import read_part
from armrunner.tasks.task import Check, Harbor, Task, family_of

_CANARY = re.compile(r"\A([ \t]*(<!--.*canary.*-->|#.*canary.*)[ \t\r]*\n)*([ \t\r]*\n)*", re.IGNORECASE)
"""The leading comment lines that Harbor keeps from the agent."""
_HARBORS_OWN = re.compile(r"/(logs|tests|solution)(/|$)")
_UNSUPPORTED_FILES = {
    "environment/docker-compose.yaml": "it uses Docker Compose",
    "environment/docker-compose.yml": "it uses Docker Compose",
    "environment/.dockerignore": "it has a .dockerignore",
    "environment/Dockerfile.dockerignore": "it has a .dockerignore",
    "tests/Dockerfile": "its verifier has an image of its own",
    "trajectory.json": "it starts from an earlier conversation",
}


def recognises(path: Path) -> bool:
    marked = (path / "instruction.md").is_file() or (path / "steps").is_dir()
    has_more = any((path / name).is_file() for name in ("task.toml", "tests/test.sh"))
    return marked and has_more and not (path / "prompt.md").exists()


def load(path: Path) -> Contents:
    refuse_misnamed(path, ["instruction.md", "task.toml", "environment/", "tests/", "solution/"])
    for name in ("environment/Dockerfile", "tests/test.sh", "solution/solve.sh"):
        refuse_misnamed((path / name).parent, [(path / name).name])
    return Contents([ListedTask(path.name, _family(path), str(path), partial(load_harbor_task, path))])


def _family(folder: Path) -> str:
    return read_config(folder).metadata.armrunner.family or family_of(folder.name)


def load_harbor_task(folder: Path) -> Task:
    try:
        return _load(folder, read_config(folder))
    except UnsupportedError as error:
        raise UsageError(
            f"The Harbor task {folder} cannot run here: {error}. armrunner runs those whose environment only copies "
            "files. Leave it out of --tasks, or run it with Harbor."
        ) from error


def _load(folder: Path, config: Config) -> Task:
    obstacles = [*config.obstacles(), *(why for name, why in _UNSUPPORTED_FILES.items() if (folder / name).exists())]
    if obstacles:
        raise UnsupportedError("; ".join(obstacles))
    image = _image(folder, config)
    tests, solution = (
        _with_program(folder / part, name) for part, name in [("tests", "test.sh"), ("solution", "solve.sh")]
    )
    if "test.sh" not in tests:
        raise UsageError(f"{folder / 'tests/test.sh'} is missing. A Harbor task is graded by that script.")
    if not (prompt := _CANARY.sub("", read_text(folder / "instruction.md", TEXT_BYTES))).strip():
        raise UsageError(f"{folder / 'instruction.md'} is empty. Write what the agent is asked there.")
    workspace, outside = _split_at_workdir(image)
    return Task(
        id=folder.name,
        family=_family(folder),
        prompt=prompt,
        workspace=workspace,
        reference=_reference(config.metadata.armrunner, solution),
        compare="off",
        check=Check("bash -c /tests/test.sh", config.verifier.timeout_sec),
        timeout=config.agent.timeout_sec,
        noop=config.metadata.armrunner.noop,
        harbor=Harbor(
            workdir=image.workdir,
            outside=outside,
            env=image.env,
            tests=tests,
            tests_env=config.verifier.env,
            tests_offline=config.verifier.network_mode == "no-network",
            solution=solution,
            solution_env=config.solution.env,
        ),
    )


def _image(folder: Path, config: Config) -> Image:
    context, environment = read_part(folder / "environment"), config.environment
    if "Dockerfile" in context:
        image = build(read_text(folder / "environment/Dockerfile", TEXT_BYTES), context)
    elif environment.docker_image:
        image = Image(files={absolute(absolute("/", environment.workdir or ""), p): e for p, e in context.items()})
    else:
        raise UnsupportedError("it has neither environment/Dockerfile nor a `docker_image`")
    image.workdir = absolute("/", environment.workdir or image.workdir)
    image.env |= environment.env
    if image.workdir == "/":
        raise UnsupportedError("it names no working directory, with WORKDIR or `workdir`")
    if ours := {"HOME", "PATH"} & {*image.env, *config.verifier.env, *config.solution.env}:
        raise UnsupportedError(f"it sets {min(ours)}")
    if taken := next(filter(_HARBORS_OWN.match, [image.workdir, *image.files]), None):
        raise UnsupportedError(f"its image holds {taken}, where Harbor's own folders go")
    return image


def _split_at_workdir(image: Image) -> tuple[Tree, Tree]:
    """The files in the working directory, and the others by their path from the root."""
    folders = folders_of([*image.files, f"{image.workdir}/_"])
    workspace: Tree = {}
    outside: Tree = {}
    for path, entry in image.files.items():
        if path in folders or path == "/":
            if entry.kind != "folder":
                raise UnsupportedError(f"its image has {path} as both a {entry.kind} and a folder")
        elif path.startswith(f"{image.workdir}/"):
            workspace[path.removeprefix(f"{image.workdir}/")] = entry
        elif entry.kind == "symlink":
            raise UnsupportedError(f"it copies a symlink to {path}, outside the working directory")
        else:
            outside[path[1:]] = entry
    return workspace, outside


def _with_program(folder: Path, name: str) -> Tree:
    tree = read_part(folder)
    return tree | ({name: Entry((folder / name).read_bytes(), "executable")} if (folder / name).is_file() else {})


def _reference(ours: ExportMetadata, solution: Tree) -> Changes | None:
    if ours.deleted is None or not all(map(is_safe_path, ours.deleted)):
        return None
    changed = {path.removeprefix("changed/"): entry for path, entry in solution.items() if path.startswith("changed/")}
    return {**dict.fromkeys(ours.deleted), **changed}
