"""What the preflight and `check` say of each part of an arm."""

import pytest

from tests.support.acting import write_tasks
from tests.support.provider import KEY

CONFIG = 'agent = "basic"\nmodel = "scripted"\n[arm]\n'


def skill(name, description="Does it.", body="Do it well."):
    return {f"skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"}


def test_check_names_each_file_that_differs_and_when_it_is_met(repo):
    others = dict.fromkeys(["rules.md", "skills/b/references/more.md", "README.md", "elsewhere/x.md"], "one")
    toml = CONFIG + 'skills = ["skills"]\ninstructions = ["rules.md"]\nenv.DATA = "{arm}/data"'
    repo.commit({"armrunner.toml": toml} | skill("a") | skill("b") | others)
    repo.write(skill("a", description="Other.") | skill("b", body="Other.") | dict.fromkeys([*others, "data"], "two"))

    checked = repo.run("check --arms ref:HEAD,working")

    assert checked.out.partition("  files that differ")[2].split("\n\n")[0].split("\n") == [
        ", and that the model meets in each request:",
        *("    rules.md", "    skills/a/SKILL.md"),
        "  files that differ, and that the model meets on use:",
        *("    skills/b/SKILL.md", "    skills/b/references/more.md"),
        "  files that differ, and that the model never meets:",
        *("    README.md", "    data", "    elsewhere/x.md"),
    ]
    assert checked.err.count("which its variable DATA names") == 1
    assert "The arm 'ref:HEAD' has no data" in checked.err


def test_a_glob_is_expanded_in_each_version_and_a_ref_without_the_skill_is_not_excused(repo):
    write_tasks(repo, {"one": {"prompt": "Go.", "expect": [{"skill": "b"}]}}, CONFIG + 'skills = ["skills/*"]')
    repo.commit(skill("a") | {"skills/README.md": "About."})
    repo.write(skill("b"))

    record = repo.run("--arms default,ref:HEAD,working --tasks tasks").record

    assert [arm["config"].get("skills") for arm in record["arms"]] == [None, ["skills/a"], ["skills/a", "skills/b"]]
    assert record["declared_without"] == {"default": ["skill b"]}
    repo.write({"armrunner.toml": CONFIG + 'skills = ["skils/*"]'})
    assert "skils/* matches nothing" in repo.refusal("check --arms working")


def test_a_failed_npm_ci_shows_its_cause(repo):
    said = ["code EUSAGE", "Missing: left-pad from lock file", "Usage:", *["[--flag]"] * 30]
    repo.write(
        {"armrunner.toml": CONFIG + 'setup = "cat said; exit 1"', "said": "".join(f"npm error {x}\n" for x in said)}
    )

    refusal = repo.refusal("check --arms working")

    assert "Missing: left-pad" in refusal
    assert "--flag" not in refusal


def test_a_skill_is_not_tried_on_text_edits_without_a_warning(repo, provider):
    repo.commit({"armrunner.toml": CONFIG + 'skills = ["skills"]\n' + provider.config} | skill("a"))
    plan = "--arms default,working --model mock/m1 --dry-run"

    assert "the bundled ones, which only edit text" in repo.run(plan, env={"MOCK_KEY": KEY}).out
    assert "only edit text" not in repo.run(f"{plan} --tasks single-line", env={"MOCK_KEY": KEY}).out


@pytest.mark.agents
def test_a_skill_that_pi_drops_is_refused_and_one_for_users_alone_is_not(repo):
    repo.use("pi")
    manual = skill("manual", description="Does it.\ndisable-model-invocation: true")
    repo.commit({"armrunner.toml": CONFIG.replace("basic", "pi") + 'skills = ["skills"]'} | manual)
    repo.write(skill("sound") | skill("torn", description="Checks two things: spelling and tone."))

    repo.run("check --arms ref:HEAD")

    assert "pi leaves out the skill in skills/torn/SKILL.md." in repo.refusal("check --arms working")


@pytest.mark.agents
def test_what_a_plugins_code_puts_into_the_first_request_is_met_in_each_request(repo):
    repo.use("opencode")
    plugin = """
        import { readFileSync } from "node:fs";
        const rules = readFileSync(new URL("rules.md", import.meta.url), "utf8");
        export const Kit = async () => ({
            "experimental.chat.system.transform": async (_, out) => void out.system.push(rules),
        });
    """
    files = dict.fromkeys(["rules.md", "README.md"], "Always greet the user.") | {"helper.js": "// one"}
    repo.commit(
        files | {"armrunner.toml": CONFIG.replace("basic", "opencode") + 'plugins = ["kit.js"]', "kit.js": plugin}
    )
    repo.write(dict.fromkeys(["rules.md", "README.md"], "Never greet the user.") | {"helper.js": "// two"})
    repo.write({"kit.js": plugin + "// edited"})

    checked = repo.run("check --arms ref:HEAD,working")

    assert checked.out.partition("  files that differ")[2].split("\n\n")[0].split("\n") == [
        *(", and that the model meets in each request:", "    rules.md"),
        *("  files that differ, and that the model meets on use:", "    kit.js"),
        *("  files that differ, and that the model meets if the arm's code uses it:", "    helper.js"),
        *("  files that differ, and that the model never meets:", "    README.md"),
    ]


def test_a_skill_at_the_top_does_not_take_in_translated_readmes_or_ci(repo):
    files = dict.fromkeys([".github/workflows/ci.yml", "README.zh-CN.md", "security-rules.md"], "one")
    repo.commit(files | {"armrunner.toml": CONFIG + 'skills = ["."]', "SKILL.md": skill("a")["skills/a/SKILL.md"]})
    repo.write(dict.fromkeys(files, "two"))

    checked = repo.run("check --arms ref:HEAD,working")

    assert checked.out.partition("  files that differ")[2].split("\n\n")[0].split("\n") == [
        *(", and that the model meets on use:", "    security-rules.md"),
        *(
            "  files that differ, and that the model never meets:",
            "    .github/workflows/ci.yml",
            "    README.zh-CN.md",
        ),
    ]


def test_a_test_that_quotes_a_description_is_not_said_to_be_in_the_request(repo):
    def version(text):
        quoting = dict.fromkeys(["tests/tools.py", "tools.test.ts", "words.txt"], f'"{text}",')
        return quoting | {"tools.py": f'def ping() -> str:\n    """{text}"""\n'}

    repo.commit(version("Answers at once.") | {"armrunner.toml": CONFIG + 'extensions = ["tools.py"]'})
    repo.write(version("Answers in a while."))

    checked = repo.run("check --arms ref:HEAD,working")

    assert checked.out.partition("  files that differ")[2].split("\n\n")[0].split("\n") == [
        *(", and that the model meets in each request:", "    tools.py", "    words.txt"),
        *("  files that differ, and that the model meets if the arm's code uses it:", "    tests/tools.py"),
        "    tools.test.ts",
    ]


@pytest.mark.agents
def test_another_agents_hooks_are_no_part_of_a_pi_package(repo):
    repo.use("pi")
    files = dict.fromkeys(["hooks/hooks.json", "skills/a/more.md"], "one")
    toml = CONFIG.replace("basic", "pi") + 'extensions = ["."]'
    repo.commit(files | skill("a") | {"armrunner.toml": toml, "package.json": '{"pi": {"skills": ["skills"]}}'})
    repo.write(dict.fromkeys(files, "two"))

    checked = repo.run("check --arms ref:HEAD,working")

    assert checked.out.partition("  files that differ")[2].split("\n\n")[0].split("\n") == [
        *(", and that the model meets on use:", "    skills/a/more.md"),
        *("  files that differ, and that the model meets if the arm's code uses it:", "    hooks/hooks.json"),
    ]
