"""Three ways from one client to a model server: directly, through armrunner's gateway, and through LiteLLM's proxy."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scripts.benchmark.errors import BenchmarkError
from scripts.benchmark.metering import Command, clean_environment, run
from scripts.benchmark.places import LITELLM, PROGRAMS
from scripts.benchmark.repositories import create_repository
from scripts.benchmark.systems.armrunner import RUN, Armrunner
from scripts.benchmark.systems.protocol import read_json_lines
from scripts.benchmark.traffic import MODEL_ID, Figures, Phase, read_figures, write_plan
from scripts.benchmark.workload import MODEL, write_files

_KEY = "sk-benchmark-dummy-key"
_LONGEST_START = 300
_CONFIG = """\
model = "{model}"
agent = "client"
arms = "working"
tasks = "tasks"
retries = 0
timeout = 3600

[arm]
pass_keys = false

[agents.client]
command = {command}

[providers.bench]
base_url = "{url}"
api_key_env = "BENCH_KEY"
"""


def direct(phases: list[Phase], folder: Path) -> list[Figures]:
    env = _prepare(phases, folder)
    with _model_server(folder, env) as (url, pid):
        return _call(url, pid, folder, env)


def through_armrunner(armrunner: Armrunner, phases: list[Phase], folder: Path) -> list[Figures]:
    """The client is the agent of one trial."""
    env = _prepare(phases, folder)
    with _model_server(folder, env) as (url, _):
        config = _CONFIG.format(model=MODEL, command=json.dumps(_client(folder)), url=url)
        files = {"armrunner.toml": config, "tasks/calls/prompt.md": "Go.", "tasks/calls/expected/done": ""}
        project = create_repository(folder / "project", files, env)
        noting_its_pid: Command = ["/bin/sh", "-c", 'echo $$ >"$0"; exec "$@"', folder / "pid"]
        run([*noting_its_pid, *armrunner.comparison("--repeat", "1")], project, env | {"BENCH_KEY": _KEY})
    _verify(project / RUN, phases)
    return read_figures(folder)


def through_litellm(phases: list[Phase], folder: Path) -> list[Figures]:
    """With one worker, and no database or callback."""
    env = _prepare(phases, folder)
    with _model_server(folder, env) as (url, _), (folder / "litellm.log").open("w") as log:
        model = {"model": f"openai/{MODEL_ID}", "api_base": url, "api_key": _KEY}
        models = [{"model_name": MODEL_ID, "litellm_params": model}]
        config = {"model_list": models, "general_settings": {"master_key": _KEY}}
        write_files(folder, {"litellm.yaml": json.dumps(config)})
        port = _free_port()
        flags = ["--config", "litellm.yaml", "--host", "127.0.0.1", "--port", str(port), "--telemetry", "False"]
        offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MODE": "PRODUCTION", "LITELLM_LOG": "ERROR"}
        with _running([LITELLM / "bin" / "litellm", *flags], folder, env | offline, log.fileno()) as proxy:
            if not _comes_to_listen(proxy, port):
                raise BenchmarkError(f"LiteLLM did not start:\n{Path(log.name).read_text()}")
            return _call(f"http://127.0.0.1:{port}/v1", proxy.pid, folder, env)


def _prepare(phases: list[Phase], folder: Path) -> dict[str, str]:
    write_plan(folder, phases)
    return clean_environment(folder)


def _client(folder: Path) -> list[str]:
    return [sys.executable, "-I", "-S", str(PROGRAMS / "stream_client.py"), str(folder)]


def _call(url: str, pid: int, folder: Path, env: dict[str, str]) -> list[Figures]:
    write_files(folder, {"pid": str(pid)})
    run(_client(folder), folder, env | {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": _KEY})
    return read_figures(folder)


def _verify(run_folder: Path, phases: list[Phase]) -> None:
    (result,) = read_json_lines(run_folder / "results.jsonl")
    calls = sum(phase.streams * phase.calls for phase in phases)
    tokens = sum(phase.streams * phase.calls * phase.events for phase in phases)
    if result["status"] != "pass" or (result["model_calls"], result["tokens"]["output"]) != (calls, tokens):
        raise BenchmarkError(f"The trial was to pass with {calls} calls and {tokens} output tokens. It gave {result}")
    if not result["requests_digest"]:
        raise BenchmarkError("The gateway ran without coupling, and so did less work than it does by default.")


@contextmanager
def _model_server(folder: Path, env: dict[str, str]) -> Iterator[tuple[str, int]]:
    """Yields its base URL and its process's id."""
    with _running([sys.executable, "-I", "-S", PROGRAMS / "stream_server.py"], folder, env, subprocess.PIPE) as server:
        assert server.stdout
        yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1", server.pid


@contextmanager
def _running(command: Command, cwd: Path, env: dict[str, str], output: int) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _comes_to_listen(process: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + _LONGEST_START
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                return True
        time.sleep(0.1)
    return False
