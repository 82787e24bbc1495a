"""How large a user's input may be. Each limit is far above real use, and docs/commands.md lists them all."""

MIB = 2**20

TOML_BYTES = 4 * MIB
TEXT_BYTES = 16 * MIB
"""The limit for a prompt, a script, a Dockerfile or a package.json."""
DUMP_BYTES = 128 * MIB
TREE_BYTES = 256 * MIB
"""The limit for all files in one part of a task, such as workspace/."""
HOME_BYTES = 16 * MIB
NESTING = 32
"""How deeply tables, lists, and the folders that are searched for tasks may nest."""
TREE_DEPTH = 100
NUMBER_DIGITS = 100
PATTERN_CHARACTERS = 10_000
TRIALS = 1_000_000
RECOVERIES = 10_000
YAML_VALUES = 100_000


def is_nested_too_deeply(value: object) -> bool:
    level = [value]
    for _ in range(NESTING + 1):
        inner = (each.values() if isinstance(each, dict) else each if isinstance(each, list) else () for each in level)
        level = [item for items in inner for item in items if isinstance(item, (dict, list))]
    return bool(level)


def has_too_many_values(value: object) -> bool:
    """Through YAML's aliases, a few lines can stand for billions of values."""
    pending = [value]
    for _ in range(YAML_VALUES):
        if not pending:
            return False
        each = pending.pop()
        pending += each.values() if isinstance(each, dict) else each if isinstance(each, list) else ()
        if len(pending) > YAML_VALUES:
            break
    return True
