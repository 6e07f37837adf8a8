"""What `warmer serve` refuses to start with.

Each run names a Redis that is not there, so one that passes these checks still never listens.
"""

import re
import subprocess
import sys

import pytest
import trustme

from tests.api.servers import ADMIN_KEY, key_table, run
from warmer_server.api.keyring import Keyring

SECRET = "hush-hush-0123456789"


@pytest.fixture
def flags(tmp_path):
    return "serve", "--port=0", f"--redis-url=unix://{tmp_path}/none", f"--cache-dir={tmp_path}"


@pytest.mark.parametrize(
    ("more", "env", "complaint"),
    [
        (["--host=0.0.0.0"], {}, "--allow-keyless"),
        ([], {"WARMER_HOST": "0"}, "--allow-keyless"),
        (["--host=0.0.0.0", "--allow-keyless"], {}, "cannot use Redis"),
        (
            ["--host=0.0.0.0"],
            {"WARMER_ADMIN_KEYS": ADMIN_KEY},
            "(?s)in the clear.*cannot use Redis",
        ),
        (["--host=localhost"], {}, "cannot use Redis"),
    ],
)
def test_listening_beyond_loopback_needs_a_key_or_a_flag(flags, more, env, complaint):
    command = [sys.executable, "-m", "warmer_server", *flags, *more]
    ended = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1
    assert re.search(complaint, ended.stderr)


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ("", "16 to 512"),
        ("hush", "16 to 512"),
        (f"{SECRET} {SECRET}x", "no space"),
        (f"{SECRET},{SECRET}", "the same secret"),
    ],
)
def test_a_bad_variable_is_refused_without_being_quoted(flags, value, complaint):
    ended = run(*flags, WARMER_SEARCH_KEYS=value)
    assert complaint in ended.stderr
    assert "hush" not in ended.output


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "one or more [[key]]"),
        (SECRET, "not valid TOML"),
        (f"[{SECRET}]\n[{SECRET}]\n", "not valid TOML (at line 2"),
        (f'{SECRET} = "admin"', "one or more [[key]]"),
        (key_table("swapped", "admin", SECRET), "key 1: give a name"),
        (key_table("a", SECRET, "admin") + 'catalog = ["shop"]', "and nothing else"),
        (key_table("a", SECRET, "admin", "shop"), "a list of catalogs"),
        (key_table("a", SECRET, "admin") + key_table("b", SECRET, "search"), "the same secret"),
    ],
)
def test_a_bad_keys_file_is_refused_without_being_quoted(flags, tmp_path, text, complaint):
    (tmp_path / "keys.toml").write_text(text)
    ended = run(*flags, "--keys-file", tmp_path / "keys.toml")
    assert complaint in ended.stderr
    assert "hush" not in ended.output


def test_a_keys_file_may_be_saved_as_windows_does_if_it_is_utf_8(tmp_path):
    text, path = key_table("café", SECRET, "search"), tmp_path / "keys.toml"
    path.write_text(text, "utf-8-sig", newline="\r\n")
    assert Keyring(file=path).identify(f"Bearer {SECRET}").name == "café"
    path.write_text(text, "utf-16")
    with pytest.raises(ValueError, match="is not UTF-8"):
        Keyring(file=path)


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"cert": "cert"}, "both --tls-cert and --tls-key"),
        ({"client-ca": "cert"}, "both --tls-cert and --tls-key"),
        ({"cert": "cert", "key": "other-key"}, "its own private key"),
        ({"cert": "key", "key": "cert"}, "its own private key"),
        ({"cert": "cert", "key": "key", "client-ca": "key"}, "holds no PEM certificate"),
    ],
)
def test_bad_tls_files_are_refused(flags, tmp_path, given, complaint):
    one, other = (trustme.CA().issue_cert("localhost") for _ in range(2))
    one.cert_chain_pems[0].write_to_path(tmp_path / "cert")
    one.private_key_pem.write_to_path(tmp_path / "key")
    other.private_key_pem.write_to_path(tmp_path / "other-key")
    ended = run(*flags, *(f"--tls-{flag}={tmp_path / file}" for flag, file in given.items()))
    assert complaint in ended.stderr


@pytest.mark.parametrize("limit", ["items", "items=0", "items=-1", "items=²", "things=3"])
def test_a_bad_limit_is_refused(flags, limit):
    assert "is not NAME=N" in run(*flags, "--limit", limit).stderr
