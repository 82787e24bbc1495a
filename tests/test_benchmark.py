import sys

import pytest

from scripts.benchmark.errors import BenchmarkError
from scripts.benchmark.metering import clean_environment, meter
from scripts.benchmark.routes import direct, through_armrunner
from scripts.benchmark.systems.armrunner import Armrunner
from scripts.benchmark.systems.floor import Floor
from scripts.benchmark.table import Row, markdown, times
from scripts.benchmark.traffic import Phase
from scripts.benchmark.workload import AGENT, Workload

ARMRUNNER = Armrunner(program=[sys.executable, "-m", "armrunner"])
each_system = pytest.mark.parametrize("system", [Floor(), ARMRUNNER], ids=lambda system: system.name)


@each_system
def test_the_workload_passes_and_a_missing_trial_is_caught(system, tmp_path):
    system.measure(Workload(tasks=2, repeats=1), tmp_path / "run")
    with pytest.raises(BenchmarkError, match=r"was to run 5 trials\. It recorded 4, and 4 distinct"):
        system.verify(5, tmp_path / "run", {})


@each_system
@pytest.mark.parametrize("agent", [AGENT + "touch extra\n", AGENT.partition("\n")[2]], ids=["wrong-tree", "lost-event"])
def test_a_wrong_run_gives_no_figure(system, agent, tmp_path):
    with pytest.raises(BenchmarkError, match="It recorded 2, and 0 distinct"):
        system.measure(Workload(tasks=1, repeats=1, agent=agent), tmp_path / "run")


def test_fifty_streams_at_once_arrive_whole_directly_and_through_the_gateway(tmp_path):
    phases = [Phase(calls=1, gap=0.01, streams=50, events=10)]
    assert len(direct(phases, tmp_path / "direct")) == len(through_armrunner(ARMRUNNER, phases, tmp_path / "ours")) == 1


@pytest.mark.full
def test_the_runner_keeps_little_of_each_reply(tmp_path):
    early, late = through_armrunner(ARMRUNNER, [Phase(calls=10), Phase(calls=60)], tmp_path)
    assert late.memory - early.memory < 3  # the 60 replies are 7 MiB


def test_the_meter_counts_an_orphan_and_not_its_own_caller(tmp_path):
    env = clean_environment(tmp_path)
    ballast = b"x" * (64 << 20)
    alone = meter(["true"], tmp_path, env)
    orphan = meter(["sh", "-c", f'"$0" -c "b\'x\' * {len(ballast)}" &', sys.executable], tmp_path, env)
    assert alone.memory < 64 < orphan.memory


def test_a_target_is_judged_before_rounding():
    rows = [Row("CPU", {"armrunner": cpu}, times(cpu, 2, limit=2.5, of="the floor")) for cpu in (5, 5.001)]
    at_the_limit, over = markdown(rows).splitlines()[2:]
    assert at_the_limit.endswith(": met |")
    assert over.endswith(": **missed** |")
