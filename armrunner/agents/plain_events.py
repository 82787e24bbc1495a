"""Translating armrunner's own event format, which the bundled agent and any under `[agents]` may speak."""

import re
from collections.abc import Iterator

from armrunner.agents.protocol import Translator
from armrunner.agents.provider_errors import model_problem
from armrunner.events import Event, ModelCall, Problem, Record, SkillLoaded, Spend, ToolCall, ToolResult, Usage, Wait
from armrunner.events.fields import amount, count, joined_text, mapping, text

_MODEL_EVENT = re.compile(r'"type"\s*:\s*"model"')


class PlainTranslator(Translator):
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
