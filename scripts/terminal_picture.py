"""Make docs/terminal.svg: follow the tutorial in a clone of this repository, and draw the screen that ends its run.

Run it as `python -m scripts.terminal_picture`.
"""

import os
import pty
import subprocess
import sys
import tempfile
from contextlib import suppress
from io import StringIO
from pathlib import Path

from rich._export_format import CONSOLE_SVG_FORMAT
from rich.console import Console
from rich.text import Text

from scripts.screenshot import BUGGY, ROOT, SOUND, TOOL

PICTURE = ROOT / "docs" / "terminal.svg"
COMMAND = "armrunner --arms default,ref:HEAD,working --tasks scenarios --out tmp/crlf"
COLUMNS = 80


def last_screen(clone: Path) -> str:
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    (clone / TOOL).write_text((clone / TOOL).read_text().replace(SOUND, BUGGY))
    ours, theirs = pty.openpty()
    env = os.environ | {"COLUMNS": str(COLUMNS), "TERM": "xterm"}
    shown = b""
    with subprocess.Popen([sys.executable, "-P", "-m", *COMMAND.split()], cwd=clone, env=env, stdout=theirs) as run:
        os.close(theirs)
        with suppress(OSError):  # how Linux reports that the other end has closed
            while chunk := os.read(ours, 65536):
                shown += chunk
    if run.returncode:
        sys.exit(run.returncode)
    return shown.decode().replace("\r", "").rstrip()


def draw(screen: str) -> None:
    console = Console(record=True, width=COLUMNS, file=StringIO())
    console.print(Text.from_ansi(f"$ {COMMAND}\n\n{screen}"))
    # The picture is to load nothing, so it goes without Rich's web font.
    start, end = CONSOLE_SVG_FORMAT.index("@font-face"), CONSOLE_SVG_FORMAT.index(".{unique_id}-matrix")
    console.save_svg(str(PICTURE), title="", code_format=CONSOLE_SVG_FORMAT[:start] + CONSOLE_SVG_FORMAT[end:])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        draw(last_screen(Path(scratch) / "clone"))
