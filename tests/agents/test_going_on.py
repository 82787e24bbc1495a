"""Real CLIs that go on after what looks like their last event. Each pause is longer than the linger limit."""

import json

import pytest

from armrunner.trial.agent_output import LINGER_SECONDS
from tests.agents.switchboard import Switchboard
from tests.support.provider import KEY, Slowly

pytestmark = pytest.mark.agents

PAUSE = LINGER_SECONDS + 1.5
LATE_EDIT = f"sleep {PAUSE}; echo new > a.txt"
PI_WRITES = ("write", {"path": "a.txt", "content": "new\n"})
PI_EXTENSION = f"""
    import fs from "node:fs";
    import {{ setTimeout as sleep }} from "node:timers/promises";

    export default function (pi) {{
      const task = fs.existsSync("a.txt") && fs.readFileSync("a.txt", "utf8");
      let times = 0;
      const once = (event, act) => pi.on(event, () => (times++ ? undefined : act()));
      const say = (deliverAs) => () => void pi.sendUserMessage("Go on.", {{ deliverAs }});
      const editLate = () => sleep({PAUSE} * 1000).then(() => fs.writeFileSync("a.txt", "new\\n"));
      if (task === "follow-up") once("agent_end", say("followUp"));
      if (task === "steer") once("agent_end", say("steer"));
      if (task === "settled") once("agent_settled", say("followUp"));
      if (task === "slow-end") once("agent_end", editLate);
      if (task === "slow-shutdown") once("session_shutdown", editLate);
      if (task === "lingers") setInterval(() => {{}}, 1000);
      if (task === "unseen") {{
        once("agent_end", () => sleep(300).then(say("followUp")));
        pi.on("session_shutdown", () => sleep(2000));
      }}
    }}
"""


def run_tasks(repo, installed, replies, config, options=""):
    """A task for each list of replies, all at once. Its a.txt starts as its name."""
    repo.use(installed)
    with Switchboard() as board:
        for task, its_replies in replies.items():
            repo.task(task, before=task, prompt=f"This is the task {task}.")
            board.line(task, f"the task {task}.").replies = its_replies
        repo.write({"armrunner.toml": f"[arm]\nhooks_only = true\n{config}\n{board.config}"})
        arguments = f"--agent {installed.removesuffix('-legacy')} --model mock/m1 --arms working --tasks tasks/"
        outcome = repo.run(f"{arguments} --retries 0 --concurrency {len(replies)} {options}", env={"MOCK_KEY": KEY})
    return {result["task"]: result for result in outcome.results}


def endings(results):
    """A round that we ended has no exit code."""
    return {task: (r["failure"], r["model_calls"], r["round_details"][0]["exit_code"]) for task, r in results.items()}


def hooks(task, **events):
    def entry(hook):
        return [
            {"hooks": [hook | {"type": "command", "command": f"grep -qs {task} a.txt || exit 0; {hook['command']}"}]}
        ]

    return json.dumps({"hooks": {event: entry(hook) for event, hook in events.items()}})


def test_pi_is_ended_only_once_its_extensions_have_nothing_left_to_do(repo):
    repo.write({"more.js": PI_EXTENSION})
    replies = {task: ["done", Slowly(PAUSE, PI_WRITES)] for task in ("follow-up", "steer", "settled")}

    results = run_tasks(repo, "pi", replies | {"slow-shutdown": [], "lingers": []}, 'extensions = ["more.js"]')

    assert endings(results) == dict.fromkeys(replies, (None, 3, 0)) | {
        "slow-shutdown": (None, 1, 0),
        "lingers": ("mismatch", 1, None),
    }


def test_the_earlier_pi_goes_on_after_it_has_stopped_printing(repo):
    repo.write({"more.js": PI_EXTENSION})
    replies = {"slow-end": [], "unseen": ["done", Slowly(PAUSE + 2, PI_WRITES)], "lingers": []}

    results = run_tasks(repo, "pi-legacy", replies, 'extensions = ["more.js"]')

    assert endings(results) == {"slow-end": (None, 1, 0), "unseen": (None, 3, 0), "lingers": ("mismatch", 1, None)}
    assert (results["slow-end"]["tokens"]["input"], results["unseen"]["tokens"]["input"]) == (600, 1800)


def test_claude_code_is_left_to_its_background_work(repo):
    late_hook = hooks("hook", Stop={"command": LATE_EDIT, "asyncRewake": True})
    repo.write({"plugin/.claude-plugin/plugin.json": '{"name": "late"}', "plugin/hooks/hooks.json": late_hook})
    edit = Slowly(PAUSE, ("Bash", {"command": "echo new > a.txt"}))
    replies = {
        "command": [("Bash", {"command": LATE_EDIT, "run_in_background": True})],
        "woken": [("Bash", {"command": "sleep 2", "run_in_background": True}), "done", edit],
        "monitor": [("Monitor", {"command": LATE_EDIT, "description": "Edit", "timeout_ms": 60_000})],
        "hook": [],
    }

    results = run_tasks(repo, "claude", replies, 'plugins = ["plugin"]')

    assert endings(results) == {
        "command": (None, 3, 0),
        "woken": (None, 4, 0),
        "monitor": (None, 3, 0),
        "hook": (None, 1, 0),
    }


@pytest.mark.full
def test_work_that_outlasts_the_timeout_is_no_mismatch_and_spoils_no_right_files(repo):
    replies = {
        "wake-up": [("ScheduleWakeup", {"delaySeconds": 600, "reason": "Later", "prompt": "Go on.", "noop": False})],
        "server": [("Bash", {"command": "echo new > a.txt; sleep 600", "run_in_background": True})],
    }

    results = run_tasks(repo, "claude", replies, "", "--timeout 20")

    assert endings(results) == {"wake-up": ("timeout", 2, None), "server": (None, 2, None)}


def test_gemini_is_sent_back_to_work_by_one_hook_and_waits_for_another(repo):
    send_back = {"command": "mkdir ~/sent-back || exit 0; echo Go on. >&2; exit 2"}
    its_hooks = hooks("hooked", AfterAgent=send_back, SessionEnd={"command": LATE_EDIT})
    repo.write({"more/gemini-extension.json": '{"name": "more", "version": "1"}', "more/hooks/hooks.json": its_hooks})

    results = run_tasks(repo, "gemini", {"hooked": ["done", Slowly(PAUSE, "again")]}, 'extensions = ["more"]')

    assert endings(results) == {"hooked": (None, 2, 0)}
