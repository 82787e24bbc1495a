"""Any CLI, declared under `[agents]` in armrunner.toml."""

import shutil
from pathlib import Path

from armrunner.agents.plain_events import PlainTranslator
from armrunner.agents.protocol import Agent, Context, Launch, Translator
from armrunner.agents.skill_loads import WithSkillLoads
from armrunner.agents.unsupported import refuse_keys
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.settings.schema import AgentCommand

_LOAD_KEYS = ("extensions", "skills", "plugins", "instructions", "mcp", "builtin_tools", "disabled_tools")


class CustomAgent(Agent):
    def __init__(self, name: str, command: AgentCommand) -> None:
        self.name = name
        self._command = command

    def version(self) -> str:
        return "unversioned"

    def check(self, arm: Arm, version: str, *, recovery: bool) -> None:
        refuse_keys(arm, _LOAD_KEYS, f"[agents.{self.name}] loads only what its command says")
        if recovery and not self._command.resume:
            raise UsageError(
                f"The agent '{self.name}' cannot continue a conversation, which --oracle-recoveries needs. "
                f"Add a `resume` command under [agents.{self.name}]."
            )
        for command in filter(None, (self._command.command, self._command.resume)):
            self._check_command(command, arm)

    def launch(self, context: Context) -> Launch:
        command = (context.resume and self._command.resume) or self._command.command
        env = {}
        if context.endpoint:
            env = {"OPENAI_BASE_URL": context.endpoint.base_url, "OPENAI_API_KEY": context.endpoint.api_key}
        return Launch([context.expand(part) for part in command], env | {"ARMRUNNER_THINKING": context.thinking})

    def translator(self, arm: Arm, version: str) -> Translator:
        return WithSkillLoads(PlainTranslator(), arm)

    def _check_command(self, command: list[str], arm: Arm) -> None:
        if not arm.root and any("{arm}" in part for part in command):
            raise UsageError(
                f"The command of [agents.{self.name}] uses {{arm}}, and the arm '{arm.name}' has no snapshot. "
                "Leave that arm out, as in --arms ref:HEAD,working."
            )
        program = command[0].replace("{arm}", str(arm.root))
        if "{" in program:
            return
        if "/" in program and not Path(program).is_absolute():
            raise UsageError(
                f"The command of [agents.{self.name}] runs in the task's workspace, where {program} will not be. "
                f"Write {{arm}}/{Path(program)}, or an absolute path."
            )
        if not shutil.which(program):
            raise UsageError(
                f"The command of [agents.{self.name}], '{program}', is not installed or not executable. "
                "Install it, or correct `command`."
            )
