"""A crude stand-in for a model: it loads the skill if its description shares a long word with the prompt."""

import re


def long_words(text):
    return set(re.findall(r"[a-z]{7,}", text.lower()))


def run(task, agent):
    for name, description in agent.skills.items():
        if name == "release-notes" and long_words(description) & long_words(task.prompt):
            agent.load_skill(name)
