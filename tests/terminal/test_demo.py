"""`warmer demo`, with and without a terminal."""

import re
import subprocess
import sys

import httpx
import pexpect
import pytest


def run_detached(*arguments):
    command = [sys.executable, "-m", "warmer_server", "demo", *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def test_with_no_terminal_a_simulated_person_plays(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    demo = run_detached()
    assert (demo.returncode, demo.stderr) == (0, "")
    wanted = re.search(r"A simulated person has in mind: (.*)", demo.stdout)[1]
    screens = len(re.findall(r"^Screen \d+", demo.stdout, re.MULTILINE))
    assert demo.stdout.splitlines()[-1] == f"Found on screen {screens}: {wanted}"
    assert not list(tmp_path.iterdir())


def test_a_file_that_cannot_be_read_is_refused_with_its_cause(tmp_path):
    (tmp_path / "items.npz").write_text("not an archive")
    demo = run_detached(tmp_path / "items.npz")
    assert demo.returncode == 1
    assert "items.npz" in demo.stderr
    assert "Traceback" not in demo.stderr


def test_at_a_terminal_it_opens_the_page_on_the_users_file(warmer, tmp_path):
    (tmp_path / "hat.png").write_bytes(b"a picture")
    (tmp_path / "my hats.csv").write_text('id,photo,vector\n007,hat.png,"[0,1]"\nB,,"[1,0]"\n')
    browser = "echo the browser got %s"
    terminal = warmer("demo", tmp_path / "my hats.csv", "--image=photo", BROWSER=browser)
    terminal.expect(r"the browser got (\S+)\s")
    page = httpx.URL(terminal.match[1])
    assert "<title>Warmer</title>" in httpx.get(page).text

    start = page.join("warmer.v1.SearchService/StartSearch")
    search = httpx.post(start, json=dict(page.params)).json()
    picture = httpx.get(page.join("picture"), params={"search": search["id"], "item": "007"})
    assert picture.content == b"a picture"

    terminal.sendline("")
    terminal.expect("Screen 1")
    terminal.expect("\n> ")
    terminal.sendline("q")
    terminal.expect("Press Enter")
    terminal.sendintr()
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == 0
    with pytest.raises(httpx.ConnectError):
        httpx.get(page)


def test_closing_the_terminal_leaves_nothing_behind(warmer, tmp_path):
    terminal = warmer("demo", BROWSER="true", TMPDIR=str(tmp_path))
    terminal.expect(r"catalog=colours.*Press Enter")
    assert list(tmp_path.iterdir())
    terminal.close()
    terminal.wait()
    assert not list(tmp_path.iterdir())


def test_a_terminal_that_has_only_ascii_is_no_obstacle(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    demo = run_detached()
    assert (demo.returncode, demo.stderr) == (0, "")
