"""The adapter for the bundled agent."""

import os
import re

import msgspec

from armrunner.agents.arm_contents import python_extensions, single_skill_paths
from armrunner.agents.credentials.credential import Credential, CredentialError
from armrunner.agents.credentials.sources import endpoint_credential
from armrunner.agents.endpoints import PUBLIC_URLS, public_credential, public_endpoint, uses_agents_own_provider
from armrunner.agents.files import write_json
from armrunner.agents.mcp_servers import declared_servers
from armrunner.agents.plain_events import PlainTranslator
from armrunner.agents.protocol import Agent, Context, Launch, Roles, Translator
from armrunner.agents.skill_loads import WithSkillLoads
from armrunner.agents.unsupported import refuse_keys, refuse_native_extensions, refuse_unknown_builtins
from armrunner.arms.arm import Arm
from armrunner.basic.config import API_KEY_VARIABLE, BUILTIN_TOOLS, NO_THINKING, Config, Server
from armrunner.errors import UsageError, suggest
from armrunner.processes.python import python_env, python_module
from armrunner.providers.names import OLLAMA, Endpoint, split_model
from armrunner.scripted.builtin import BuiltinScript, Spelling
from armrunner.scripted.skills import ListedSkill, SkillRoute

_FIRST_VERSION = "1.0.0"
"""This version does not ask a server to turn thinking off, and leaves out MCP servers' instructions."""
VERSIONS = (_FIRST_VERSION, "1.1.0")
"""Add one when what the model is sent changes. `launch` goes on serving the earlier ones, so that their runs resume."""
_OPENAI_HEADERS = {
    "OpenAI-Organization": ("OPENAI_ORG_ID", "OPENAI_ORGANIZATION"),
    "OpenAI-Project": ("OPENAI_PROJECT_ID", "OPENAI_PROJECT"),
}
_KNOWN_PROVIDERS = ("openai", "openrouter")
_SKILL_LINE = re.compile(r"^- (.+?) \((/.*?/SKILL\.md)\): ?(.*)$", re.MULTILINE)


def _listed_skills(request: str) -> list[ListedSkill]:
    return [ListedSkill(name, description, file) for name, file, description in _SKILL_LINE.findall(request)]


class Basic(Agent):
    name = "basic"
    usual_providers = _KNOWN_PROVIDERS
    roles = Roles(read=("read_file",), write=("write_file",), shell=("shell",))
    script = BuiltinScript(
        read=Spelling("read_file", lambda path: {"path": path}),
        write=Spelling("write_file", lambda path, content: {"path": path, "content": content}),
        shell=Spelling("shell", lambda command: {"command": command}),
    )
    skill_route = SkillRoute(_listed_skills, read=lambda path: ("read_file", {"path": path}))

    def version(self) -> str:
        return VERSIONS[-1]

    def can_run_as(self, version: str) -> bool:
        return version in VERSIONS

    def check(self, arm: Arm, version: str, *, recovery: bool) -> None:
        refuse_keys(arm, ["plugins"], "basic has no plugins")
        refuse_keys(
            arm, ["project"], "basic finds nothing in a project by itself, and takes `instructions` and `skills`"
        )
        refuse_unknown_builtins(arm, BUILTIN_TOOLS)
        refuse_native_extensions(arm, "basic loads only Python files. Use --agent pi for a Pi extension")
        if uses_agents_own_provider(arm):
            _known_endpoint(arm.model)

    def credential(self, arm: Arm) -> Credential:
        if declared := endpoint_credential(arm):
            return declared
        _known_endpoint(arm.model)
        return public_credential(split_model(arm.model)[0])

    def launch(self, context: Context) -> Launch:
        arm = context.arm
        endpoint = context.endpoint or _known_endpoint(arm.model)
        is_first = context.version == _FIRST_VERSION
        turns_thinking_off = context.thinking == "off" and not (is_first or context.scripted)
        config = Config(
            base_url=context.gateway or endpoint.base_url,
            model=split_model(arm.model)[1],
            session=str(context.state / "session.json"),
            thinking=NO_THINKING if turns_thinking_off else context.thinking,
            headers=_openai_headers() if split_model(arm.model)[0] == "openai" and not context.scripted else {},
            extensions=python_extensions(arm),
            mcp={
                name: Server(server.command, server.env, server.url)
                for name, server in declared_servers(context).items()
            },
            server_instructions=not is_first,
            instructions=[str(arm.locate(path)) for path in arm.config.instructions],
            skills=list(map(str, single_skill_paths(arm))),
            builtin_tools=arm.config.builtin_tools,
            disabled_tools=arm.config.disabled_tools,
        )
        path = write_json(context.state / "basic.json", msgspec.to_builtins(config))
        return Launch(
            [*python_module("armrunner.basic"), str(path)], python_env() | {API_KEY_VARIABLE: endpoint.api_key}
        )

    def translator(self, arm: Arm, version: str) -> Translator:
        return WithSkillLoads(PlainTranslator(), arm)


def _openai_headers() -> dict[str, str]:
    """Return the headers that tell OpenAI which organisation and project to bill."""
    return {
        header: value
        for header, names in _OPENAI_HEADERS.items()
        if (value := next(filter(None, map(os.environ.get, names)), None))
    }


def _known_endpoint(model: str) -> Endpoint:
    provider = split_model(model)[0]
    if provider not in _KNOWN_PROVIDERS:
        raise UsageError(
            f"basic does not know the provider '{provider}'. {suggest(provider, [*_KNOWN_PROVIDERS, OLLAMA])} "
            f"For any other OpenAI-compatible server, set `base_url` under [providers.{provider}] in armrunner.toml."
        )
    endpoint = public_endpoint(provider)
    if not endpoint.api_key and endpoint.base_url == PUBLIC_URLS[provider]:
        raise CredentialError(f"{provider.upper()}_API_KEY is not set. Export it to use {model}.")
    return endpoint


AGENT = Basic()
