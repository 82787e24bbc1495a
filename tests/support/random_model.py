"""A model that answers at random: it looks around, reads, lists files, runs `git log`, and mostly edits rightly."""

import random
import secrets

from armrunner.events import ToolCall

LOOKS = ["ls -la", "git log", "cat a.txt", "find . -name '*.txt' -newer a.txt"]
_SHELLS = {"bash", "Bash", "exec_command", "run_shell_command", "shell"}
_FILE_ARGUMENTS = {"path", "file_path", "filePath"}
_READS = {"read", "Read", "read_file", "view"}


def has_shell(request):
    return any(tool.name in _SHELLS for tool in request.tools)


def shell_call(request, command):
    shell = next(tool for tool in request.tools if tool.name in _SHELLS)
    known = {"cmd": command, "command": command, "description": "Run", "timeout": 60}
    return ToolCall(
        f"call_{secrets.token_hex(6)}", shell.name, {name: known[name] for name in shell.schema["required"]}
    )


class RandomModel:
    def __init__(self, seed, right=0.6):
        self._random = random.Random(seed)
        self._right = right

    def __call__(self, request):
        step = len(request.results)
        reader = next((tool for tool in request.tools if tool.name in _READS), None)
        if step == 0:
            return shell_call(request, "; ".join(["pwd", *self._random.sample(LOOKS, len(LOOKS))]))
        if step == 1 and reader:
            (argument,) = _FILE_ARGUMENTS & reader.schema["properties"].keys()
            workspace = next(
                line for line in next(iter(request.results.values())).split() if line.endswith("/workspace")
            )
            return ToolCall(f"call_{secrets.token_hex(6)}", reader.name, {argument: f"{workspace}/a.txt"})
        if step == 1:
            return shell_call(request, "cat a.txt")
        if step == 2:
            word = "new" if self._random.random() < self._right else "wrong"
            return shell_call(request, f"echo {word} > a.txt; ls; git diff")
        return f"Done, {self._random.random()}."
