"""`armrunner tasks ...`."""

import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from armrunner.cli import options
from armrunner.errors import UsageError, suggest

if TYPE_CHECKING:
    from armrunner.settings.project import Project
    from armrunner.tasks.catalog import TaskRef

app = typer.Typer(rich_markup_mode=None)
Selectors = Annotated[list[str] | None, typer.Argument(help="Ids, globs, suites or paths. [all]", show_default=False)]
SelectorsFlag = Annotated[list[str] | None, typer.Option(help="The same, as a run takes them.", metavar="LIST")]


@app.callback(invoke_without_command=True)
def without_a_command(context: typer.Context) -> None:
    """List, show, make and check tasks."""
    if not context.invoked_subcommand:
        raise UsageError(f"`armrunner tasks` needs a command. {suggest('', getattr(context.command, 'commands', ()))}")


@app.command("list")
def list_tasks(selectors: Selectors = None, tasks: SelectorsFlag = None, bench_dir: options.BenchDir = None) -> None:
    """Print each task's id, family and suite."""
    from armrunner.report.formatting import printable

    rows = [(printable(o.id), printable(o.family), o.suite.name) for o in _task_refs(selectors, tasks, bench_dir)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip())


@app.command()
def show(task: str, bench_dir: options.BenchDir = None) -> None:
    """Print a task's prompt, files, graders and reference change."""
    from armrunner.report.task import describe_task

    print(
        "\n".join(describe_task(task_ref.load(), task_ref.origin) for task_ref in _task_refs([task], None, bench_dir)),
        end="",
    )


@app.command()
def check(
    selectors: Selectors = None,
    tasks: SelectorsFlag = None,
    bench_dir: options.BenchDir = None,
    sandbox: options.Sandbox = None,
    judge: Annotated[
        str | None, typer.Option(help="Ask this model whether an empty answer meets a statement.", metavar="MODEL")
    ] = None,
    judge_agent: options.JudgeAgent = None,
    judge_thinking: options.JudgeThinking = None,
) -> None:
    """Prove that each reference passes and each untouched workspace fails."""
    judge_flags = options.judge_flags(judge, judge_agent, judge_thinking)
    _check(_task_refs(selectors, tasks, bench_dir), options.given(sandbox=sandbox, **judge_flags))


@app.command()
def new(name: Annotated[str, typer.Argument(help="An id, to go under tasks/; a path; or a skill's folder.")]) -> None:
    """Write a small task to edit, or for a skill, a trigger set to fill in."""
    from armrunner.cli.terminal import shown_path
    from armrunner.tasks.authoring import write_example, write_for_skill

    if file := write_for_skill(_project(), name):
        print(f"Wrote {shown_path(file)}. Fill in its prompts and statements, then run:")
        print(f"  armrunner tasks check {shlex.quote(shown_path(file))}")
        return
    folder = write_example(_project(), name)
    print(f"Wrote {shown_path(folder)}. Edit its prompt.md, workspace/ and expected/, then run:")
    print(f"  armrunner tasks check {shlex.quote(shown_path(folder))}")


@app.command("from-commit")
def from_commit(
    commit: Annotated[str, typer.Argument(help="The commit with the fix.")],
    check: Annotated[str, typer.Option(help="Must fail before the fix and pass after it.", metavar="COMMAND")],
    setup: Annotated[str | None, typer.Option(help="Installs what the check needs.", metavar="COMMAND")] = None,
    prompt: Annotated[str | None, typer.Option(help="What to ask. [the commit message]")] = None,
    hidden: Annotated[options.Names, typer.Option(help="The test files. [by their names]", metavar="GLOB")] = None,
    name: Annotated[str | None, typer.Option(help="An id, to go under tasks/, or a path. [fix-HASH]")] = None,
) -> None:
    """Turn a real fix into a task, and check it."""
    from armrunner.cli.terminal import shown_path
    from armrunner.tasks.authoring import write_from_commit

    fix = write_from_commit(_project(), commit, name=name, check=check, setup=setup, prompt=prompt, hidden=hidden or [])
    print(f"Wrote {shown_path(fix.folder)}.")
    print(f"Hidden: {', '.join(fix.hidden) or 'nothing'}\nReference: {', '.join(fix.reference)}")
    print("Read its prompt.md: a commit message may give the answer away, or say too little.")
    _check(_task_refs([str(fix.folder)], None, None))


@app.command("import")
def import_suite(
    suite: Annotated[str, typer.Argument(help="explicit-edit")],
    url: Annotated[str | None, typer.Option(help="A mirror or a fork to clone instead.")] = None,
    commit: Annotated[str | None, typer.Option(help="A commit other than the pinned one.")] = None,
) -> None:
    """Fetch Explicit Edit's own tasks; this project's task ids then mean those."""
    from armrunner.cli.terminal import shown_path
    from armrunner.tasks.catalog import UPSTREAM
    from armrunner.tasks.explicit_edit import import_upstream, imported_dump

    if suite != UPSTREAM:
        raise UsageError(f"Unknown suite '{suite}'. {suggest(suite, [UPSTREAM])}")
    project = _project()
    imported = import_upstream(project, url, commit)
    print(f"Imported {imported.size} tasks. {imported.note}")
    print(f"Task ids now mean these. To go back to the bundled ones, delete {shown_path(imported_dump(project))}.")


def _project() -> "Project":
    from armrunner.settings.project import Project

    return Project.find(Path.cwd())


def _task_refs(selectors: list[str] | None, tasks: list[str] | None, bench_dir: str | None) -> list["TaskRef"]:
    from armrunner.planning.tasks import choose_tasks
    from armrunner.settings.flags import configured_settings, with_flags

    flags = options.given(tasks=[*(selectors or []), *(tasks or [])] or ["*"], bench_dir=bench_dir)
    project = _project()
    return choose_tasks(with_flags(configured_settings(project), flags), project)


def _check(task_refs: list["TaskRef"], flags: dict[str, Any] | None = None) -> None:
    from armrunner.cli.terminal import announce
    from armrunner.commands.check_tasks import check_tasks
    from armrunner.report.formatting import printable
    from armrunner.settings.flags import with_flags

    project, counts = _project(), Counter[bool]()
    settings = with_flags(project.config, flags or {})
    for task, (sound, remark) in check_tasks(
        task_refs, project, settings, announce, ask_judge="judge" in (flags or {})
    ):
        counts[sound] += 1
        print(printable(f"{'ok ' if sound else 'BAD'} {task}: {remark}"))
    print(f"{counts[True]} sound, {counts[False]} not.")
    raise typer.Exit(1 if counts[False] else 0)
