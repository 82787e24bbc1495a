"""A run that is hard to show: three arms, long names, and differences that are easy to miss."""

import runpy

from tests.support.repo import CHECKOUT
from tests.support.shell_agent import CONFIG, SOLVE, answer
from tests.support.traced import call

BASELINE = "ref:release/2026-autumn_maintenance-branch"
RIVAL = "ref:feature/replace_whitespace_matching_with_fuzzy_anchors"
FLAKY, INDENT, HEBREW, SOUND = (
    "a-flaky_migration_of_the_customer_notification_preferences",
    "compose-indent",
    "locale-hebrew",
    "rename-sound",
)
HEBREW_LINE = 'names = ["אבג", 12, "דהו", 34]'
UNSEEN = "zero\u200bwidth\u200f no\xa0break e\u0301 literal\\u200b"
_PROMPT = "# " + "Change the file as the ticket asks, and leave every other byte as it is. " * 4


def awkward_run(repo, scratch):
    """Both other arms always fail INDENT and HEBREW. They fail FLAKY in all but one attempt, each time differently."""
    expected = {FLAKY: "new\n", INDENT: "    build: .\n", HEBREW: f"{HEBREW_LINE}\n", SOUND: "new\n"}
    for number, (task, after) in enumerate(expected.items()):
        family = "notifications_and_preferences/migrations" if task == FLAKY else task.partition("-")[0]
        prompt = f'{_PROMPT}\nn={number}; . "$1/agent.sh"'
        repo.task(task, after=after.encode(), prompt=prompt, toml=f'family = "{family}"\n')

    def script(name, parts_at, indent, number):
        reads = [call("read", "line\n" * 12, path=f"src/{step}.txt") for step in range(12)]
        reads[0] = call("mcp_filesystem_server_read_multiple_files", f"{UNSEEN}\n\tkey: value  \n", text="\tnew \n")
        if parts_at:
            reads[parts_at] = call("read", f"Only {name} reads this.", path=f"src/{parts_at}.txt")
        flaky = f'k=1; until mkdir {scratch}/{name}$k; do k=$((k+1)); done; [ $k = 3 ] || echo "{name}-slip-$k" > a.txt'
        cases = [
            f"0) {flaky if parts_at else ':'};;",
            f"1) echo '{indent}build: .' > a.txt;;",
            f"2) echo '{HEBREW_LINE.replace('12', number)}' > a.txt;;",
        ]
        return f"{''.join(reads)}{SOLVE}case $n in {' '.join(cases)} esac\n{answer()}"

    repo.commit({"armrunner.toml": CONFIG, "agent.sh": script("baseline", 0, "    ", "12")})
    repo.git("branch", BASELINE.removeprefix("ref:"))
    repo.commit({"agent.sh": script("rival", 9, "   ", "13")})
    repo.git("branch", RIVAL.removeprefix("ref:"))
    repo.write({"agent.sh": script("working", 3, "  ", "21")})
    return repo.run(f"--arms {BASELINE},{RIVAL},working --repeat 3")


def grown(folder, copy, trials):
    """A copy of a run whose tasks are repeated, each under its name and a number, until it has so many trials."""
    return runpy.run_path(CHECKOUT / "scripts/measure_page.py")["grown"](folder, copy, trials).path
