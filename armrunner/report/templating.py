"""The Jinja2 environment that every report is rendered in."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

import jinja2
from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined, select_autoescape
from jinja2.bccache import Bucket

from armrunner.report import formatting

_FILTERS = (
    *("amount", "code", "dollars", "duration", "excerpt", "listed"),
    *("number", "percent", "plural", "printable", "prose", "spending"),
)


class _CompiledTemplates(FileSystemBytecodeCache):
    """Keeps compiled templates beside Python's bytecode, as compiling takes longer than a small run's whole report."""

    def __init__(self) -> None:
        here = Path(__file__)
        # Jinja2 notices a changed template, but not changed options.
        super().__init__(str(here.with_name("__pycache__")), f"%s.{here.stat().st_mtime_ns}-{jinja2.__version__}.j2c")

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # a read-only installation
            super().dump_bytecode(bucket)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("armrunner.report"),
        autoescape=select_autoescape(["xml.j2", "html.j2"]),
        bytecode_cache=_CompiledTemplates(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {name: getattr(formatting, name) for name in _FILTERS}
    environment.filters["cell"] = lambda text: formatting.code(text).replace("|", "\\|")
    environment.filters["size"] = formatting.size
    environment.filters["url"] = quote
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.j2").render(**values)
