"""python -P -m armrunner.basic CONFIG.json, in the workspace, with the prompt on stdin."""

import os
import sys
from pathlib import Path

import msgspec

from armrunner.basic.config import API_KEY_VARIABLE, Config
from armrunner.basic.errors import AgentError
from armrunner.basic.events import Events
from armrunner.basic.loop import run_loop
from armrunner.basic.prompt import system_prompt
from armrunner.basic.provider import Provider
from armrunner.basic.session import Session
from armrunner.basic.streams import claim_stdin, claim_stdout
from armrunner.basic.toolbox import open_toolbox
from armrunner.gc_tuning import collect_garbage_rarely, freeze_existing_objects


def main(arguments: list[str]) -> int:
    if len(arguments) != 1:
        print(f"Usage: {__doc__}", file=sys.stderr)
        return 2
    try:
        config = msgspec.json.decode(Path(arguments[0]).read_bytes(), type=Config)
    except (OSError, msgspec.DecodeError) as error:
        print(f"Cannot use {arguments[0]}: {error}", file=sys.stderr)
        return 2
    events = Events(claim_stdout())
    provider = Provider(config, os.environ.pop(API_KEY_VARIABLE, None), events)
    with claim_stdin() as stdin:
        prompt = stdin.read()
    try:
        session = Session(Path(config.session))
        with open_toolbox(config) as toolbox:
            system = system_prompt(config, toolbox.server_instructions)
            events.emit("loaded", tools=list(toolbox.tools))
            session.add({"role": "user", "content": prompt})
            run_loop(system, session, provider, toolbox, events)
    except AgentError as error:
        events.emit("error", **error.fields())
        return 1
    return 0


if __name__ == "__main__":
    collect_garbage_rarely()
    freeze_existing_objects()
    sys.exit(main(sys.argv[1:]))
