"""Reading how long a provider's response asks us to wait. The runner's adapters use this too."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC


def wait_in_headers(header: Callable[[str], str]) -> float | None:
    """Return the seconds that a response's headers ask us to wait, or None. `header` gives "" for a missing one."""
    if (milliseconds := _number(header("retry-after-ms"))) is not None:
        return milliseconds / 1000
    return parse_retry_after(header("retry-after"), header("date"))


def parse_retry_after(value: str, server_date: str = "") -> float | None:
    """Return the seconds in a Retry-After header, or None. A date counts from the server's own, if that is given."""
    if (seconds := _number(value)) is not None:
        return seconds
    if (until := _timestamp(value)) is None:
        return None
    return max(until - (_timestamp(server_date) or time.time()), 0)


def _number(text: str) -> float | None:
    with suppress(ValueError):
        if 0 <= (number := float(text)) < math.inf:
            return number
    return None


def _timestamp(date: str) -> float | None:
    from email.utils import parsedate_to_datetime  # slow, and seldom needed

    try:
        parsed = parsedate_to_datetime(date)
    except (ValueError, OverflowError):
        return None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
