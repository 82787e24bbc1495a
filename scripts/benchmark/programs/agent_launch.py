"""agent_launch.py AGENT URL FOLDER: print the command and environment with which a trial would start an agent."""

import json
import sys
from pathlib import Path

from armrunner.agents.protocol import Context
from armrunner.agents.registry import agent_of
from armrunner.arms.arm import Arm
from armrunner.processes.environment import base_environment
from armrunner.providers.names import Endpoint
from armrunner.settings.schema import ArmConfig, Provider

name, url, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
arm = Arm(name="default", agent=name, model="local/none", config=ArmConfig(), provider=Provider(base_url=url))
agent, state = agent_of(arm), folder / "state"
for part in ("home", "tmp"):
    (state / part).mkdir(parents=True)
context = Context(
    arm=arm,
    version=agent.version(),
    thinking="off",
    workspace=folder / "workspace",
    state=state,
    endpoint=Endpoint(url, "dummy"),
    scripted=False,
    resume=False,
)
launch = agent.launch(context)
print(json.dumps([launch.command, base_environment(state / "home", state / "tmp") | launch.env]))
