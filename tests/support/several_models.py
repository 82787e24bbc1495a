"""Two versions of a shell agent, each of which solves its tasks on some of three models."""

from tests.support.shell_agent import CONFIG, SOLVE, answer

MODELS = ["test/a", "test/b", "test/c"]
LIST = f"--model {','.join(MODELS)}"
ARMS = [f"{arm}@{model}" for model in MODELS for arm in ("ref:HEAD", "working")]


def solving_on(*models):
    """An agent that answers as the model in $2, and solves its task only on these."""
    answers = "".join(f'[ "$2" = {model} ] && {answer(model=model)}' for model in MODELS)
    return answers + "".join(f'[ "$2" = {model} ] && {SOLVE}' for model in models) + "true\n"


def set_up(repo, baseline, candidate, tasks, model='"test/a"'):
    for number in range(tasks):
        repo.task(f"t-{number}", prompt='. "$1/agent.sh"')
    config = CONFIG.replace('"working"', '"ref:HEAD,working"').replace('"{arm}"', '"{arm}", "{model}"')
    repo.commit({"armrunner.toml": config.replace('"test/m1"', model), "agent.sh": baseline})
    repo.write({"agent.sh": candidate})
