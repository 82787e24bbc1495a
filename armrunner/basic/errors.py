"""The ways in which the agent ends early. Each says who is to blame."""


class AgentError(Exception):
    kind: str

    def fields(self) -> dict[str, object]:
        """Return the fields of the `error` event that reports this."""
        return {"kind": self.kind, "message": str(self)}


class ProviderError(AgentError):
    kind = "provider"

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """The seconds for which the provider asks us to wait."""

    def fields(self) -> dict[str, object]:
        return super().fields() | ({} if self.retry_after is None else {"retry_after": self.retry_after})


class LoadError(AgentError):
    kind = "arm-not-loaded"


class CrashError(AgentError):
    kind = "crash"


def describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    name = type(error).__name__
    return f"{name}: {error}" if str(error) else name
