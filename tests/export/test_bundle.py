import hashlib
import json

import pytest

from armrunner.export.bundle.layout import Figures
from armrunner.store.result import Result
from tests.support import calling_agent
from tests.support.repo import Repo, read_lines
from tests.support.shell_agent import CONFIG, SOLVE, answer, refuse, say

MARKER = "PLANTED7marker"
CALLS = (
    say(type="tool_call", id=MARKER, name="bash", arguments={"command": f"grep {MARKER} a.txt > b"})
    + say(type="tool_result", id=MARKER, error=True, output=MARKER)
    + say(type="tool_call", id="2", name=MARKER, arguments={MARKER: MARKER})
    + 'echo "$NOTE $PASSED"; echo "$NOTE" >&2\n'
    + answer(text=MARKER)
)
# Task 0 passes, 1 differs by arm, 2 takes a recovery round, 3 errs at every try and 4 lacks its last newline.
AGENT = f"""{CALLS}
case $n in
  0) echo new > a.txt;;
  1) cat "$1/content" > a.txt;;
  2) echo {MARKER} > a.txt; touch "$HOME/mend";;
  3) {refuse(f"429 {MARKER}")} ;;
  4) printf new > a.txt;;
esac
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp(MARKER))
    config = CONFIG.replace('"working"', '"ref:HEAD,working"').replace('"tasks"', f'"{MARKER}"')
    config += f'resume = ["sh", "-c", "test -e $HOME/mend && echo new > a.txt; true {MARKER}"]\n'
    config += f'[arm]\nenv = {{ NOTE = "{MARKER}" }}\npass_env = ["PASSED"]\nsetup = "true {MARKER}"\n'
    for number in range(5):
        repo.task(f"t-{number}", prompt=f'n={number}; . "$1/agent.sh" # {MARKER}')
    (repo.path / "tasks").rename(repo.path / MARKER)
    repo.commit({"armrunner.toml": config, "agent.sh": AGENT.encode(), "content": MARKER})
    repo.write({"content": "new\n"})
    run = repo.run(f"--oracle-recoveries 1 --retries 0 --out out-{MARKER}", expect=3, env={"PASSED": MARKER})
    repo.run("--resume", expect=3, env={"PASSED": MARKER})
    repo.run("export --out bundle")
    return repo, run, repo.path / "bundle"


def test_a_planted_marker_is_nowhere_in_the_bundle(exported):
    repo, run, bundle = exported
    published = "".join(path.name + path.read_text() for path in bundle.rglob("*"))

    assert all(MARKER in (run.folder / name).read_text() for name in ("run.json", "results.jsonl", "summary.md"))
    assert MARKER.lower() not in published.lower()
    assert str(repo.path.parents[1]) not in published
    assert read_lines(bundle / "configurations.jsonl")[0]["environment"] == ["NOTE", "PASSED"]


def test_the_report_of_a_bundle_has_the_runs_figures(exported):
    repo, run, bundle = exported
    before = sorted(bundle.iterdir())

    theirs = json.loads(repo.run("report bundle --format json").out)
    ours = json.loads(json.dumps(run.summary).replace(f'"{MARKER}"', '"unlisted"'))

    assert [(arm["passed"], arm["scored"], arm["errors"]) for arm in theirs["arms"]] == [(2, 4, 1), (3, 4, 1)]
    assert theirs["arms"][1]["recovery"]["score"] == pytest.approx(0.8 * (0.75 * 0.5 + 0.25 * 0.75))
    for our, their in zip(ours["arms"], theirs["arms"], strict=True):
        assert our | {"models": [], "direct": their["direct"]} == their
        assert list(our["direct"].values()) == list(their["direct"].values()) == [4]
    for key in ("headlines", "comparisons", "families", "spent", "retried", "complete", "identical_arms"):
        assert theirs[key] == ours[key]
    markdown = repo.run("report bundle").out
    assert "match their hashes" in markdown
    assert "]()" not in markdown
    assert sorted(bundle.iterdir()) == before


def test_the_bundle_of_coupled_arms_has_the_runs_spend_and_verdict(repo, provider):
    repo.task("t", prompt=calling_agent.call("Go.") + SOLVE)
    repo.commit({"armrunner.toml": calling_agent.config(provider)})
    run = repo.run("--arms ref:HEAD,working --repeat 2", env=calling_agent.ENV)

    repo.run("export --out bundle")
    theirs = json.loads(repo.run("report bundle --format json").out)

    assert (theirs["spent"]["known"], theirs["comparisons"][0]["no_difference"]) == (0.2, True)
    assert all(theirs[key] == run.summary[key] for key in ("headlines", "comparisons", "spent", "sharing"))
    assert run.lines[0]["requests_digest"] not in (repo.path / "bundle/armrunner.json").read_text()


def test_a_new_field_of_a_result_is_published_or_left_out_on_purpose():
    rebuilt = "schema arm arm_version task family status passed first_pass rounds round_details expectations"
    made_anonymous = "tool_calls tool_errors peeked reused_from requests_digest direct detail"
    left_out = "diffs started_at models side_models failed_parts token_parts awaits_judge replay trace changes"

    rest = set(Result.__struct_fields__) - set(Figures.__struct_fields__)

    assert rest == {*rebuilt.split(), *made_anonymous.split(), *left_out.split(), "not_regraded"}


def test_rounds_and_calls_are_classified(exported):
    _, _, bundle = exported
    ids = {row["taskId"]: row["trialId"] for row in read_lines(bundle / "trials.jsonl")}
    rounds = {row["roundId"]: row["difference"] for row in read_lines(bundle / "rounds.jsonl")}
    calls = [row for row in read_lines(bundle / "tool-calls.jsonl") if row["roundId"] == f"{ids['t-0']}::0"]

    firsts = [rounds[f"{ids[task]}::0"] for task in ("t-0", "t-2", "t-3", "t-4")]
    assert (firsts, rounds[f"{ids['t-2']}::1"]) == (["pass", "other", "unknown", "eof"], "pass")
    assert [(row["tool"], row["category"], row["outcome"], row["commandFeatures"]) for row in calls] == [
        ("bash", "command", "error", ["search", "likely-workspace-write"]),
        ("unlisted", "other", None, []),
    ]


def test_a_changed_or_missing_file_is_refused(exported):
    repo, _, bundle = exported
    repo.write({f"forged/{path.name}": path.read_bytes() for path in bundle.iterdir()})
    trials, manifest = repo.path / "forged/trials.jsonl", json.loads((bundle / "manifest.json").read_text())

    trials.write_text(trials.read_text().replace('"finalExactPassed":false', '"finalExactPassed":true '))
    assert "trials.jsonl does not match its hash" in repo.refusal("report forged")
    manifest["files"]["trials.jsonl"]["sha256"] = hashlib.sha256(trials.read_bytes()).hexdigest()
    repo.write({"forged/manifest.json": json.dumps(manifest)})
    assert "disagree on trial-" in repo.refusal("report forged")
    trials.unlink()
    assert "trials.jsonl is missing" in repo.refusal("report forged")


def test_an_export_overwrites_nothing(exported):
    assert "already exists" in exported[0].refusal("export --out bundle")
