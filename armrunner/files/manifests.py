"""The files by which agents know a skill, a plugin or an extension."""

SKILL_FILE = "SKILL.md"
CLAUDE_MANIFEST = ".claude-plugin/plugin.json"
CODEX_MANIFEST = ".codex-plugin/plugin.json"
GEMINI_MANIFEST = "gemini-extension.json"
PLUGIN_MANIFESTS = {
    "claude": (CLAUDE_MANIFEST,),
    "codex": (CODEX_MANIFEST, CLAUDE_MANIFEST),
    "copilot": (".plugin/plugin.json", "plugin.json", ".github/plugin/plugin.json", CLAUDE_MANIFEST),
}
"""By agent. It reads the first of these that a plugin has."""
