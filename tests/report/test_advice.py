"""A suggested command names its run. Without a name it would take the latest, and might spend money on that."""

import ast
import re
import shlex

from tests.support.repo import CHECKOUT
from tests.support.shell_agent import SOLVE, answer, refuse, two_arms

UNNAMED = re.compile(
    r"armrunner (--resume|show|view|report|regrade)(?! (--out )?(\{|\$\{|RUN\b|\[RUN\]|\" ~))"
    r"|`--resume`|(with|Use) --resume"
)


def sentences_in(path):
    """A template or script whole. Of Python, the strings that are neither docstrings nor a flag's help."""
    if path.suffix != ".py":
        return [path.read_text()]
    nodes = list(ast.walk(ast.parse(path.read_text())))
    skipped = {each.value for each in nodes if isinstance(each, ast.Expr)}
    skipped |= {part for each in nodes if isinstance(each, ast.JoinedStr) for part in each.values}
    return [
        ast.unparse(each) for each in nodes if isinstance(each, ast.Constant | ast.JoinedStr) and each not in skipped
    ]


def test_no_message_in_the_package_suggests_a_command_without_its_run():
    paths = [path for path in (CHECKOUT / "armrunner").rglob("*") if path.suffix in (".py", ".j2", ".js")]
    suspects = [path for path in paths if UNNAMED.search(path.read_text())]

    found = [(path.name, m[0]) for path in suspects for text in sentences_in(path) for m in UNNAMED.finditer(text)]

    assert len(paths) > 300
    assert found == []


def test_the_advice_of_an_earlier_run_continues_that_run(repo, tmp_path):
    flaky = f"if [ $n = 0 ] || [ -e {tmp_path}/mended ]; then {answer()} {SOLVE} else {refuse()} exit 1; fi"
    two_arms(repo, flaky, flaky, tasks=3)
    earlier = repo.run("--arms working --retries 0 --out 'my run'", expect=3)
    later = repo.run("--arms working --retries 0 --out later", expect=3)
    (tmp_path / "mended").touch()

    (command,) = set(re.findall(r"`armrunner (--resume .*?)`", earlier.out))
    resumed = repo.run(command)

    assert shlex.split(command) == ["--resume", "my run"]
    assert "Every trial passed" not in earlier.out
    assert (resumed.folder, resumed.summary["complete"]) == (earlier.folder, True)
    assert not later.summary["complete"]
