"""`--recording`: checking that an earlier run's responses may serve this one."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from armrunner.errors import UsageError
from armrunner.providers.names import is_scripted
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord
from armrunner.store.runs import all_runs, find_run

_MOST_CANDIDATES = 5


def with_recording_found(settings: Settings, project: Project) -> Settings:
    """Return the settings with the recording's absolute path. Raises UsageError for one that cannot serve."""
    if not settings.recording:
        return settings
    if is_scripted(settings.model) or settings.replay_arm:
        return replace(settings, recording=None)  # a configured one is for the paid runs
    if not settings.is_coupled:
        raise UsageError("--recording shares responses at the gateway. Leave out --no-couple and --gateway off.")
    if settings.reuse:
        raise UsageError("--recording answers every arm live from the fork, which --reuse would not. Give one of them.")
    folder = find_run(settings.recording, project)
    earlier = folder.read_record()
    if not earlier.settings.is_coupled or is_scripted(earlier.settings.model):
        raise UsageError(f"{folder.path} kept no responses to share. Record a paid run, with the gateway and --couple.")
    if earlier.diagnostic and not earlier.smoke:
        raise UsageError(
            f"The tasks of {folder.path} were picked by their outcome. Use a recording of the whole suite."
        )
    return replace(settings, recording=str(folder.path.resolve()))


def recording_notes(record: RunRecord, project: Project) -> list[str]:
    if not (path := record.settings.recording):
        return []
    name, earlier = Path(path).name, RunFolder(Path(path)).read_record()
    if _models_of(record).isdisjoint(_models_of(earlier)):
        return [f"The recording {name} was made with another agent or model, so none of its responses can serve."]
    versions = {arm.identity() for each in (record, *_users_of(path, project)) for arm in each.arms}
    tried = len(versions - {arm.identity() for arm in earlier.arms})
    used = f"Up to each fork, the responses come from the recording {name}, made on {earlier.created_at[:10]}."
    if tried <= _MOST_CANDIDATES:
        return [used]
    return [
        used,
        f"{tried} versions have now been tried on the recording {name}, so the candidate may be tuned to its "
        "responses. Confirm the verdict without it, or with a new one.",
    ]


def _models_of(record: RunRecord) -> set[tuple[str, str]]:
    return {(arm.agent, arm.model) for arm in record.arms}


def _users_of(recording: str, project: Project) -> Iterator[RunRecord]:
    for folder in all_runs(project):
        with suppress(UsageError):
            if (record := folder.read_record()).settings.recording == recording:
                yield record
