"""`--model` with a list, through the real command."""

import csv
import json
from xml.etree import ElementTree

import pytest

from tests.support.several_models import ARMS, LIST, MODELS, set_up, solving_on


@pytest.mark.full
def test_each_model_has_its_own_baseline_in_every_report(repo):
    set_up(repo, solving_on("test/b", "test/c"), solving_on("test/a", "test/c"), tasks=7)
    run = repo.run(f"{LIST} --fail-on worse", expect=1)
    summary = run.summary
    assert run.record["settings"]["model"] == "test/a,test/b,test/c"
    assert [(each["arm"], each["baseline"], each["verdict"]) for each in summary["comparisons"]] == [
        ("working@test/a", "ref:HEAD@test/a", "better"),
        ("working@test/b", "ref:HEAD@test/b", "worse"),
        ("working@test/c", "ref:HEAD@test/c", "inconclusive"),
    ]
    assert summary["comparisons"][0]["p"] == pytest.approx(3 * 2 / 2**7)
    assert [gate["arm"] for gate in summary["gates"] if gate["tripped"]] == ["working@test/b"]
    assert summary["headlines"][0] == (
        "**No verdict on `working` against `ref:HEAD` holds on all 3 models**: it is better on `test/a`; "
        "worse on `test/b`; inconclusive on `test/c`."
    )
    assert len(summary["headlines"]) == 4
    assert {tuple(each["arms"]) for each in summary["disagreements"]} == {tuple(ARMS[:2]), tuple(ARMS[2:4])}

    suites = ElementTree.fromstring(repo.run("report --format junit-regressions").out)
    assert [each.get("name") for each in suites if each.get("failures") != "0"] == ["working@test/b", "gates"]
    assert {row["arm"] for row in csv.DictReader(repo.run("report --format csv").out.splitlines())} == set(ARMS)
    assert "disagree on 7 tasks" in repo.run("show").out
    assert repo.run("show t-0").out.count("t-0, attempt 1") == 3
    repo.run("export --format bundle --out ../bundle")
    published = json.loads(repo.run("report ../bundle --format json").out)
    assert published["headlines"] == summary["headlines"]
    assert "--replay-arm ref:HEAD@test/a" in repo.refusal(f"--model replay:{run.folder}")


@pytest.mark.full
def test_shards_merge_and_the_list_is_fixed_for_a_resume(repo):
    set_up(repo, solving_on(), solving_on(*MODELS), tasks=2, model=json.dumps(MODELS))
    repo.run("--baseline working --shard 1/2 --out ../one")
    repo.run("--baseline working --shard 2/2 --out ../two --model test/a,test/b,test/c")
    merged = repo.run("merge ../one ../two --out ../all")
    assert [(each["baseline"], each["losses"]) for each in merged.summary["comparisons"]] == [
        (f"working@{model}", ["t-0", "t-1"]) for model in MODELS
    ]
    assert "cannot resume with test/a,test/b." in repo.refusal("--resume --out ../all --model test/a,test/b")
    resumed = repo.run("--resume --out ../all --model test/c,test/b,test/a --repeat 2")
    assert len(resumed.lines) == 24
    assert [arm["name"] for arm in resumed.summary["arms"]] == ARMS


def test_adding_models_to_a_comparison_that_was_seen_reuses_it_and_voids_the_p_value(repo):
    set_up(repo, solving_on(), solving_on(*MODELS), tasks=1)
    alone = repo.run("--model test/b")
    assert [arm["name"] for arm in alone.summary["arms"]] == ["ref:HEAD", "working"]
    assert "models" not in alone.summary
    run = repo.run(f"{LIST} --reuse {alone.folder}")
    assert {line["arm"] for line in run.lines if line["reused_from"]} == set(ARMS[2:4])
    assert run.summary["extended"]


def test_the_budget_admits_whole_blocks_of_all_models(repo):
    set_up(repo, solving_on(), solving_on(*MODELS), tasks=3)
    run = repo.run(f"{LIST} --budget 0.15 --concurrency 4", expect=3)
    assert sorted(line["arm"] for line in run.lines) == sorted(ARMS * 2)


def test_the_same_crash_in_every_arm_of_one_model_stops_the_run(repo):
    crashing = '[ "$2" = test/b ] && exit 7\n' + solving_on(*MODELS)
    set_up(repo, crashing, crashing, tasks=1)
    run = repo.run("--model test/a,test/b --repeat 10 --concurrency 1", expect=3)
    assert "Every arm on test/b had the same crash" in run.summary["stop"]["detail"]
    assert len(run.record["crashed_alike"]) == 16


def test_the_plan_counts_every_models_comparison(repo):
    set_up(repo, solving_on(), solving_on(*MODELS), tasks=6)
    plan = repo.run(f"{LIST} --dry-run").out
    assert "36, from 2 arms x 3 models x 6 tasks" in plan
    assert plan.count("(baseline)") == plan.count("a verdict takes at least 7") == 3


def test_an_arm_is_declared_without_a_skill_on_each_model(repo, provider):
    repo.task("t", after=None, toml='[[expect]]\nskill = "pdf"\n')
    skill = "---\nname: pdf\ndescription: Reads a PDF.\n---\nRead it.\n"
    repo.commit({"armrunner.toml": f'[arm]\nskills = ["skills"]\n{provider.config}', "skills/pdf/SKILL.md": skill})
    arguments = "--agent basic --arms default,working --tasks tasks --model mock/a,mock/b --dry-run"
    plan = repo.run(arguments, env={"MOCK_KEY": provider.server.key}).out
    assert all(f"cannot compare working@mock/{each} with default@mock/{each}," in plan for each in "ab")


def test_check_compares_within_each_model(repo):
    repo.commit({"armrunner.toml": '[arm]\ninstructions = ["rules.md"]\n', "rules.md": "Be brief.\n"})
    repo.write({"rules.md": "Be kind.\n"})
    shown = repo.run("check --agent basic --sandbox off --arms ref:HEAD,working --model ollama/a,ollama/b").out
    assert [line for line in shown.splitlines() if " against " in line] == [
        f"working@{model} against ref:HEAD@{model}:" for model in ("ollama/a", "ollama/b")
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--model test/a,test/a", "'test/a' is named twice"),
        ("--model test/a,", "has an empty entry"),
        ("--model scripted,test/a", "'scripted' cannot be in a list"),
        ("--model replay:old,test/a", "A replay cannot be in a list"),
        (f"{LIST} --arms working,own", "'own' has a model of its own"),
        (f"doctor {LIST} --arms working,own", "'own' has a model of its own"),
        (f"{LIST} --budget 5 --trial-budget 1", "each of 6 arms"),
        (f"bisect --good HEAD~1 --bad HEAD {LIST}", "A search follows one model"),
    ],
)
def test_what_cannot_go_with_a_list_is_refused(repo, arguments, cause):
    repo.commit({"arms/own.toml": 'model = "test/z"\n'})
    set_up(repo, "", "", tasks=1)
    assert cause in repo.refusal(arguments)
