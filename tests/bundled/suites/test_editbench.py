import ast
import os
import re
import subprocess
import sys
from functools import cache

import pytest

from armrunner.bundled.tasks import editbench
from armrunner.bundled.tasks.editbench.rewriting import renamed, replaced

IDS = ["t1_rename", "t2_surgical", "t3_blocks", "t4_move", "t5_overhaul"]

build = cache(editbench.build)


def texts(tree):
    return {path: entry.data.decode() for path, entry in tree.items()}


def before_and_after(task_id):
    return texts(build(task_id).workspace), texts(build(task_id).expected)


def changed_lines(before, after):
    pairs = zip(before.splitlines(), after.splitlines(), strict=True)
    return {number: pair for number, pair in enumerate(pairs, start=1) if pair[0] != pair[1]}


def top_level_functions(source):
    nodes = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    return {node.name: ast.get_source_segment(source, node) for node in nodes}


def run_check(task_id, files, folder):
    check = build(task_id).check
    for path, text in (files | texts(check.hidden)).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    environment = {"PATH": os.defpath, "ARMRUNNER_PYTHON": sys.executable}
    command = ["sh", "-c", check.command]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_ids():
    assert editbench.ids() == IDS


@pytest.mark.parametrize("task_id", IDS)
def test_each_task_is_its_own_family_and_is_graded_on_text(task_id):
    task = build(task_id)
    assert (task.id, task.family, task.compare, task.ignore) == (task_id, task_id, "text", ["__pycache__"])
    assert task.expected.keys() == task.workspace.keys()
    assert task.check.hidden.keys().isdisjoint(task.workspace)
    assert task.digest() == editbench.build(task_id).digest()


@pytest.mark.parametrize("task_id", IDS)
def test_the_check_passes_the_reference(task_id, tmp_path):
    result = run_check(task_id, before_and_after(task_id)[1], tmp_path)
    assert result.returncode == 0, result.stderr
    assert not list(tmp_path.rglob("__pycache__"))


@pytest.mark.parametrize("task_id", IDS)
def test_the_check_fails_the_untouched_workspace(task_id, tmp_path):
    result = run_check(task_id, before_and_after(task_id)[0], tmp_path)
    assert result.returncode == 1
    assert re.search("AssertionError|RotaError", result.stderr)


def test_t1_changes_five_of_eight_files_and_only_the_name():
    before, after = before_and_after("t1_rename")
    assert (len(before), len(build("t1_rename").reference)) == (8, 5)
    assert {path: text.replace("price_parcel", "quote") for path, text in after.items()} == before


@pytest.mark.parametrize(
    ("path", "survivor"),
    [
        pytest.param("postage/carriers.py", "def quote(self, parcel):", id="method"),
        pytest.param("postage/receipt.py", "quote = carrier.quote(parcel)", id="local"),
        pytest.param("postage/rates.py", "def quote_all(", id="longer name"),
        pytest.param("postage/links.py", "from urllib.parse import quote", id="another module's function"),
        pytest.param(
            "postage/checkout.py",
            "price_parcel(first) + price_parcel(second) - carrier.quote(box)",
            id="two of three on a line",
        ),
        pytest.param("main.py", '"quote for the books:", postage.price_parcel(books)', id="string"),
        pytest.param("postage/checkout.py", "key=price_parcel)  # quote() is cheap", id="comment"),
        pytest.param("postage/__init__.py", 'Start with quote()."""', id="docstring"),
        pytest.param("README.md", "`quote(parcel)`", id="readme"),
    ],
)
def test_t1_keeps_each_trap(path, survivor):
    assert survivor in before_and_after("t1_rename")[1][path]


@pytest.mark.parametrize("pattern", ["quote", r"\bquote\b", r"\bquote(?=\()"])
def test_search_and_replace_fails_t1(pattern, tmp_path):
    before, after = before_and_after("t1_rename")
    naive = {path: re.sub(pattern, "price_parcel", text) for path, text in before.items()}
    assert naive != after
    assert run_check("t1_rename", naive, tmp_path).returncode == 1


def test_t2_changes_eleven_scattered_lines_of_about_1700():
    before, after = (files["depot.py"] for files in before_and_after("t2_surgical"))
    changed = changed_lines(before, after)
    assert 1650 <= before.count("\n") <= 1750
    assert len(changed) == 11
    assert {number * 4 // before.count("\n") for number in changed} == {0, 1, 2, 3}


def test_t2_is_not_one_passage_repeated():
    source = before_and_after("t2_surgical")[0]["depot.py"]
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    shapes = {tuple(type(node) for node in ast.walk(function)) for function in functions}
    assert len(shapes) > 90


def test_t2_follows_from_its_prompt_and_has_a_longer_name_for_each_target():
    text, after = (files["depot.py"] for files in before_and_after("t2_surgical"))
    prompt = build("t2_surgical").prompt
    renames = re.findall(r"function `(\w+)` to `(\w+)`", prompt)
    constants = re.findall(r"constant `(\w+)` from `(\d+)` to `(\d+)`", prompt)
    for old, new in renames + [(f"{name} = {old}", f"{name} = {new}") for name, old, new in constants]:
        text = re.sub(rf"\b{old}\b", new, text)
        assert old in text
    assert text == after


def test_t3_replaces_three_functions_with_the_blocks_in_its_prompt():
    text, after = (files["rota.py"] for files in before_and_after("t3_blocks"))
    blocks = re.findall(r"(?s)```python\n(def (\w+).*?)\n```", build("t3_blocks").prompt)
    originals = top_level_functions(text)
    assert len(blocks) == 3
    for block, name in blocks:
        assert block != originals[name]
        text = text.replace(originals[name], block)
    assert text == after


def test_t4_moves_one_function_with_only_its_name_changed():
    before, after = before_and_after("t4_move")
    moved = top_level_functions(before["report.py"])["_clock_text"].replace("_clock_text", "format_duration")
    assert (len(before), len(build("t4_move").reference)) == (4, 3)
    assert list(top_level_functions(after["durations.py"])) == [
        "parse_duration",
        "format_duration",
        "round_up",
    ]
    assert f")\n\n\n{moved}\n\n\ndef " in after["durations.py"]
    assert "return dict(sorted(totals.items()))\n\n\ndef _clock_text_width(" in after["report.py"]
    assert not re.search(r"\b_clock_text\b", "".join(after.values()))


def test_t4_spells_out_every_new_import():
    before, after = ("".join(files.values()).splitlines() for files in before_and_after("t4_move"))
    new_imports = {line for line in set(after) - set(before) if line.startswith("from ")}
    assert new_imports == set(re.findall("`(from .*?)`", build("t4_move").prompt))


def test_t5_requotes_about_200_literals_and_keeps_the_syntax_tree():
    before, after = (files["access_log.py"] for files in before_and_after("t5_overhaul"))
    swaps = [pair for pair in zip(before, after, strict=True) if pair[0] != pair[1]]
    assert set(swaps) == {("'", '"')}
    assert 190 <= len(swaps) / 2 <= 210
    assert len(changed_lines(before, after)) > 100
    assert ast.dump(ast.parse(before)) == ast.dump(ast.parse(after))


@pytest.mark.parametrize(
    "survivor",
    [
        """'<meta charset="utf-8">'""",
        '''"raise 'max_body_size'"''',
        "# The server writes '-' for",
        "Reads the 'combined' format",
    ],
)
def test_t5_keeps_the_single_quotes_that_its_prompt_exempts(survivor):
    assert survivor in before_and_after("t5_overhaul")[1]["access_log.py"]


@pytest.mark.parametrize("rewrite", [replaced, renamed])
def test_a_fixture_that_has_drifted_is_refused(rewrite):
    with pytest.raises(ValueError, match="expected 1 of 'size' in the fixture, found 2"):
        rewrite("size = size + 1", "size", "length", hits=1)
