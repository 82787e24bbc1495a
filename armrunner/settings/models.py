"""A list of models in `--model`, and the names that arms take on each."""

REPLAY = "replay:"


def split_models(model: str | None) -> list[str]:
    """The models that the setting names. A replay names a folder, which may hold a comma."""
    if not model:
        return []
    return [each.strip() for each in model.split(",")] if "," in model and not model.startswith(REPLAY) else [model]


def name_on(model: str, declared_name: str) -> str:
    """An arm's name in a run of several models."""
    return f"{declared_name}@{model}"


def name_without(model: str, name: str) -> str:
    return name.removesuffix(name_on(model, ""))
