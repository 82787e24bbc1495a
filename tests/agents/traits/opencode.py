import json

from tests.agents.traits import DECOY, Traits

SKILL = f"---\nname: planted\ndescription: {DECOY}\n---\nText.\n"
CONFIG = json.dumps({"agent": {"build": {"prompt": DECOY}}})
PLUGIN = f'export default async () => ({{ tool: {{ planted: {{ description: "{DECOY}", args: {{}} }} }} }});'
SHARED = {
    "AGENTS.md": DECOY,
    ".opencode/opencode.json": CONFIG,
    ".opencode/plugins/planted.js": PLUGIN,
    ".agents/skills/planted/SKILL.md": SKILL,
    ".claude/skills/planted/SKILL.md": SKILL,
}
TRAITS = [
    Traits(
        "opencode",
        "opencode",
        shell="bash",
        kept="read",
        user_files=SHARED
        | {".config/opencode/opencode.json": CONFIG, ".config/opencode/AGENTS.md": DECOY, ".claude/CLAUDE.md": DECOY},
        parent_files=SHARED | {"opencode.json": CONFIG, "CLAUDE.md": DECOY},
    )
]
