"""The file that `tasks new` writes for a skill: a trigger set and a few expectations, to fill in."""

from armrunner.settings.toml import toml_value
from armrunner.tasks.evals.skill_case import TRIGGER_CALLS
from armrunner.tasks.task import PLACEHOLDER


def starter_for(skill: str, prefix: str) -> str:
    name = toml_value(skill)

    def trigger(label: str, hint: str, bound: str = "") -> str:
        keys = f'prompt = "{PLACEHOLDER} {hint}"\nstop_after = {TRIGGER_CALLS}\nexpect = [{{ skill = {name}{bound} }}]'
        return f"[tasks.{prefix}-{label}]\n{keys}\n"

    return "\n".join(
        [
            f"# Replace each {PLACEHOLDER} text. About ten prompts of each of the first two kinds make a useful set.\n",
            "# The skill should fire.",
            trigger("fires-1", "a request that names what the skill does"),
            trigger("fires-2", "a request that needs the skill, in none of its description's words"),
            "# The skill should stay quiet.",
            trigger(
                "quiet-1", "a request that shares words with its description, but needs something else", ", max = 0"
            ),
            trigger("quiet-2", "an everyday request from the same field", ", max = 0"),
            "# The skill should make the result better. Statements need --judge.",
            f'[tasks.{prefix}-result-1]\nprompt = "{PLACEHOLDER} a whole job, as a user would ask for it"',
            f"expect = [\n    {{ skill = {name} }},",
            f'    {{ judge = "{PLACEHOLDER} one thing that a good result has" }},',
            f'    {{ judge = "{PLACEHOLDER} a mistake that it avoids" }},\n]\n',
        ]
    )
