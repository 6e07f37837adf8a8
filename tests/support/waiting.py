import time
from contextlib import suppress


def eventually(condition, seconds=60, ignoring=()):
    """Waits for `condition()` to give something true, and gives that."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(ignoring):
            if outcome := condition():
                return outcome
        time.sleep(0.05)
    raise AssertionError(f"still not true after {seconds} s: {condition}")
