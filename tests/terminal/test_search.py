"""`warmer search`, typed into a real terminal."""

import re
import subprocess
import sys

import pexpect

PROMPT = "\n> "


def test_every_move_can_be_typed(warmer, server, client, cloud):
    terminal = warmer("search", cloud.name, "--choices=4", f"--address={server.address}")
    for line in ["2", "3 1", "4", "u", "s"]:
        terminal.expect(PROMPT)
        terminal.sendline(line)
    terminal.expect(PROMPT)
    drawn = re.findall(r"item-\d+", terminal.before)
    terminal.sendline("f 2")
    terminal.expect("Found on screen 4")
    terminal.expect("u to undo")
    terminal.sendline("u")
    terminal.expect(PROMPT)
    terminal.sendline("f1")
    terminal.expect("u to undo")
    terminal.sendline("")
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == 0

    [search] = client.list_searches(cloud.name)
    picked, ranked, skipped, last = search.history
    assert picked.answers[0].closest == [picked.shown[1]]
    assert ranked.answers[0].closest == [ranked.shown[2], ranked.shown[0]]
    assert skipped.answers[0].skip
    assert (last.shown, search.result.id) == (drawn, drawn[0])


def test_a_slip_is_explained_and_ctrl_c_gives_up(warmer, server, client, cloud):
    terminal = warmer("search", cloud.name, "--no-learn", f"--address={server.address}")
    slips = {"9": "numbered 1 to 8", "": "numbered", "1 1": "once at most", "u": "no answer"}
    for line, advice in slips.items():
        terminal.expect(PROMPT)
        terminal.sendline(line)
        terminal.expect(advice)
    terminal.expect(PROMPT)
    terminal.sendintr()
    terminal.expect("Gave up on screen 1")
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == 0
    [search] = client.list_searches(cloud.name)
    assert (search.state, search.history[0].answers) == ("given_up", [])
    assert not search.message.settings.learn


def test_metadata_cannot_drive_the_terminal(warmer, server, client, name):
    metadata = [
        {"label": "\x1b]0;title\x07 [red]x[/] :fire:", "color": "#ff8000"},
        {"\x1b[2J": "\r\x9b2J", "color": "red on blue"},
    ]
    client.create_catalog(name, ids=["a", "\x1b[2J"], vectors=[[0], [1]], metadata=metadata)
    terminal = warmer("search", name, f"--address={server.address}")
    terminal.expect(PROMPT)
    assert r"\x1b]0;title\x07 [red]x[/] :fire:" in terminal.before
    assert "\x1b[48;2;255;128;0m" in terminal.before
    assert not re.search(r"\x1b]|\x1b\[2J|\x9b|\x07", terminal.before)


def test_lines_can_be_piped_in(server, cloud):
    command = [sys.executable, "-m", "warmer_server", "search", f"--address={server.address}"]
    played = subprocess.run([*command, cloud.name], input=b"1\nf 3\n", capture_output=True)
    assert (played.returncode, played.stderr) == (0, b"")
    assert b"Found on screen 2" in played.stdout

    refused = subprocess.run([*command, "no-such"], input=b"", capture_output=True)
    assert refused.returncode == 1
    assert refused.stderr.startswith(b"Error: ")
    assert b'"no-such"' in refused.stderr
