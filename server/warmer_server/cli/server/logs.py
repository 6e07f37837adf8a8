"""The server's log: one line for each event, on stderr."""

import logging
import sys
from dataclasses import dataclass

import click
from pythonjsonlogger.core import RESERVED_ATTRS
from pythonjsonlogger.json import JsonFormatter

from warmer_server.cli.calls import printable
from warmer_server.cli.server.flags import group, option


@dataclass(frozen=True)
class Logs:
    level: str
    format: str

    def start(self) -> None:
        """Each process calls this. Libraries say only what is wrong: their detail holds secrets."""
        handler = logging.StreamHandler()
        handler.setFormatter(_json_formatter() if self.format == "json" else TextFormatter())
        handler.setLevel(self.level.upper())
        logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
        logging.captureWarnings(True)
        for ours in ("warmer", "warmer_server"):
            logging.getLogger(ours).setLevel(self.level.upper())


@group(
    "logs",
    option(
        "--log-level",
        default="info",
        type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
        help="At debug, every call is logged.",
    ),
    option(
        "--log-format",
        type=click.Choice(["json", "text"]),
        help="By default text on a terminal, and JSON elsewhere.",
    ),
)
def with_log_flags(log_level: str, log_format: str | None) -> Logs:
    return Logs(log_level, log_format or ("text" if sys.stderr.isatty() else "json"))


def _json_formatter() -> logging.Formatter:
    return JsonFormatter(
        ["levelname", "name", "process", "message"],
        rename_fields={"levelname": "level", "name": "logger"},
        timestamp="time",
    )


class TextFormatter(logging.Formatter):
    """Nothing that a user wrote can act on the terminal, or pass for a line of the log."""

    def format(self, record: logging.LogRecord) -> str:
        fields = (f"{k}={v!r}" for k, v in vars(record).items() if k not in RESERVED_ATTRS)
        lines = [
            " ".join([self.formatTime(record), record.levelname, record.getMessage(), *fields])
        ]
        if record.exc_info:
            lines += self.formatException(record.exc_info).split("\n")
        return "\n    ".join(map(printable, lines))
