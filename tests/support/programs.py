import os
import shutil

import pytest


def require(is_there, what):
    """Skips the test on a machine that lacks something, except in CI, which must have it all."""
    if not is_there:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def require_program(*names):
    """The path of the first of these that is on PATH."""
    path = next(filter(None, map(shutil.which, names)), None)
    require(path, f"{names[0]} on PATH")
    return path
