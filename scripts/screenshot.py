"""Make docs/report.png: plant a bug in a clone of this repository, run the quick start, and photograph its page."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parent.parent
PICTURE = ROOT / "docs" / "report.png"
LARGEST = 300_000
ROWS = 4
TOOL = "arms/edit-tools/edit_text.py"
SOUND = "new_text, count=1))"
BUGGY = 'new_text, count=1).replace("\\r\\n", "\\n"))'


def run_with_a_bug(folder: Path) -> Path:
    clone, out = folder / "clone", folder / "edit-text-drops-crlf"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    source = (clone / TOOL).read_text()
    if SOUND not in source:
        sys.exit(f"{TOOL} no longer holds {SOUND}. Give this script another bug to plant.")
    (clone / TOOL).write_text(source.replace(SOUND, BUGGY))
    arguments = ["--arms", "default,ref:HEAD,working", "--tasks", "scenarios", "--out", str(out)]
    env = os.environ | {"PATH": f"{os.environ['PATH']}{os.pathsep}{ROOT / '.agents/conda/bin'}"}  # for Bubblewrap
    subprocess.run([sys.executable, "-P", "-m", "armrunner", *arguments], cwd=clone, env=env, check=True)
    return out / "report.html"


def photograph(report: Path, chromium: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": 1280, "height": 800}, device_scale_factor=1.25, color_scheme="light")
        page.goto(report.as_uri())
        bottom = page.locator("#grid tbody tr").nth(ROWS - 1).evaluate("row => row.getBoundingClientRect().bottom")
        page.screenshot(path=PICTURE, full_page=True, clip={"x": 0, "y": 0, "width": 1280, "height": bottom})
    if PICTURE.stat().st_size > LARGEST:
        sys.exit(f"{PICTURE} is over {LARGEST:,} bytes. Lower the scale in this script.")


if __name__ == "__main__":
    program = shutil.which("chromium") or shutil.which("chromium-browser") or sys.exit("Put chromium on PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        photograph(run_with_a_bug(Path(scratch)), program)
