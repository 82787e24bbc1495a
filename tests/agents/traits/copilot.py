from tests.agents.traits import DECOY, Traits


def described(name):
    return f"---\nname: {name}\ndescription: {DECOY}\n---\nText.\n"


TRAITS = [
    Traits(
        "copilot",
        "copilot",
        shell="bash",
        kept="view",
        user_files={
            ".copilot/copilot-instructions.md": DECOY,
            ".copilot/skills/one/SKILL.md": described("one"),
            ".copilot/agents/two.agent.md": described("two"),
            ".agents/skills/three/SKILL.md": described("three"),
        },
        parent_files={
            "AGENTS.md": DECOY,
            ".github/copilot-instructions.md": DECOY,
            ".github/skills/four/SKILL.md": described("four"),
            ".agents/skills/five/SKILL.md": described("five"),
            ".claude/skills/six/SKILL.md": described("six"),
            ".claude/commands/seven.md": described("named-otherwise"),
            ".claude/commands/eight.md": f"---\ndescription: {DECOY}\n---\nText.\n",
            ".github/agents/nine.agent.md": described("named-differently"),
            ".claude/agents/ten.md": described("ten"),
        },
    )
]
