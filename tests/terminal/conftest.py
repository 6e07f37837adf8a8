import os
import sys
from contextlib import ExitStack

import pexpect
import pytest


@pytest.fixture
def warmer():
    """Runs the command in a real terminal of 80 columns."""
    with ExitStack() as cleanup:

        def run(*arguments, **variables):
            env = {**os.environ, "TERM": "xterm", "COLORTERM": "truecolor", "NO_COLOR": ""}
            command = ["-m", "warmer_server", *map(str, arguments)]
            terminal = pexpect.spawn(
                sys.executable, command, env=env | variables, encoding="utf-8", timeout=120
            )
            return cleanup.enter_context(terminal)

        yield run
