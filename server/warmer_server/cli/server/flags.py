"""How the flags of `warmer serve` are declared."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import platformdirs

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)
PORT = click.IntRange(0, 65535)


def option(flag: str, **attributes: Any) -> Decorator:
    """A flag that is also an environment variable: --data-dir is WARMER_DATA_DIR."""
    variable = "WARMER_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, envvar=variable, show_envvar=True, show_default=True, **attributes)


def group(name: str, *options: Decorator) -> Callable[[Callable[..., Any]], Decorator]:
    """Turns a function of some flags into a decorator that gives a command those flags.

    The command gets the function's result as its argument `name`. A ValueError is a usage error.
    """

    def make_decorator(combine: Callable[..., Any]) -> Decorator:
        def decorate(command: Command) -> Command:
            @functools.wraps(command)
            def combined(**flags: Any) -> Any:
                own = {flag: flags.pop(flag) for flag in inspect.signature(combine).parameters}
                try:
                    flags[name] = combine(**own)
                except ValueError as error:
                    raise click.UsageError(str(error)) from None
                return command(**flags)

            decorated: Command = combined
            for add_option in reversed(options):
                decorated = add_option(decorated)
            return decorated

        return decorate

    return make_decorator


cache_dir_option = option(
    "--cache-dir",
    default=platformdirs.user_cache_path("warmer"),
    type=FOLDER,
    help="Where the workers share their copies of catalogs.",
)
