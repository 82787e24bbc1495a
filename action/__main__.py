"""`python -I action STEP` runs one step of action.yml."""

import importlib
import sys
from pathlib import Path


def main() -> None:
    # The action's checkout takes this folder's place. With -I, nothing is imported from the user's repository.
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from action.workflow import annotate
    from armrunner.errors import UsageError

    try:
        importlib.import_module(f"action.steps.{sys.argv[1]}").main()
    except UsageError as error:
        annotate("error", str(error))
        sys.exit(1)


if __name__ == "__main__":
    main()
