"""An event that does not arrive as a clean line must not leave a part of the cost standing for the whole."""

import pytest

from tests.support.shell_agent import SOLVE, answer

UNENDED = answer(5).replace("%s\\n", "%s")


@pytest.mark.parametrize(
    "script",
    ["printf 'Working... '\n" + answer(5), "printf '{\"half\": '\n" + answer(5), UNENDED + "echo done\n", UNENDED],
    ids=["after text", "after half an object", "before text", "before another event"],
)
def test_an_event_that_shares_its_line_is_counted(trial, script):
    result = trial(script + answer(0.01) + SOLVE).only

    assert (result["status"], result["model_calls"], result["cost"]) == ("pass", 2, 5.01)


def test_an_error_body_that_the_agent_quotes_is_no_event(trial):
    assert trial("""echo 'Retrying after {"type":"error","error":{}}'\n""" + SOLVE).only["status"] == "pass"


def test_a_model_event_that_is_too_long_to_read_leaves_the_cost_unknown(trial):
    huge = """printf '{"type":"model","text":"'; head -c 17000000 /dev/zero | tr '\\0' x; echo '","cost":5}'\n"""

    result = trial(huge + answer(0.01) + SOLVE).only

    assert (result["cost"], result["partial_cost"], result["tokens"]["input"]) == (None, 0.01, None)
