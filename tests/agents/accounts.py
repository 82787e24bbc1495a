"""Each way in which a user of each CLI can have a credential, and the bare CLI's command for the same work."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.support.homes import save
from tests.support.vendor import jwt
from tests.support.vendor_pages import ACCOUNT

PROMPT = "Make a.txt say new."
CLAUDE_LOGIN = ".claude/.credentials.json"
PI_LOGIN = ".pi/agent/auth.json"
OPENCODE_LOGIN = ".local/share/opencode/auth.json"
GOOGLE_LOGIN = ".config/gcloud/application_default_credentials.json"
_BARE = {
    "pi": "PI_OFFLINE=1 PI_TELEMETRY=0 pi -p --model {model}",
    "claude": "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 claude -p --model {id} --allowedTools Bash",
    "codex": "codex exec --skip-git-repo-check --sandbox danger-full-access --model {id} -",
    "gemini": "GEMINI_CLI_NO_RELAUNCH=true NO_BROWSER=true gemini --skip-trust --yolo --model {id}",
    "opencode": "OPENCODE_DISABLE_MODELS_FETCH=1 npm_config_offline=true opencode run --auto --title t --model {model}",
    "copilot": "copilot --allow-all --no-auto-update --disable-client-telemetry --disable-builtin-mcps --model {id}",
}


@dataclass(frozen=True)
class Account:
    installed: str
    kind: str
    model: str
    set_up: Callable
    """Takes the repository, the vendor and, for a login that expires, the seconds that it has left."""
    login: str | None = None
    """The file that a refresh changes."""
    bare_env: dict = field(default_factory=dict)

    @property
    def name(self):
        return f"{self.installed}-{self.kind}"

    @property
    def agent(self):
        return self.installed.removesuffix("-legacy")

    @property
    def bare_command(self):
        return _BARE[self.agent].format(model=self.model, id=self.model.partition("/")[2])


def claude_login(repo, vendor, seconds=-60):
    tokens = vendor.log_in("anthropic", seconds)
    login = {"accessToken": tokens.access, "refreshToken": tokens.refresh, "expiresAt": int(tokens.expires * 1000)}
    save(repo, {CLAUDE_LOGIN: {"claudeAiOauth": login | {"scopes": ["user:inference", "user:profile"]}}})


def codex_login(repo, vendor, seconds=-60):
    tokens = vendor.log_in("openai", seconds)
    login = {"id_token": jwt(0), "access_token": tokens.access, "refresh_token": tokens.refresh, "account_id": ACCOUNT}
    save(repo, {".codex/auth.json": {"auth_mode": "chatgpt", "tokens": login, "last_refresh": "2026-01-01T00:00:00Z"}})


def gemini_login(repo, vendor, seconds=-60):
    tokens = vendor.log_in("google", seconds)
    login = {"access_token": tokens.access, "refresh_token": tokens.refresh, "expiry_date": int(tokens.expires * 1000)}
    save(repo, {".gemini/oauth_creds.json": login})
    select_for_gemini(repo, "oauth-personal")


def select_for_gemini(repo, kind):
    settings = {"security": {"auth": {"selectedType": kind}}, "privacy": {"usageStatisticsEnabled": False}}
    save(repo, {".gemini/settings.json": f"// A comment.\n{json.dumps(settings)}"})


def entry_login(file, provider, issuer):
    def set_up(repo, vendor, seconds=-60):
        tokens = vendor.log_in(issuer, seconds)
        entry = {"access": tokens.access, "refresh": tokens.refresh, "expires": int(tokens.expires * 1000)}
        save(repo, {file: {provider: entry | {"type": "oauth", "accountId": ACCOUNT}}})

    return set_up


def variable(name, prefix="sk-", beside=None, **others):
    """`beside` is an expired login, which the key must leave alone."""

    def set_up(repo, vendor):
        if beside:
            beside(repo, vendor)
        repo.env |= {name: vendor.key(prefix)} | others

    return set_up


def stored(file, content, prefix="sk-"):
    return lambda repo, vendor: save(repo, {file: content(vendor.key(prefix))})


def _gemini_key(repo, vendor):
    variable("GEMINI_API_KEY", beside=gemini_login)(repo, vendor)
    select_for_gemini(repo, "gemini-api-key")


def _copilot_config(token):
    user = {"host": "https://github.com", "login": "user"}
    config = {
        "lastLoggedInUser": user,
        "loggedInUsers": [user],
        "authTokens": {"https://github.com:user": {"token": token}},
    }
    return f"// A comment.\n{json.dumps(config)}"


def _printed_by_a_command(file, content):
    def set_up(repo, vendor):
        save(repo, {"secrets/key": vendor.key(), file: content("cat ~/secrets/key")})

    return set_up


def _google_cloud(**env):
    def set_up(repo, vendor):
        login = {"type": "authorized_user", "client_id": "dummy", "client_secret": "dummy"}
        save(repo, {GOOGLE_LOGIN: login | {"refresh_token": vendor.lasting_refresh_token()}})
        repo.env |= {"GOOGLE_CLOUD_PROJECT": "project-dummy", "GOOGLE_CLOUD_LOCATION": "us-east5"} | env

    return set_up


def _gemini_vertex(repo, vendor):
    _google_cloud()(repo, vendor)
    select_for_gemini(repo, "vertex-ai")


def _bedrock(repo, vendor):
    keys = f"[work]\naws_access_key_id = {vendor.key('AKIA')}\naws_secret_access_key = dummy-secret-key\n"
    other = "[other]\naws_access_key_id = PRIVATE-TO-THE-USER\n"
    save(repo, {".aws/credentials": keys + other, ".aws/config": "[profile work]\nregion = us-east-1\n"})
    save(repo, {".claude/settings.json": {"env": {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "us-east-1"}}})
    repo.env["AWS_PROFILE"] = "work"


_HAIKU, _GPT, _GEMINI = "anthropic/claude-haiku-4-5", "openai/gpt-5.5", "google/gemini-2.5-pro"
_VERTEX, _PLAN = "google-vertex/gemini-3.8-flash", "github-copilot/claude-haiku-4.5"
_pi_chatgpt = entry_login(PI_LOGIN, "openai-codex", "openai")
_pi_claude = entry_login(PI_LOGIN, "anthropic", "anthropic")
_opencode_chatgpt = entry_login(OPENCODE_LOGIN, "openai", "openai")
_claude_vertex = _google_cloud(
    CLAUDE_CODE_USE_VERTEX="1", CLOUD_ML_REGION="us-east5", ANTHROPIC_VERTEX_PROJECT_ID="project-dummy"
)
_copilot_anthropic = {"COPILOT_PROVIDER_TYPE": "anthropic", "COPILOT_PROVIDER_BASE_URL": "https://api.anthropic.com"}

LOGINS = [
    Account("pi", "claude", _HAIKU, _pi_claude, PI_LOGIN),
    Account("pi", "chatgpt", "openai-codex/gpt-5.5", _pi_chatgpt, PI_LOGIN),
    Account("pi-legacy", "claude", _HAIKU, _pi_claude, PI_LOGIN),
    Account("claude", "login", _HAIKU, claude_login, CLAUDE_LOGIN),
    Account("codex", "login", _GPT, codex_login, ".codex/auth.json"),
    Account("gemini", "login", _GEMINI, gemini_login, ".gemini/oauth_creds.json"),
    Account("opencode", "chatgpt", _GPT, _opencode_chatgpt, OPENCODE_LOGIN),
]
OTHERS = [
    Account("pi", "key", _HAIKU, variable("ANTHROPIC_API_KEY", beside=_pi_chatgpt)),
    Account(
        "pi",
        "command",
        _HAIKU,
        _printed_by_a_command(PI_LOGIN, lambda line: {"anthropic": {"type": "api_key", "key": f"!{line}"}}),
    ),
    Account("pi", "gcloud", _VERTEX, _google_cloud()),
    Account("claude", "key", _HAIKU, variable("ANTHROPIC_API_KEY", beside=claude_login)),
    Account("claude", "token", _HAIKU, variable("CLAUDE_CODE_OAUTH_TOKEN", "sk-ant-oat01-")),
    Account("claude", "console", _HAIKU, stored(".claude.json", lambda key: {"primaryApiKey": key})),
    Account(
        "claude", "helper", _HAIKU, _printed_by_a_command(".claude/settings.json", lambda line: {"apiKeyHelper": line})
    ),
    Account("claude", "bedrock", _HAIKU, _bedrock),
    Account("claude", "vertex", _HAIKU, _claude_vertex),
    Account("codex", "key", _GPT, variable("CODEX_API_KEY", beside=codex_login)),
    Account("codex", "stored-key", _GPT, stored(".codex/auth.json", lambda key: {"OPENAI_API_KEY": key})),
    Account("gemini", "key", _GEMINI, _gemini_key),
    Account("gemini", "gcloud", _VERTEX, _gemini_vertex),
    Account("opencode", "key", _HAIKU, variable("ANTHROPIC_API_KEY", beside=_opencode_chatgpt)),
    Account("opencode", "gcloud", _VERTEX, _google_cloud()),
    Account("copilot", "key", _HAIKU, variable("ANTHROPIC_API_KEY"), bare_env=_copilot_anthropic),
    Account("copilot", "login", _PLAN, stored(".copilot/config.json", _copilot_config, "gho_")),
]
