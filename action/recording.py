"""Whether a restored recording can serve this run."""

from pathlib import Path

from msgspec.structs import replace

from armrunner.errors import UsageError
from armrunner.planning.recording import with_recording_found
from armrunner.providers.names import REPLAY, is_scripted
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.store.folder import RunFolder


def shares_responses(settings: Settings) -> bool:
    """Whether a run with these settings can make or use a recording."""
    return settings.is_coupled and not is_scripted(settings.model) and not (settings.model or "").startswith(REPLAY)


def why_unfit(recording: Path, settings: Settings, project: Project) -> str | None:
    """One of an older commit still fits, as a response is only ever given for the very request that it answered."""
    folder = RunFolder(recording)
    if not folder.holds_a_run:
        return "The base branch has none. The action makes one when it runs on a push to that branch."
    try:
        with_recording_found(replace(settings, recording=str(recording)), project)
    except UsageError as error:
        return str(error)
    earlier = folder.read_record().settings
    if earlier.agent != settings.agent or (settings.models and set(earlier.models).isdisjoint(settings.models)):
        return "The base branch's was made with another agent or model."
    return None
