"""A line of results.jsonl."""

from typing import Literal

from msgspec import Struct, field

from armrunner.events import Usage
from armrunner.grading.scores import ExpectationResult
from armrunner.scripted.replay import Replayed
from armrunner.store.failures import Status
from armrunner.store.token_parts import TokenParts

Staleness = Literal["applied", "recovered", "refused", "silently-wrong"]
Key = tuple[str, str, int]
"""Names a trial: arm, task, attempt."""
WITHHELD = "withheld"
"""Stands for a text that a bundle leaves out."""
BYPASSED = "the agent reached a model without it"
"""The `direct` of a trial that was to pass the gateway, and did not."""
BlockKey = tuple[str, int]
"""Names a block: task, attempt."""


class Round(Struct, frozen=True, kw_only=True):
    """One agent process within a trial."""

    turn: int = 1
    """The prompt that it answers. A recovery round has the turn of the round before it."""
    failure: str | None
    eof_pass: bool = False
    met: dict[str, bool] = {}
    """Whether each grader passed, apart from the comparison of files."""
    cut_short: bool = False
    """We ended the agent, as the task's `stop_after` asks."""
    seconds: float
    exit_code: int | None
    model_calls: int
    tool_calls: int
    tool_errors: int
    tokens: Usage
    cost: float | None


class JudgeSpend(Struct, frozen=True, kw_only=True):
    """What a judge took over one trial. It is no part of the trial's own tokens and cost."""

    calls: int = 1
    tokens: Usage = Usage()
    cost: float | None = None
    partial_cost: float = 0
    cost_estimated: bool = False

    @property
    def known_cost(self) -> float:
        return self.partial_cost if self.cost is None else self.cost


class Result(Struct, frozen=True, kw_only=True):
    """How one try of a trial ended, and what it took."""

    schema: int = 1
    arm: str
    arm_version: str
    task: str
    family: str
    attempt: int
    status: Status
    passed: bool = field(name="pass")
    failure: str | None
    detail: str
    diffs: list[str] = []
    expectations: list[ExpectationResult] = []
    score: float | None = None
    """The weighted share of its expectations that the trial met: 0 for a timeout or a crash, None for an error."""
    metrics: dict[str, float | None] = {}
    """The counters under `[metrics]`. None is unknown."""
    stops_early: bool = False
    """Its task has a `stop_after`, so its spending and its counters are not those of a whole task."""
    first_pass: bool = False
    """Passed without a recovery round."""
    recovery_cut_off: bool = False
    """This try or an earlier one failed its first round, and ended in an error before it could recover."""
    eof_pass: bool = False
    """Passed, or would have if the line ends that close a file did not count. A diagnostic."""
    files_matched: int | None = None
    files_graded: int | None = None
    rounds: int = 0
    round_details: list[Round] = []
    started_at: str
    seconds: float = 0
    """The time that the agent's processes ran, without their waits for the provider."""
    model_calls: int = 0
    models: list[str] = []
    model_verified: bool = False
    """Whether the server itself named the model in every answer."""
    tool_calls: dict[str, int] = {}
    tool_errors: dict[str, int] = {}
    shell_edits: int = 0
    """Shell commands that, by their text, wrote files."""
    failed_parts: list[str] = []
    """What the arm's hooks or handlers said as they broke, which did not end the trial."""
    returned_bytes: int | None = None
    """The size of the tool results, as the agent sent them to the scripted model."""
    tokens: Usage = Usage()
    cost: float | None = None
    partial_cost: float = 0
    """The part of the cost that was reported, where `cost` is unknown."""
    cost_estimated: bool = False
    """The cost comes from a price table, not from the agent."""
    gateway: bool = False
    """Whether `tokens`, `cost`, `models` and `model_calls` were read from the provider's own responses."""
    direct: str | None = None
    """Why a paid trial's figures are the agent's own, if they are."""
    token_parts: TokenParts | None = None
    """Where `tokens` went. None unless the gateway counted them all."""
    child_calls: int = 0
    """How many of the model calls were those of child agents."""
    side_models: list[str] = []
    """The models that answered child agents and errands, beyond those in `models`."""
    silent: bool = False
    """Only the gateway saw its model calls: the agent printed no event."""
    paid: float | None = None
    """What was billed for the trial: its cost without the shared calls. Read it as `billed`, as old lines lack it."""
    shared_calls: int = 0
    """Model calls that were answered with a response that another trial paid for."""
    shared_tokens: int = 0
    shared_cost: float = 0
    requests_digest: str | None = None
    """Equal for two coupled trials whose agents sent the model the same requests. None without coupling."""
    judge: JudgeSpend | None = None
    """None where this run paid no judge for the trial."""
    awaits_judge: bool = False
    """It is the error `grader` only for want of a judge's ruling, so its agent need not run again."""
    killed: bool = False
    """We ended the agent. Without the gateway, its last request may be missing from tokens and cost."""
    drift_landed: bool | None = None
    """Whether the task's change behind the agent's back was made in time. None for a task without one."""
    staleness: Staleness | None = None
    """How the first round dealt with that change."""
    replay: Replayed | None = None
    peeked: list[str] = []
    """The private paths that tool calls named, where there was no sandbox."""
    met_read_only: bool = False
    """Something in the sandbox complained that it could not write."""
    trace: str
    changes: str | None = None
    """The folder with the files that the agent changed."""
    reused_from: str | None = None
    """The earlier run that paid for this trial."""
    not_regraded: str | None = None
    """Why `regrade` had to leave this trial with the grade that an earlier version of its task gave."""

    @property
    def key(self) -> Key:
        return self.arm, self.task, self.attempt

    @property
    def block(self) -> BlockKey:
        return self.task, self.attempt

    @property
    def known_cost(self) -> float:
        return self.partial_cost if self.cost is None else self.cost

    @property
    def billed(self) -> float | None:
        """The US dollars that this run paid for the try. None is unknown."""
        if self.reused_from:
            return 0.0
        return self.paid if self.shared_calls else self.cost

    @property
    def known_billed(self) -> float:
        """`billed`, or where that is unknown, the part of it that is known."""
        return max(self.known_cost - self.shared_cost, 0.0) if self.billed is None else self.billed

    @property
    def graded_rounds(self) -> list[Round]:
        """The round of the last turn, and the recovery rounds after it."""
        return [each for each in self.round_details if each.turn == self.round_details[-1].turn]

    @property
    def is_scored(self) -> bool:
        return self.status != "error"

    @property
    def has_rulings(self) -> bool:
        """Whether a judge's decisions are part of its score."""
        return self.is_scored and any(each.kind == "judge" for each in self.expectations)

    @property
    def reported_events(self) -> bool:
        """Whether the agent reported any event. If not, its counts of zero mean unknown."""
        return bool(self.model_calls or self.tool_calls) and not self.silent

    @property
    def never_reached_the_model(self) -> bool:
        """Whether the try ended in an error before any answer, so that nothing was billed."""
        return not (
            self.is_scored or self.model_calls or self.killed or self.cost or (self.gateway and self.cost is None)
        )
