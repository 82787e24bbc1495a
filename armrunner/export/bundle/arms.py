"""An arm as a bundle describes it."""

import hashlib

import msgspec
from msgspec.structs import asdict, replace

from armrunner.arms.arm import Arm
from armrunner.export.bundle.layout import ArmRow, Configuration, Identity, Profile
from armrunner.providers.names import split_model
from armrunner.store.record import RunRecord


def configuration_of(arm: Arm, record: RunRecord) -> Configuration:
    config, loadout = arm.config, record.preflight.get(arm.name)
    configuration = Configuration(
        **asdict(_identity(arm, record)),
        tools=sorted(loadout.tools if loadout else config.builtin_tools or []),
        extensions=_counted(extension=config.extensions, mcp=list(config.mcp), plugin=config.plugins),
        rules=_counted(instructions=config.instructions, skill=config.skills, project=["."] if config.project else []),
        runtime_flags=[],
        environment=sorted({*config.env, *config.pass_env}),
        configuration_labels=[arm.name],
    )
    hashed = msgspec.to_builtins(configuration)
    del hashed["configurationId"], hashed["configurationHash"]
    digest = hashlib.sha256(msgspec.json.encode(hashed)).hexdigest()
    return replace(configuration, configuration_id=digest[:16], configuration_hash=digest)


def profile_of(arm: Arm, record: RunRecord) -> Profile:
    return Profile(
        **asdict(_identity(arm, record)),
        profile_id=arm.name,
        model_id=arm.model,
        harness_id=arm.name,
        source_commit=arm.snapshot.commit if arm.snapshot else None,
        configuration_labels=[arm.name],
        configuration_hash=configuration_of(arm, record).configuration_hash,
    )


def row_of(arm: Arm, record: RunRecord) -> ArmRow:
    twin = next(other.name for other in record.arms if other.identity() == arm.identity())
    if loadout := record.preflight.get(arm.name):
        loadout = replace(loadout, skills={})
    if not arm.snapshot:
        return ArmRow(arm.name, None, twin, loadout)
    if arm.snapshot.source.startswith("ref:"):
        return ArmRow(arm.name, "ref:", twin, loadout)
    return ArmRow(arm.name, "working" if arm.snapshot.source == "working" else "bundled", twin, loadout)


def _identity(arm: Arm, record: RunRecord) -> Identity:
    provider, model = split_model(arm.model)
    return Identity(
        agent_family=arm.agent,
        agent_version=record.agent_versions[arm.cli],
        model_family=model,
        model_version=model,
        provider=provider,
        harness_family=arm.name,
        harness_version=arm.version,
        adapter_version=record.armrunner_version,
        model=arm.model,
        thinking=arm.thinking or record.settings.thinking,
        transport=None,
        harness_kind="custom" if arm.command else arm.agent,
    )


def _counted(**kinds: list[str]) -> list[str]:
    """Names such as `skill-1` for what an arm loads, whose paths must not be published."""
    return sorted(f"{kind}-{number}" for kind, each in kinds.items() for number in range(1, len(each) + 1))
