from tests.agents.traits import DECOY, Traits

SKILL = f"---\nname: planted\ndescription: {DECOY}\n---\nText.\n"
CONFIG = f'developer_instructions = "{DECOY}"\n'
TRAITS = [
    Traits(
        "codex",
        "codex",
        shell="exec_command",
        kept="apply_patch",
        model="gpt-6.3-astra",
        user_files={
            ".codex/AGENTS.md": DECOY,
            ".codex/config.toml": CONFIG,
            ".codex/skills/planted/SKILL.md": SKILL,
            ".agents/skills/planted/SKILL.md": SKILL,
        },
        parent_files={"AGENTS.md": DECOY, ".codex/config.toml": CONFIG, ".agents/skills/planted/SKILL.md": SKILL},
    )
]
