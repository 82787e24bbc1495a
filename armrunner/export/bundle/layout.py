"""Every field that a bundle holds. What is not named here cannot be published."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from armrunner.events import Usage
from armrunner.grading.scores import ExpectationResult
from armrunner.settings.schema import Count, Metric, Thinking
from armrunner.store.record import Loadout, TaskInfo
from armrunner.store.result import JudgeSpend, Key, Staleness
from armrunner.tasks.task import Suite

SCHEMA_VERSION = 2
MANIFEST = "manifest.json"
CONFIGURATIONS = "configurations.jsonl"
PROFILES = "profiles.jsonl"
TRIALS = "trials.jsonl"
ROUNDS = "rounds.jsonl"
TOOL_CALLS = "tool-calls.jsonl"
SUPPLEMENT = "armrunner.json"
FILES = (CONFIGURATIONS, PROFILES, TRIALS, ROUNDS, TOOL_CALLS, SUPPLEMENT)


class Row(Struct, frozen=True, rename="camel"):
    pass


class Policy(Row, frozen=True):
    oracle_recoveries: int
    retry_failures: int
    concurrency: int | None
    timeout_ms: int


class Completeness(Row, frozen=True):
    eof_classification: Literal["complete", "partial"]
    unknown_differences: int
    tool_call_coverage: Literal["complete", "partial"]
    unobserved_tool_call_rounds: int


class Fingerprint(Row, frozen=True):
    bytes: int
    sha256: str


class Manifest(Row, frozen=True):
    schema_version: int
    run_id: str
    contract: str
    task_set_sha256: str
    verifier_sha256: str | None
    policy: Policy
    counts: dict[str, int]
    completeness: Completeness
    files: dict[str, Fingerprint]


class Identity(Row, frozen=True):
    agent_family: str
    agent_version: str
    model_family: str
    model_version: str
    provider: str
    harness_family: str
    harness_version: str
    adapter_version: str
    model: str
    thinking: Thinking
    transport: str | None
    harness_kind: str


class Configuration(Identity, frozen=True):
    tools: list[str]
    extensions: list[str]
    rules: list[str]
    runtime_flags: list[str]
    environment: list[str]
    """The variables' names, without their values."""
    configuration_labels: list[str]
    configuration_id: str = ""
    configuration_hash: str = ""


class Profile(Identity, frozen=True):
    profile_id: str
    model_id: str
    harness_id: str
    source_commit: str | None
    configuration_labels: list[str]
    configuration_hash: str


class TrialRow(Row, frozen=True):
    trial_id: str
    task_id: str
    profile_id: str
    model_id: str
    harness_id: str
    fixture_sha256: str
    first_exact_passed: bool
    final_exact_passed: bool
    rounds: int
    infrastructure_failure: Literal["runner-error"] | None


class RoundRow(Row, frozen=True):
    round_id: str
    trial_id: str
    round: int
    exact_passed: bool
    normalized_passed: bool
    difference: Literal["pass", "eof", "other", "unknown"]
    timed_out: bool
    provider_failure: bool
    exit_code: int | None
    seconds: float
    tool_call_count: int | None
    model_round_count: int | None
    event_errors: int | None
    cost_usd: float | None
    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    total_tokens: int | None
    failed_tool_calls: int | None
    invalid_tool_calls: int | None
    tool_calls_observed: bool


class ToolCallRow(Row, frozen=True):
    round_id: str
    ordinal: int
    tool: str
    category: str
    outcome: Literal["completed", "error"] | None
    command_features: list[str]


class Figures(Struct, frozen=True):
    """The fields of a result that hold no text, and so are published as they are."""

    attempt: int
    failure: str | None
    eof_pass: bool
    files_matched: int | None
    files_graded: int | None
    seconds: float
    model_calls: int
    model_verified: bool
    shell_edits: int
    returned_bytes: int | None
    tokens: Usage
    cost: float | None
    partial_cost: float
    cost_estimated: bool
    killed: bool
    drift_landed: bool | None
    staleness: Staleness | None
    score: float | None = None
    metrics: dict[str, float | None] = {}
    stops_early: bool = False
    recovery_cut_off: bool = False
    gateway: bool = False
    silent: bool = False
    child_calls: int = 0
    paid: float | None = None
    shared_calls: int = 0
    shared_tokens: int = 0
    shared_cost: float = 0
    judge: JudgeSpend | None = None
    met_read_only: bool = False


class Try(Struct, frozen=True):
    trial: str
    figures: Figures
    tool_calls: dict[str, int]
    tool_errors: dict[str, int]
    reused: bool
    peeked: bool
    expectations: list[ExpectationResult] = []
    turns: list[int] = []
    """The turn of each of its rounds."""
    mismatch: str | None = None
    """What kind of mismatch it was, such as `wrong content`, which cannot be told without the details."""
    requests: int | None = None
    """Equal for coupled trials that sent the same requests. Their digest would confirm a guess at a prompt."""
    direct: Literal["bypassed", "otherwise"] | None = None
    """Set for a paid trial that did not pass the gateway."""


class ArmRow(Struct, frozen=True):
    profile: str
    origin: Literal["working", "ref:", "bundled"] | None
    twin_of: str
    """The first arm that is identical to it, which may be itself."""
    loadout: Loadout | None


class Supplement(Struct, frozen=True, kw_only=True):
    """What a report needs beyond Explicit Edit's layout."""

    schema: int = 1
    created_at: str
    baseline: str
    repeat: Count
    seed: int
    metric: Metric
    early_stop: bool
    fail_on: list[str]
    diagnostic: bool
    extended: bool
    sandboxed: bool
    replayed: bool
    withheld_notes: int
    stop: Literal["interrupted", "budget", "settled", "errors"] | None
    suites: list[Suite]
    tasks: list[TaskInfo]
    arms: list[ArmRow]
    tries: list[Try]
    """Every try, retried ones included, in the order in which they ended."""
    settled_without: list[Key] = []
    scope: Literal["any", "these"] = "any"
    counters: dict[str, Literal["lower", "higher"]] = {}
    """Which way is better, for each counter."""
    declared_without: dict[str, list[str]] = {}
    models: list[str] | UnsetType = UNSET
    """Only with several. `baseline` is then the name that their baselines share."""
