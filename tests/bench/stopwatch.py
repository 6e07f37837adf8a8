"""Times one feature through gRPC, the SDK and the command line."""

import subprocess
import sys
import time
from dataclasses import replace
from statistics import median

from google.protobuf.message import Message

from tests.bench import usage
from tests.bench.harness import print_header, print_row
from warmer import WarmerError
from warmer._transport import BlockingTransport

_PATIENCE_SECONDS = 600


class _TimedTransport(BlockingTransport):
    """Adds up the time between handing gRPC a finished request and having its reply."""

    seconds = 0.0

    def _send(self, call):
        if not isinstance(call.request, Message):
            call = replace(call, request=list(call.request()).__iter__)
        began = time.perf_counter()
        try:
            return super()._send(call)
        finally:
            self.seconds += time.perf_counter() - began


class Stopwatch:
    def __init__(self, server):
        self._server = server
        self.client = server.client()
        self._transport = _TimedTransport(server.address, None, _PATIENCE_SECONDS, False)
        self.client._transport = self._transport
        print_header("feature", "gRPC ms", "SDK ms", "command line ms", "server CPU ms")

    def time(self, title, call, *, times=1, before=None, command=None):
        """Prints the medians of `times` calls, and the server's mean CPU.

        `call` is given the number of its turn, or else what `before` makes of that number.
        """
        on_wire, in_all, cpu = [], [], 0
        try:
            for turn in range(times):
                argument = before(turn) if before else turn
                cpu -= self._cpu_seconds()
                self._transport.seconds, began = 0, time.perf_counter()
                call(argument)
                in_all.append(time.perf_counter() - began)
                on_wire.append(self._transport.seconds)
                cpu += self._cpu_seconds()
        except WarmerError as error:
            print_row(title, f"refused: {error.reason}", "", "", "")
            return
        by_hand = _ms(self._run(*command, f"--address={self._server.address}")) if command else ""
        print_row(title, _ms(median(on_wire)), _ms(median(in_all)), by_hand, _ms(cpu / times))

    def time_command(self, title, *words):
        print_row(title, "", "", _ms(self._run(*words)), "")

    def _run(self, *words):
        began = time.perf_counter()
        command = [sys.executable, "-m", "warmer_server", *map(str, words)]
        done = subprocess.run(command, input="1\nq\n", capture_output=True, text=True, check=False)
        assert not done.returncode, done.stderr
        return time.perf_counter() - began

    def _cpu_seconds(self):
        return usage.cpu_seconds(self._server.process.pid)


def _ms(seconds):
    return f"{1000 * seconds:,.{1 if seconds < 0.02 else 0}f}"
