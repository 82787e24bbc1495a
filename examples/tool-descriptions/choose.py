"""A crude stand-in for a model: it asks for closed issues only if the tool's description says how."""


def run(task, agent):
    knows_how = "closed" in agent.descriptions["search_issues"]
    state = "closed" if "fixed" in task.prompt and knows_how else "open"
    return agent.call("search_issues", text="login", state=state)
