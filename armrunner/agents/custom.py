"""Any CLI, declared under `[agents]` in armrunner.toml."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from armrunner.agents.protocol import Agent, Context, Launch, Translator
from armrunner.agents.provider_errors import model_problem
from armrunner.agents.skill_loads import WithSkillLoads
from armrunner.agents.unsupported import refuse_keys
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.events import Event, ModelCall, Problem, Record, SkillLoaded, Spend, ToolCall, ToolResult, Usage, Wait
from armrunner.events.fields import amount, count, joined_text, mapping, text
from armrunner.settings.schema import AgentCommand

_LOAD_KEYS = ("extensions", "skills", "plugins", "instructions", "mcp", "builtin_tools", "disabled_tools")
_MODEL_EVENT = re.compile(r'"type"\s*:\s*"model"')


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


class PlainTranslator(Translator):
    """armrunner's own event format, which the bundled agent speaks too."""

    sends_closing_event = False

    def is_event(self, record: Record) -> bool:
        """Whether the record is one of our events, and not a provider's error body that the agent quotes."""
        kind = record.get("type")
        return kind in ("model", "tool_call", "tool_result", "skill") or (kind == "error" and "kind" in record)

    def translate(self, record: Record) -> Iterator[Event]:
        match record.get("type"):
            case "model":
                usage = mapping(record.get("usage"))
                yield ModelCall(text(record.get("text")), text(record.get("model")) or None)
                yield Spend(
                    Usage(*(count(usage.get(key)) for key in Usage.__struct_fields__)), amount(record.get("cost"))
                )
            case "tool_call":
                yield ToolCall(text(record.get("id")), text(record.get("name")) or "unknown", record.get("arguments"))
            case "tool_result":
                yield ToolResult(text(record.get("id")), record.get("error") is True, joined_text(record.get("output")))
            case "skill":
                yield SkillLoaded(text(record.get("name")), text(record.get("call")) or None)
            case "error":
                kind = record.get("kind")
                if kind == "provider" and (seconds := amount(record.get("retry_after"))) is not None:
                    yield Wait(seconds)
                yield _problem(kind, text(record.get("message")))
            case "stdout" if _MODEL_EVENT.search(text(record.get("text"))):
                yield Spend()  # one that is too long or torn to be read: what it cost is unknown


def _problem(kind: object, message: str) -> Problem:
    if kind == "provider":
        return model_problem(message)
    return Problem("arm-not-loaded" if kind == "arm-not-loaded" else "crash", message)
