"""What keeps Claude Code going after a `result`. It waits for all of these, and then exits or answers again."""

from armrunner.events import Record
from armrunner.events.fields import items, mapping, records, text


class Background:
    """The background tasks, hooks and wake-ups that are pending in one round."""

    def __init__(self) -> None:
        self._has_tasks = False
        """Background commands, monitors, sub-agents or workflows."""
        self._hooks: set[str] = set()
        self._has_wake_up = False

    @property
    def is_busy(self) -> bool:
        return self._has_tasks or bool(self._hooks) or self._has_wake_up

    def follow(self, record: Record) -> None:
        match record.get("type"), record.get("subtype"):
            case "system", "background_tasks_changed":
                self._has_tasks = bool(items(record.get("tasks")))
            case "system", "hook_started":
                self._hooks.add(text(record.get("hook_id")))
            case "system", "hook_response":
                self._hooks.discard(text(record.get("hook_id")))
            case "assistant", _:
                for block in records(mapping(record.get("message")).get("content")):
                    if block.get("name") == "ScheduleWakeup":  # no event tells a wake-up from any other new turn
                        self._has_wake_up = mapping(block.get("input")).get("stop") is not True
