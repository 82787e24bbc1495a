"""scripts/measure_page.py RUN TRIALS: what report.html costs, on a copy of RUN that is grown to that size."""

import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

import msgspec
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from armrunner.report.publish import Report
from armrunner.store.folder import RunFolder
from armrunner.store.page_files import PAGE_DATA


def grown(run: Path, copy: Path, trials: int) -> RunFolder:
    """The copies of a task share its traces and changed files."""
    folder = RunFolder(Path(shutil.copytree(run, copy, ignore=shutil.ignore_patterns(PAGE_DATA))))
    record, tasks, results = folder.read_record(), folder.read_tasks(), folder.read_results()
    count = trials // (len(record.arms) * record.settings.repeat)
    originals = [record.tasks[number % len(record.tasks)] for number in range(count)]
    names = [(f"{task.id}.{number}", task) for number, task in enumerate(originals)]
    folder.write_record(replace(record, tasks=[replace(task, id=name) for name, task in names]))
    folder.write_tasks([replace(tasks[task.id], id=name) for name, task in names])
    lines = [replace(result, task=name) for name, task in names for result in results if result.task == task.id]
    (copy / "results.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(lines))
    return folder


def measure(folder: RunFolder, chromium: str) -> None:
    report = Report.of(folder)
    print(f"{len(report.run_results.latest):,} trials; {_peak_mb():.0f} MB of memory before the page")
    for label, every_trace in (("at the end of a run", False), ("the first view", True), ("a later view", True)):
        start = time.perf_counter()
        report.save_page(every_trace=every_trace)
        print(f"{label}: {time.perf_counter() - start:.1f} s, {_peak_mb():.0f} MB")
    print(f"report.html: {folder.page.path.stat().st_size / 1e3:.0f} kB")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        start = time.perf_counter()
        page.goto(folder.page.path.as_uri())
        page.locator("#grid tbody th a").first.click()
        page.locator(".traces").wait_for()
        print(f"from opening to the first task's traces: {time.perf_counter() - start:.2f} s")


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    program = shutil.which("chromium") or shutil.which("chromium-browser") or sys.exit("Put chromium on PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        measure(grown(Path(sys.argv[1]), Path(scratch) / "run", int(sys.argv[2])), program)
