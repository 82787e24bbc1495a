from tests.basic.harness import Agent, Endpoint
from tests.bundled.edit_tools.harness import FOLDER, NAMES, patch_of


def test_each_file_gives_the_bundled_agent_one_working_tool(tmp_path):
    with Endpoint() as endpoint:
        agent = Agent(tmp_path, endpoint)
        outcome = agent.run_calls(
            ("write_file", {"path": "f", "content": "1\n"}),
            ("edit_text", {"path": "f", "old_text": "1", "new_text": "2"}),
            ("apply_patch", {"patch": patch_of("*** Update File: f", "-2", "+3")}),
            ("edit_batch", {"edits": [{"path": "f", "old_text": "3", "new_text": "4"}]}),
            ("edit_text", {"path": "f", "old_text": "3", "new_text": "5"}),
            extensions=[str(FOLDER / f"{name}.py") for name in NAMES],
            builtin_tools=[],
        )
        endpoint.shutdown()
    assert tuple(outcome.offered) == NAMES
    assert [error for error, _ in outcome.results] == [False, False, False, False, True]
    assert (agent.workspace / "f").read_text() == "4\n"
