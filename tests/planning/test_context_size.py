"""A local server's context, against stand-ins that answer as Ollama 0.24 and llama.cpp do."""

import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse

from armrunner.gateway.scripted_server import ScriptedServer
from armrunner.planning.context_size import local_context
from armrunner.settings.schema import Provider as Declared
from tests.support.provider import KEY, Provider
from tests.support.relay import Relay

TOO_LONG = "word " * 3200
"""4,000 tokens: it would fit by itself, but not with the agent's prompt and tools."""


class Ollama:
    def __init__(self, context=4096, **shown):
        self.context, self.loaded = context, []
        self.shown = {"model_info": {"general.architecture": "llama", "llama.context_length": 131072}} | shown

    def pages(self, path, body):
        if path == "/api/generate":
            assert "prompt" not in body
            self.loaded = [{"name": "other:latest", "context_length": 10**6}]
            self.loaded.append({"name": f"{body['model'].lower()}:latest", "context_length": self.context})
        return {"/api/ps": {"models": self.loaded}, "/api/show": self.shown, "/api/generate": {"done": True}}.get(path)


@pytest.fixture
def serve(repo, monkeypatch):
    """Starts a provider that also has the given pages."""
    completions = ScriptedServer._answer

    def start(pages):
        async def answer(server, http: Request):
            page = pages(http.url.path, await http.json() if await http.body() else None)
            return await completions(server, http) if page is None else JSONResponse(page)

        monkeypatch.setattr(ScriptedServer, "_answer", answer)
        return provider

    with Provider() as provider:
        config = 'agent = "basic"\narms = "default"\ntasks = "tasks"\n[providers.ollama]\napi_key_env = "MOCK_KEY"\n'
        repo.write({"armrunner.toml": config + provider.config})
        repo.env |= {"MOCK_KEY": KEY, "OLLAMA_HOST": provider.host}
        repo.task("short", after="old\n")
        yield start


@pytest.mark.parametrize("model", ["ollama/Qwen3", "mock/qwen3"])
def test_a_first_request_that_ollama_would_cut_short_is_refused(repo, serve, model):
    provider = serve(Ollama().pages)
    repo.task("long", prompt=TOO_LONG)

    refusal = repo.refusal(f"--model {model}")

    assert "a context of 4,096 tokens" in refusal and "OLLAMA_CONTEXT_LENGTH=32768" in refusal
    assert not provider.requests


def test_little_room_is_noted_and_resuming_looks_again(repo, serve):
    ollama = Ollama()
    serve(ollama.pages)

    assert "cut short without notice" in repo.run("--model ollama/qwen3").out
    ollama.context = 128
    assert "a context of 128 tokens" in repo.refusal("--resume --repeat 2")


@pytest.mark.parametrize("context", [65536, None])
def test_a_large_or_untold_context_is_not_mentioned(repo, serve, context):
    serve(Ollama(context).pages)
    repo.task("long", after="old\n", prompt=TOO_LONG)

    assert repo.run("--model ollama/qwen3").record["notes"] == []


@pytest.mark.parametrize(
    ("pages", "server", "tokens", "advice"),
    [
        (Ollama(2048, parameters="stop x\nnum_ctx     2048").pages, "Ollama", 2048, "PARAMETER num_ctx"),
        (Ollama(None, parameters="num_ctx 2048").pages, "Ollama", 2048, "PARAMETER num_ctx"),
        (Ollama(131072).pages, "Ollama", 131072, "choose another"),
        (Ollama(remote_host="https://example.invalid").pages, "Ollama", None, "cloud"),
        ({"/props": {"default_generation_settings": {"n_ctx": 2048}}}.get, "llama.cpp", 2048, "--ctx-size"),
        ({"/props": {"default_generation_settings": {"n_ctx": 0}}}.get, "llama.cpp", None, "--ctx-size"),
    ],
)
def test_the_advice_fits_what_sets_the_context(serve, pages, server, tokens, advice):
    found = local_context("local/m", Declared(base_url=serve(pages).url))

    assert (found.server, found.tokens) == (server, tokens) and advice in found.advice


def test_a_server_elsewhere_is_not_asked(monkeypatch):
    monkeypatch.setattr("socket.create_connection", lambda *_: pytest.fail("It was asked."))

    assert local_context("far/m", Declared(base_url="http://models.example.invalid/v1")) is None


def test_the_doctor_tells_the_context_and_asks_for_no_completion(repo, serve):
    provider = serve(Ollama().pages)

    outcome = repo.run("doctor --model ollama/qwen3")

    assert "warn  Ollama    ollama/qwen3 has a context of 4,096 tokens. Restart it" in outcome.out
    assert not provider.requests


@pytest.mark.agents
@pytest.mark.parametrize("installed", ["pi", "pi-legacy", "opencode"])
def test_thinking_off_is_said_to_ollama(repo, installed):
    repo.use(installed)
    with Provider() as provider, Relay() as relay:
        repo.write({"armrunner.toml": provider.config.replace("mock", "ollama").replace("http:", f"{relay.url}/http:")})
        agent = installed.removesuffix("-legacy")
        repo.run(f"--agent {agent} --model ollama/qwen3 --arms default --tasks noop", env={"MOCK_KEY": KEY})

    assert [body.get("reasoning_effort") for body in relay.bodies] == ["none"]
