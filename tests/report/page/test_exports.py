"""Pages that do not hold everything: one that travels alone, a large run's, a bundle's and a stopped run's."""

import shutil
import signal

from tests.support.awkward import grown
from tests.support.browser import IN_THE_BROWSER, address_of, expect, listed, scripts
from tests.support.repo import read_lines, wait_until
from tests.support.shell_agent import SOLVE, answer, refuse, two_arms
from tests.support.traced import MARKUP, call

pytestmark = IN_THE_BROWSER


def test_the_html_format_travels_alone_and_shows_damaged_traces_as_such(page, ran, tmp_path):
    repo, folder = ran
    copy = shutil.copytree(folder, tmp_path / "run")
    (copy / "traces/ref_HEAD/t-0#1.jsonl").unlink()
    with (copy / "traces/working/t-0#1.jsonl").open("ab") as file:
        file.write(b'{"type":"tool_ca')
    (tmp_path / "alone.html").write_text(repo.run(f"report {copy} --format html").out)
    shutil.rmtree(copy)

    page.goto(f"{(tmp_path / 'alone.html').as_uri()}#task=t-0")

    expect(page.locator(".warning")).to_contain_text(["The trace is missing", "The trace is torn"])
    expect(page.locator(".traces")).to_contain_text(MARKUP)
    expect(page.locator(".diff mark")).to_have_text("«CR»")
    expect(page.locator(".insight .heading .hint")).to_have_text(["3 traces, 1 missing", "4 traces, 1 torn"])
    assert scripts(page) == []


def test_a_large_run_reads_some_traces_at_first_and_view_reads_the_rest(page, ran, tmp_path):
    repo, folder = ran
    large = grown(folder, tmp_path / "run", 6780)

    repo.run(f"report {large} --format json")
    page.goto((large / "report.html").as_uri())

    expect(page.locator("#count")).to_have_text("Showing 50 of 2,543 tasks. The run has 3,390.")
    expect(page.locator("#insights")).to_contain_text("not all have been read")
    expect(page.locator("#left-out")).to_contain_text("leaves out the traces of 2,640 of the 3,390 attempts")
    assert (large / "report.html").stat().st_size < 1e6
    assert (len(list(large.glob("report-data/*.js"))), scripts(page)) == (750, [])
    page.goto(f"{page.url}#task=t-1.2")
    expect(page.locator("#block")).to_contain_text(f"armrunner view {large} adds them")

    opened = repo.run(f"view {large} --task t-1.2 --no-open").out.strip()
    repo.run(f"report {large} --format json")  # must not take them out again
    page.goto("about:blank")
    page.goto(opened)

    expect(page.locator(".traces")).to_contain_text("No match for")
    expect(page.locator(".insight .heading .hint")).to_have_text(["3,390 traces"] * 2)
    assert len(scripts(page)) == 1


def test_a_bundle_has_a_page_without_traces(page, ran, tmp_path):
    repo, folder = ran
    repo.run(f"export {folder} --out {tmp_path}/bundle")
    (tmp_path / "alone.html").write_text(repo.run(f"report {tmp_path}/bundle --format html").out)

    page.goto((tmp_path / "alone.html").as_uri())
    expect(listed(page)).to_have_count(3)
    expect(page.locator("#insights")).to_contain_text("no traces")
    kinds = ["wrong content: withheld", "EOF only: withheld", "wrong file set: withheld"]
    expect(page.locator("#grid .reason .exact")).to_have_text(kinds)
    listed(page).first.click()

    expect(page.locator("#block")).to_contain_text("These traces are not part of this page")


def test_an_export_through_an_ascii_stdout_is_the_same_page(page, ran, tmp_path):
    repo, folder = ran
    exported = repo.run(f"report {folder} --format html", env={"PYTHONIOENCODING": "ascii"}).out
    (tmp_path / "report.html").write_text(exported)

    page.goto(address_of(tmp_path))

    expect(page.locator("#verdict .tag").first).to_have_text("◆ Inconclusive")
    expect(page.locator("#grid .mark").first).to_have_text("✓ pass")


def test_a_large_export_keeps_an_attempt_of_each_disagreement_first_and_says_what_it_left_out(page, repo, tmp_path):
    def reading(letter):
        return call("read", letter * 5900) * 60

    two_arms(repo, reading("a") + SOLVE, reading("b"), tasks=1)
    folder = repo.run("--repeat 3").folder
    nine, twenty = (grown(folder, tmp_path / f"run-{tasks}", 6 * tasks) for tasks in (9, 20))
    exported = repo.run(f"report {nine} --format html")
    (tmp_path / "report.html").write_text(exported.out)

    page.goto(address_of(tmp_path))

    said = "leaves out the traces of 15 of the 27 attempts at its tasks. It has an attempt of every task on which"
    expect(page.locator("#left-out")).to_contain_text(said)
    assert said in exported.err
    for number in range(9):
        page.goto(address_of(tmp_path, f"#task=t-0.{number}"))
        expect(page.locator(".traces")).to_be_visible()
    page.get_by_role("link", name="#3").click()
    expect(page.locator("#block")).to_contain_text(f"armrunner view {nine} adds them. Attempt 1 is here.")
    assert "none for 8 tasks on which the arms disagree: `t-0.12`, " in repo.run(f"report {twenty} --format html").err


def test_errors_are_not_passes_and_the_advice_names_the_run(page, repo):
    script = f"if [ $n = 0 ]; then {answer()} {SOLVE} else {refuse()} exit 1; fi"
    two_arms(repo, script, script, tasks=3)

    page.goto(address_of(repo.run("--retries 0 --out 'my run'", expect=3).folder))

    expect(page.locator(".caveats")).to_contain_text("4 errors. Continue it with armrunner --resume 'my run'.")
    expect(page.locator("#verdict")).not_to_contain_text("Every trial passed")
    expect(page.get_by_role("button", name="All pass")).to_have_text("All pass 1")
    listed(page).first.click()
    expect(page.locator("#block .command")).to_have_text("armrunner show 'my run' t-0 --attempt 1 --full")


def test_a_run_that_is_stopped_at_once_leaves_neither_no_page_nor_a_stale_one(page, repo, tmp_path):
    """Each time that it is started, it finishes one more trial and then hangs."""
    hang = f"trap '' TERM; touch {tmp_path}/hung; sleep 300"
    two_arms(repo, SOLVE, f"if mkdir {tmp_path}/one; then {SOLVE} else {hang}; fi", tasks=4)
    folder = repo.path / "run"

    def hanging(arguments):
        process = repo.start(f"{arguments} --out run --concurrency 1")
        wait_until((tmp_path / "hung").exists)
        (tmp_path / "hung").unlink()
        (tmp_path / "one").rmdir()
        return process

    for finished, arguments in ((1, "--arms working"), (2, "--resume")):
        process = hanging(arguments)
        process.send_signal(signal.SIGINT)
        assert any("Stopping" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        repo.finish(process, expect=130)
        page.goto(address_of(folder))

        expect(page.locator("h1")).to_contain_text(f"passed {finished} of {finished} scored")
        expect(page.locator(".caveats")).to_contain_text("It was interrupted. Continue it with armrunner --resume run.")
        assert f"passed {finished} of {finished} scored" in (folder / "summary.md").read_text()

    process = hanging("--resume")
    process.kill()
    repo.finish(process, expect=-signal.SIGKILL)
    page.reload()

    assert sum(line["status"] == "pass" for line in read_lines(folder / "results.jsonl")) == 3
    expect(page.locator("h1")).to_have_text("This run has not been reported yet")
    expect(page.locator("code")).to_have_text(["armrunner view run", "armrunner --resume run"])


def test_a_ctrl_c_while_the_page_is_being_written_still_leaves_one(page, repo):
    folder = repo.path / "run"
    # Writing the first block's data to a pipe holds the runner up for good.
    two_arms(repo, SOLVE, f"mkdir {folder}/report-data; mkfifo {folder}/report-data/0-1.js; {SOLVE}", tasks=1)
    process = repo.start("--arms working --out run")
    wait_until((folder / "summary.json").exists)

    process.send_signal(signal.SIGINT)
    repo.finish(process, expect=130)
    page.goto(address_of(folder))

    expect(page.locator("h1")).to_contain_text("passed 1 of 1 scored")
    expect(page.locator("#left-out")).to_contain_text("armrunner view run shows them all.")
