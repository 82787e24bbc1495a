CONFIG = 'agent = "basic"\nmodel = "scripted"\narms = "working"\ntasks = "tasks"\n[arm]\nscript = "script.py"\n'


def test_a_script_builds_calls_from_output_and_can_differ_by_arm_and_task(repo):
    script = """
        def run(task, agent):
            print("a script's prints stay out of the summary")
            assert not hasattr(task.workspace, "write_text")
            if agent.call("read_file", path="absent").failed and (agent.arm, task.id) == ("working", "one"):
                text = agent.call("read_file", path=task.workspace / task.edits[0].path)
                assert not text.failed
                agent.call("write_file", path="a.txt", content=text.replace("old", "new"))
    """
    repo.task("one")
    repo.task("two")
    repo.commit({"armrunner.toml": CONFIG, "script.py": script})

    outcome = repo.run("--arms ref:HEAD,working")

    assert [(r["arm"], r["task"]) for r in outcome.results if r["pass"]] == [("working", "one")]
    assert outcome.summary["errors"] == []
    assert "prints stay out" not in outcome.out


def test_a_script_that_raises_is_an_error_with_its_line_and_is_not_retried(repo):
    repo.task("one")
    repo.write({"armrunner.toml": CONFIG, "script.py": "def run(task, agent):\n    agent.call('read_fil', path='a')\n"})

    (line,) = repo.run(expect=3).lines

    assert (line["status"], line["failure"]) == ("error", "script")
    assert "script.py, line 2, raised LookupError: the agent offers no tool 'read_fil'. Did you mean" in line["detail"]


def test_a_run_keeps_the_script_that_it_began_with(repo):
    repo.task("one")
    solving = "def run(task, agent):\n    agent.call('write_file', path='a.txt', content=task.edits[0].content)\n"
    repo.write({"armrunner.toml": CONFIG, "script.py": solving})
    repo.run()
    repo.write({"script.py": "raise SystemExit"})

    assert [line["status"] for line in repo.run("--resume --repeat 2").lines] == ["pass", "pass"]


def test_an_own_step_is_read_for_retried_and_backed_up_as_the_built_in_tools_are(repo):
    tool = """
        from pathlib import Path

        def swap(path: str, old: str, new: str) -> str:
            "Replace text."
            before, after = Path(path).read_text().split(old)
            Path(path).write_text(before + new + after)
            return "swapped"
    """
    script = """
        def run(task, agent):
            return agent.use_builtins(replace=lambda e: agent.call("swap", path=e.path, old=e.old, new=e.new))
    """
    repo.write({"armrunner.toml": CONFIG + 'extensions = ["tool.py"]', "tool.py": tool, "script.py": script})

    results = repo.run("--tasks single-line,stale-must-recover,empty-file").results

    assert {result["task"]: (result["pass"], result["tool_calls"]) for result in results} == {
        "single-line": (True, {"read_file": 1, "swap": 1}),
        "stale-must-recover": (True, {"read_file": 2, "swap": 2}),
        "empty-file": (True, {"write_file": 1}),
    }


def test_a_misspelt_step_or_one_that_returns_nothing_is_an_error(repo):
    repo.task("replce")
    repo.task("replace")
    script = "def run(task, agent):\n    agent.use_builtins(**{task.id: lambda edit: None})\n"
    repo.write({"armrunner.toml": CONFIG, "script.py": script})

    details = {result["task"]: result["detail"] for result in repo.run(expect=3).results}

    assert "Did you mean 'replace'?" in details["replce"]
    assert "must return what agent.call returned" in details["replace"]
