"""What is made for one agent: Pi packages, plugins and Gemini extensions."""

import json
import posixpath
import re

from msgspec.structs import replace

from armrunner.commands.init.detect.finding import Finding
from armrunner.commands.init.detect.folder import Folder
from armrunner.commands.init.detect.setups import node_setup
from armrunner.events.fields import items, mapping, text
from armrunner.files.manifests import CLAUDE_MANIFEST, CODEX_MANIFEST, GEMINI_MANIFEST
from armrunner.settings.packages import USES_PI, is_pi_package
from armrunner.settings.schema import ArmConfig

_MARKETPLACE = ".claude-plugin/marketplace.json"
_PLUGIN_PARTS = ("skills/", "commands/", "agents/", "hooks/hooks.json", ".mcp.json")
_DEPENDENCY_KEYS = ("dependencies", "devDependencies", "peerDependencies")
_PI_SOURCES = (".ts", ".js")
_PI_INDEXES = ("index.ts", "index.js", "src/index.ts")
# With one dot in its name, it is no test and no tool's configuration.
_PI_FILE = r"[^/.]+\.[tj]s"
_IN_PI_FOLDER = rf"extensions/({_PI_FILE}|[^/]+/index\.[tj]s)"


def pi_package(folder: Folder) -> Finding | None:
    if is_pi_package(folder.path):
        return _pi_finding("a Pi package", ["."], folder)
    indexes = [name for name in _PI_INDEXES if re.search(USES_PI, folder.text(name))]
    paths = indexes[:1] or _pi_extensions(folder, rf"(src/)?{_PI_FILE}|{_IN_PI_FOLDER}")
    return _pi_finding(_counted(paths), paths, folder) if paths else None


def project_pi_extensions(folder: Folder) -> Finding | None:
    paths = _pi_extensions(folder, rf"\.pi/{_IN_PI_FOLDER}")
    return _pi_finding(f"{_counted(paths)} in .pi/", paths, folder, is_for_developers=True) if paths else None


def claude_plugins(folder: Folder) -> list[Finding]:
    """One for each, as a marketplace holds several."""
    with_manifests = _plugins(folder, CLAUDE_MANIFEST, "a Claude plugin", "claude", also=("codex", "copilot"))
    others = [_plugin(folder, prefix, CLAUDE_MANIFEST, "a Claude plugin", "claude") for prefix in _only_listed(folder)]
    return [*with_manifests, *others]


def codex_plugins(folder: Folder) -> list[Finding]:
    return _plugins(folder, CODEX_MANIFEST, "a Codex plugin", "codex")


def opencode_plugin(folder: Folder) -> Finding | None:
    paths = [name for name in folder.files if re.fullmatch(r"\.opencode/plugins?/[^/]+\.[tj]s", name)]
    manifest = folder.package_json
    uses_its_types = any("@opencode-ai/plugin" in mapping(manifest.get(key)) for key in _DEPENDENCY_KEYS)
    is_published = posixpath.normpath(text(manifest.get("main"))) in paths or (uses_its_types and not paths)
    if not (paths or is_published):
        return None
    config = ArmConfig(setup=node_setup(folder) if is_published else None, plugins=paths or ["."])
    configs = _configs(config, has_hooks=True)
    return Finding("plugin", "an OpenCode plugin", configs, needs="opencode", is_for_developers=not is_published)


def _plugins(folder: Folder, name: str, what: str, agent: str, also: tuple[str, ...] = ()) -> list[Finding]:
    prefixes = (manifest.removesuffix(name) for manifest in folder.sources((name,)))
    ordered = sorted(prefixes, key=lambda prefix: (prefix.count("/"), prefix.rstrip("/")))
    return [_plugin(folder, prefix, name, what, agent, also=also) for prefix in ordered]


def _plugin(folder: Folder, prefix: str, name: str, what: str, agent: str, *, also: tuple[str, ...] = ()) -> Finding:
    # A monorepo's build is of no use to a plugin that runs none of its files.
    starters = (folder.text(prefix + each) for each in (name, ".mcp.json", "hooks/hooks.json"))
    needs_setup = not prefix or any("PLUGIN_ROOT" in each for each in starters)
    config = ArmConfig(setup=node_setup(folder) if needs_setup else None, plugins=[prefix.rstrip("/") or "."])
    has_hooks = f"{prefix}hooks/hooks.json" in folder.files or '"hooks"' in folder.text(prefix + name)
    configs = _configs(config, has_hooks=has_hooks)
    return Finding("plugin", f"{what} in {prefix}" if prefix else what, configs, needs=agent, also=also)


def _only_listed(folder: Folder) -> list[str]:
    """The folders that a marketplace offers as plugins, and that have no manifest of their own.

    The top is never one, as only a manifest could give it the same name in every snapshot.
    """
    try:
        marketplace = mapping(json.loads(folder.text(_MARKETPLACE)))
    except (ValueError, RecursionError):
        return []
    root = text(mapping(marketplace.get("metadata")).get("pluginRoot"))
    sources = filter(None, (text(mapping(entry).get("source")) for entry in items(marketplace.get("plugins"))))
    prefixes = dict.fromkeys(
        f"{posixpath.normpath(posixpath.join(top, each))}/" for each in sources for top in ("", root)
    )
    return [
        prefix
        for prefix in prefixes
        if prefix + CLAUDE_MANIFEST not in folder.files
        and any(
            name.startswith(prefix) and name.removeprefix(prefix).startswith(_PLUGIN_PARTS) for name in folder.files
        )
    ]


def gemini_extension(folder: Folder) -> Finding | None:
    if GEMINI_MANIFEST not in folder.files:
        return None
    config = ArmConfig(setup=node_setup(folder), extensions=["."])
    return Finding(
        "extension",
        "a Gemini extension",
        _configs(config, has_hooks="hooks/hooks.json" in folder.files),
        needs="gemini",
    )


def _pi_extensions(folder: Folder, place: str) -> list[str]:
    """The Pi extensions whose paths match `place`. A file that exports no default is only a helper."""
    placed = (name for name in folder.files if re.fullmatch(place, name))
    return [name for name in placed if "export default" in (text := folder.text(name)) and re.search(USES_PI, text)]


def _pi_finding(what: str, paths: list[str], folder: Folder, *, is_for_developers: bool = False) -> Finding:
    config = ArmConfig(setup=None if is_for_developers else node_setup(folder), extensions=paths)
    has_hooks = any(folder.sources(_PI_SOURCES, r"\bpi\.on\("))
    return Finding(
        "extension", what, _configs(config, has_hooks=has_hooks), needs="pi", is_for_developers=is_for_developers
    )


def _counted(extensions: list[str]) -> str:
    return "a Pi extension" if len(extensions) == 1 else f"{len(extensions)} Pi extensions"


def _configs(config: ArmConfig, *, has_hooks: bool) -> list[ArmConfig]:
    return [config, replace(config, hooks_only=True)] if has_hooks else [config]
