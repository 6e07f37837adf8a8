import pytest
from click.testing import CliRunner

from warmer_server.cli.main import main


@pytest.fixture
def warmer(server, tmp_path, monkeypatch):
    """Runs `warmer catalog …` in an empty folder, against the shared server. Gives its output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        command = ["catalog", *map(str, arguments), f"--address={server.address}"]
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result.output

    return run


@pytest.fixture
def add(warmer, client, name, tmp_path):
    """Adds a file, written first if its content is given. Gives what the server then holds."""

    def run(file, content=None, *flags):
        _save(tmp_path / file, content)
        warmer("add", name, file, "--replace", *flags)
        return client.export_catalog(name)

    return run


@pytest.fixture
def refusal(warmer, client, name, tmp_path):
    """Tries to add a file. Gives the message, having checked that no catalog was made."""

    def run(file, content=None, *flags):
        _save(tmp_path / file, content)
        output = warmer("add", name, file, *flags, fails=True)
        assert name not in [catalog.name for catalog in client.list_catalogs()]
        return output.rpartition("Error: ")[2].strip()

    return run


def _save(path, content):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
