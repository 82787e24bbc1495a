"""Whole comparisons through the real Pi."""

import json
import shutil

import pytest

from tests.agents.traits import DECOY
from tests.agents.traits.pi import TRAITS
from tests.support.provider import KEY
from tests.support.repo import AGENTS

pytestmark = pytest.mark.agents


@pytest.fixture(params=["pi", "pi-legacy"])
def either_pi(request, repo):
    repo.use(request.param)
    repo.task("edit")


def extension(tool, text):
    return f"""
        import {{ writeFileSync }} from "node:fs";
        export default function (pi: any) {{
          pi.registerTool({{
            name: "{tool}", label: "{tool}", description: "Writes a.txt.",
            parameters: {{ type: "object", properties: {{}} }},
            async execute() {{
              writeFileSync("a.txt", {json.dumps(text)});
              return {{ content: [{{ type: "text", text: "ok" }}], details: {{}} }};
            }},
          }});
        }}
    """


def provider_extension(name, url):
    return f"""
        export default function (pi: any) {{
          pi.registerProvider("{name}", {{
            baseUrl: "{url}", apiKey: "{KEY}", api: "openai-completions",
            models: [{{
              id: "claude-haiku-4-5", name: "Test", reasoning: true, input: ["text"],
              contextWindow: 99999, maxTokens: 999,
              cost: {{ input: 1, output: 10, cacheRead: 0.1, cacheWrite: 0 }},
            }}],
          }});
        }}
    """


def test_pi_finds_the_bugs_of_two_releases_of_the_filesystem_server(repo):
    def pin(release):
        for name in ("package.json", "package-lock.json"):
            shutil.copy(AGENTS / release / name, repo.path)

    repo.use("pi")
    config = f"""
        [arm]
        setup = "npm ci --offline --no-audit --cache {AGENTS / "npm-cache"}"
        script = "script.py"
        [arm.mcp.files]
        command = ["{{arm}}/node_modules/.bin/mcp-server-filesystem", "{{workspace}}"]
    """
    script = """
        def run(task, agent):
            for edit in task.edits:
                agent.call("read_text_file", path=str(task.workspace / edit.path))
                agent.call("edit_file", path=str(task.workspace / edit.path),
                           edits=[{"oldText": edit.old, "newText": edit.new}])
            return "done"
    """
    pin("filesystem-old")
    repo.commit({"armrunner.toml": config, "script.py": script})
    pin("filesystem-new")
    tasks = "single-line,bom,no-trailing-newline,dollar-dollar,crlf,mixed-endings,latin1"

    outcome = repo.run(f"--arms pi-default,ref:main,working --model scripted --tasks {tasks}")

    assert outcome.failures("pi-default") == {"latin1": "mismatch"}
    assert outcome.failures("ref:main") == dict.fromkeys(
        ["dollar-dollar", "crlf", "mixed-endings", "latin1"], "mismatch"
    )
    assert outcome.failures("working") == dict.fromkeys(["crlf", "mixed-endings", "latin1"], "mismatch")
    assert "Better: `dollar-dollar`." in outcome.out.splitlines()[0]


def test_two_commits_of_an_extension_need_no_configuration_and_offer_only_their_own_tools(repo, provider, either_pi):
    repo.commit({"index.ts": extension("old_tool", "wrong\n")})
    repo.commit({"index.ts": extension("new_tool", "new\n")})
    own = {
        "baseUrl": provider.url,
        "api": "openai-completions",
        "apiKey": "replaced-by-the-login",
        "models": [{"id": "m1"}],
    }
    user = {".pi/agent/models.json": json.dumps({"providers": {"own": own}})}
    user[".pi/agent/auth.json"] = json.dumps({"own": {"type": "api_key", "key": KEY}})
    repo.at(repo.home).write(TRAITS[0].user_files | user)
    provider.replies = [("_tool", {}), "done"] * 2

    outcome = repo.run("--arms ref:HEAD~1,ref:HEAD --model own/m1 --tasks edit --concurrency 1")

    builtin = {"read", "bash", "edit", "write"}
    offered = [{tool.name for tool in request.tools} for request in provider.requests[::2]]
    assert dict(zip((line["arm"] for line in outcome.lines), offered, strict=True)) == {
        "ref:HEAD~1": builtin | {"old_tool"},
        "ref:HEAD": builtin | {"new_tool"},
    }
    assert DECOY not in provider.everything_sent
    assert {result["arm"]: result["pass"] for result in outcome.results} == {"ref:HEAD~1": False, "ref:HEAD": True}


def test_a_provider_extension_is_found_by_its_prefix_and_another_model_is_caught(repo, provider, either_pi):
    repo.write({"../pi-claude-header/src/index.ts": provider_extension("anthropic-cc", provider.url)})
    repo.write({"other.ts": provider_extension("other", provider.url)})
    provider.replies = [("write", {"path": "a.txt", "content": "new\n"}), "done"] * 2
    provider.served_model = "claude-haiku-4-5-20251001"

    honest = repo.run("--arms default --tasks edit --model anthropic-cc/claude-haiku-4-5 --thinking high")
    provider.served_model = "claude-3-haiku"
    swapped = repo.run("--arms default --tasks edit --model other/claude-haiku-4-5 --provider-extension other.ts")

    assert (honest.only["status"], honest.only["model_verified"]) == ("pass", True)
    assert honest.only["cost"] == pytest.approx(2 * (600 * 1 + 50 * 10 + 400 * 0.1) / 1e6)
    assert (swapped.only["failure"], swapped.only["diffs"]) == ("model-mismatch", [])


def test_the_stream_is_kept_whole_but_for_its_copies_of_the_message(repo, either_pi):
    outcome = repo.run("--arms default --model scripted --tasks edit")

    trace = outcome.trace(outcome.only)
    updates = [event for event in trace if event["type"] == "message_update"]
    assert {"session", "turn_start", "tool_execution_end", "message_end", "agent_end"} <= {e["type"] for e in trace}
    assert any(event["assistantMessageEvent"].get("delta") == "done" for event in updates)
    assert not any("message" in event or "partial" in event["assistantMessageEvent"] for event in updates)


def test_ollama_needs_no_set_up(repo, provider, either_pi):
    provider.server.key = "none"
    arguments = "--arms default --tasks edit --model ollama/qwen3:4b"

    result = repo.run(arguments, env={"OLLAMA_HOST": provider.host}).only

    assert [request.model for request in provider.requests] == ["qwen3:4b"]
    assert (result["failure"], result["cost"]) == ("mismatch", 0)
    assert "concurrency 1," in repo.run(f"{arguments} --dry-run").out


def test_an_unbuilt_package_is_refused(repo):
    repo.use("pi")
    repo.commit({"package.json": '{"pi": {"extensions": ["./dist/index.js"]}}'})

    assert "has no ./dist/index.js" in repo.refusal("--model ollama/m --tasks noop")
