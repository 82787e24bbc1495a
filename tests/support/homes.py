"""A lived-in home: what the CLIs leave after real use, in a place that the sandbox cannot write to."""

import json
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.repo import Repo

PRIVATE = "PRIVATE-TO-THE-USER"
# The sandbox has a /tmp of its own, where a CLI can make the lock files that it cannot make in a real home.
_OUTSIDE_THE_TEMPORARY_FOLDER = "/var/tmp"
_CLAUDE_PLUGIN = ".claude/plugins/cache/market/own/1.0.0"
_LEFT_BY_USE = {
    ".pi/agent/auth.json": {},
    ".pi/agent/models-store.json": {},
    ".pi/agent/settings.json": {"theme": "dark", "lastChangelogVersion": "1.10.0"},
    ".pi/agent/sessions/project/earlier.jsonl": {"type": "session", "cwd": PRIVATE},
    ".claude.json": {"hasCompletedOnboarding": True, "projects": {f"/{PRIVATE}": {}}},
    ".claude/history.jsonl": {"display": PRIVATE},
    ".claude/plugins/installed_plugins.json": {"version": 2, "plugins": {}},
    f"{_CLAUDE_PLUGIN}/.claude-plugin/plugin.json": {"name": "own", "description": PRIVATE},
    ".codex/auth.lock": "",
    ".codex/auth.json.lock": "",
    ".codex/config.toml": "[analytics]\nenabled = false\n",
    ".codex/history.jsonl": {"text": PRIVATE},
    ".codex/plugins/cache/market/own/local/.codex-plugin/plugin.json": {"name": "own", "description": PRIVATE},
    ".gemini/settings.json": '{\n  // A comment.\n  "privacy": {"usageStatisticsEnabled": false}\n}',
    ".gemini/google_accounts.json": {"active": "user@example.invalid", "old": []},
    ".gemini/tmp/project/logs.json": [{"message": PRIVATE}],
    ".config/opencode/opencode.jsonc": '{\n  // A comment.\n  "autoupdate": false,\n}',
    ".local/share/opencode/auth.json": {},
    ".local/share/opencode/log/earlier.log": PRIVATE,
    ".copilot/config.json": '// A comment.\n{"installedPlugins": []}',
    ".copilot/settings.json.lock": "",
    ".copilot/logs/earlier.log": PRIVATE,
}


@contextmanager
def lived_in(folder):
    """A repository in `folder`, whose user has such a home."""
    repo = Repo.create(folder)
    outside = Path(tempfile.mkdtemp(prefix="armrunner-test-", dir=_OUTSIDE_THE_TEMPORARY_FOLDER))
    try:
        repo.home = Path(shutil.move(repo.home, outside))
        repo.env["HOME"] = str(repo.home)
        save(repo, _LEFT_BY_USE)
        yield repo
    finally:
        shutil.rmtree(outside)


def save(repo, files):
    """Into the home. What is not text is written as JSON."""
    repo.at(repo.home).write(
        {name: each if isinstance(each, str) else json.dumps(each) for name, each in files.items()}
    )


def contents(home):
    return {
        str(path.relative_to(home)): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in home.rglob("*")
    }
