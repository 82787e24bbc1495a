import re
import subprocess
import sys

import pytest

from armrunner.version import __version__


def test_the_first_screen_of_the_help_has_an_example_and_the_common_options(repo):
    lines = repo.run("--help", env={"COLUMNS": "80"}).out.splitlines()
    screen = "\n".join(lines[:24])

    assert max(map(len, lines)) <= 80
    assert "armrunner --arms ref:main,working" in screen
    assert {"--arms", "--tasks", "--model", "--agent", "--budget", "--resume"} <= set(
        re.findall(r"^  (--[a-z-]+)", screen, re.MULTILINE)
    )
    assert {"Commands:", "Choosing tasks:", "Spending:"} <= set(lines)


def test_the_help_loads_none_of_the_slow_libraries(repo):
    command = [sys.executable, "-X", "importtime", "-m", "armrunner", "--help"]

    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()

    assert "typer" in loaded
    assert {"anyio", "git", "jinja2", "mcp", "pydantic", "ray", "rich"}.isdisjoint(loaded)


def test_the_version_is_printed(repo):
    assert repo.run("--version").out == f"armrunner {__version__}\n"


def test_bash_completes_flags_and_commands(repo):
    installed = f"{sys.prefix}/bin"
    script = """
        eval "$(armrunner --show-completion)"
        for typed in --tri mer; do
            COMP_WORDS=(armrunner "$typed") COMP_CWORD=1
            _armrunner_completion armrunner
            echo "${COMPREPLY[@]}"
        done
    """
    env = repo.env | {"PATH": f"{installed}:{repo.env['PATH']}"}

    done = subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True, cwd=repo.path)

    assert done.stdout.split() == ["--trial-budget", "merge"], done.stderr


def test_every_flag_of_a_long_help_is_in_a_group(repo):
    for command, first, ungrouped in (("", "--arms", 3), ("bisect", "--good", 0)):
        text = repo.run(f"{command} --help").out

        assert text.split("Common options:")[1].split()[0] == first
        assert len(re.findall(r"^  --", text.split("Other options:")[1], re.MULTILINE)) == ungrouped


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--budget 5usd", "--budget 5usd: expected a number."),
        ("show --arms", "No such option: --arms"),
        ("mrge", "No such command 'mrge'. Did you mean 'merge'?"),
        ("merge", "Missing argument 'SHARDS'. `armrunner merge --help` lists what it takes."),
        ("tasks", "`armrunner tasks` needs a command. Choose from: list, show"),
    ],
)
def test_the_parsers_errors_are_in_the_style_of_all_others(repo, arguments, message):
    (line,) = repo.refusal(arguments).splitlines()

    assert line.startswith(f"armrunner: {message}")
