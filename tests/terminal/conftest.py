import os
import subprocess
import sys
import termios
from contextlib import ExitStack

import pytest
from pexpect.fdpexpect import fdspawn

# `pexpect.spawn` forks, which wakes this process's gRPC threads in the child. And a test run in the
# background ignores SIGINT and SIGHUP, which its children would inherit.
_LOG_IN = """
import os, signal, sys
os.login_tty(0)
for number in signal.SIGINT, signal.SIGHUP:
    signal.signal(number, signal.SIG_DFL)
os.execv(sys.executable, [sys.executable, "-m", "warmer_server", *sys.argv[1:]])
"""


class Terminal(fdspawn):
    def __init__(self, arguments, env):
        screen, line = os.openpty()
        termios.tcsetwinsize(line, (24, 80))
        command = [sys.executable, "-c", _LOG_IN, *map(str, arguments)]
        self.process = subprocess.Popen(command, stdin=line, env=env)
        os.close(line)
        super().__init__(screen, encoding="utf-8", timeout=60, use_poll=True)

    def sendintr(self):
        self.send("\x03")

    def wait(self):
        return self.process.wait(self.timeout)


@pytest.fixture
def warmer():
    """Runs the command in a real terminal of 80 columns."""
    with ExitStack() as cleanup:

        def run(*arguments, **variables):
            env = {**os.environ, "TERM": "xterm", "COLORTERM": "truecolor", "NO_COLOR": ""}
            terminal = Terminal(arguments, env | variables)
            cleanup.callback(terminal.wait)
            return cleanup.enter_context(terminal)

        yield run
