"""python -P -m armrunner.basic.serve FILE.py...: the tools in extension files, as an MCP server on stdio."""

import sys

from armrunner.basic.errors import LoadError
from armrunner.basic.extensions import load_extensions
from armrunner.basic.streams import claim_stdin, claim_stdout
from armrunner.basic.toolbox import by_name
from armrunner.gc_tuning import collect_garbage_rarely, freeze_existing_objects


def main(files: list[str]) -> int:
    if not files:
        print(f"Usage: {__doc__}", file=sys.stderr)
        return 2
    collect_garbage_rarely()
    from armrunner.basic.mcp_server import serve  # before an extension's folder can shadow what it imports

    freeze_existing_objects()
    stdin, stdout = claim_stdin(), claim_stdout()  # before loading, since a file may print when imported
    try:
        tools = by_name(load_extensions(files))
    except LoadError as error:
        print(error, file=sys.stderr)
        return 1
    serve(tools, stdin, stdout)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
