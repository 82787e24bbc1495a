"""Skills for a test's arm, and the loads in a run's traces."""

from armrunner.events import SkillLoaded
from armrunner.store.folder import RunFolder
from armrunner.store.trace_reader import read_events


def skill(name, description="For tests.", body=None):
    body = body or f"# How to {name}\n\nFirst look.\nThen {name}.\n"
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}"


def events_in(outcome, result):
    record = RunFolder(outcome.folder).read_record()
    arm = record.arm(result["arm"])
    return [each.event for each in read_events(outcome.folder / result["trace"], arm, record.agent_versions[arm.agent])]


def loads_in(outcome, result):
    return [event for event in events_in(outcome, result) if isinstance(event, SkillLoaded)]
