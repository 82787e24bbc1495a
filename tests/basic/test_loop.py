import subprocess
import sys

from tests.basic.harness import DONE, call, completion


def test_a_conversation_from_prompt_to_answer(agent):
    arguments = {"path": "a/b.txt", "content": "é\r\n"}
    outcome = agent.run(completion(call("write_file", arguments), text="Écrire"), DONE, prompt="ü\r\n")
    assert outcome.status == 0
    assert outcome.events == [
        {"type": "loaded", "tools": ["read_file", "write_file", "shell"]},
        {"type": "model", "model": "m-2026", "text": "Écrire", "usage": None, "cost": None},
        {"type": "tool_call", "id": "c1", "name": "write_file", "arguments": arguments},
        {"type": "tool_result", "id": "c1", "error": False, "output": "Wrote 4 bytes to a/b.txt."},
        {"type": "model", "model": "m-2026", "text": "done", "usage": None, "cost": None},
    ]
    assert (agent.workspace / "a/b.txt").read_bytes() == "é\r\n".encode()
    messages = outcome.requests[1]["messages"]
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "tool"]
    assert messages[1]["content"] == "ü\r\n"
    assert agent.endpoint.paths[0] == "/v1/chat/completions"


def test_malformed_calls_become_errors_that_the_model_sees(agent):
    write = {"path": "x", "content": ""}
    calls = [
        call("write_file", '{"path": ', "a"),
        call("write_file", "[1]", "b"),
        call("write_file", '{"path": NaN}', "c"),
        call("teleport", {}, "d"),
        call("write_file", write, None),
        {"id": "e"},
    ]
    outcome = agent.run(completion(*calls), DONE)
    expected = [
        "not valid JSON",
        "JSON object",
        "not valid JSON",
        "read_file, write_file",
        "no id",
        "no tool",
    ]
    assistant, *answers = outcome.requests[1]["messages"][2:]
    for (error, output), answer, words in zip(outcome.results, answers, expected, strict=True):
        assert error and words in output and answer["content"] == output
    assert [each["id"] for each in assistant["tool_calls"]] == [each["tool_call_id"] for each in answers]
    assert assistant["tool_calls"][0]["function"]["arguments"] == "{}"
    assert not (agent.workspace / "x").exists()


def test_server_dialects_are_understood_and_reasoning_goes_back(agent):
    made = {
        "id": "a",
        "function": {"name": "shell", "arguments": {"command": "echo hi"}},
        "extra_content": [1],
    }
    message = {"content": [{"type": "text", "text": "so"}], "reasoning_details": [2], "tool_calls": [made]}
    outcome = agent.run({"choices": [{"message": message}]}, DONE)
    assert outcome.results == [(False, "hi\n")]
    assert (outcome.of("model")[0]["model"], outcome.of("model")[0]["text"]) == (None, "so")
    sent_back = outcome.requests[1]["messages"][2]
    assert (sent_back["reasoning_details"], sent_back["tool_calls"][0]["extra_content"]) == ([2], [1])


def test_a_killed_conversation_is_repaired_and_continued(agent):
    calls = [call("shell", {"command": "echo one"}, "a"), call("shell", {"command": "kill -9 $PPID"}, "b")]
    assert agent.run(completion(*calls), prompt="first").status == -9
    with agent.session.open("a") as session:
        session.write('{"role": "to')
    agent.run(DONE, prompt="second")
    messages = agent.run(DONE, prompt="third").requests[0]["messages"][1:]
    assert [message.get("tool_call_id") or message["content"] for message in messages] == [
        *("first", None, "a", "b"),
        *("second", "done", "third"),
    ]
    assert messages[2]["content"] == "one\n"
    assert "stopped" in messages[3]["content"]


def test_instructions_and_skills_join_the_system_prompt(agent):
    notes = agent.file("notes.md", "Prefer tabs.")
    folded = agent.file("a/SKILL.md", "---\nname: tidy\ndescription: >\n  Sorts\n  imports.\nx: y\n---\nBODY")
    quoted = agent.file("b/SKILL.md", '---\ndescription: "Says: \\"hi\\""\n---\n')
    skills = [file.removesuffix("/SKILL.md") for file in (folded, quoted)]
    system = agent.run(DONE, instructions=[notes], skills=skills).requests[0]["messages"][0]["content"]
    assert "Prefer tabs." in system
    assert f'- tidy ({folded}): Sorts imports.\n- b ({quoted}): Says: "hi"\n\nThe working directory is' in system


def test_a_missing_skill_is_a_load_failure(agent):
    kind, message = agent.run(skills=[str(agent.workspace)]).failure
    assert kind == "arm-not-loaded" and "SKILL.md" in message


def test_an_unknown_setting_is_refused(agent):
    outcome = agent.run(extentions=[])
    assert outcome.status == 2 and "extentions" in outcome.stderr


def test_starting_imports_neither_the_runner_nor_anything_slow():
    code = "import sys, armrunner.basic.__main__; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split()
    assert {name.split(".")[1] for name in modules if name.startswith("armrunner.")} == {"basic", "gc_tuning"}
    assert not {"mcp", "anyio", "asyncio", "pydantic"} & set(modules)
