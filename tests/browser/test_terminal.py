"""The progress bars, on a real terminal."""

import contextlib
import os
import pty
import termios

from conftest import UTTT


def test_ctrl_c_is_not_echoed_into_the_bars_and_the_terminal_is_left_as_it_was(tmp_path):
    pid, terminal = pty.fork()
    if pid == 0:
        os.chdir(tmp_path)
        os.execve(UTTT, [UTTT, "train"], {"TERM": "xterm"})
    screen = b""
    while b"self-play" not in screen:
        screen += os.read(terminal, 4096)
    os.write(terminal, b"\x03")
    # Reading fails once the command has closed its end.
    with contextlib.suppress(OSError):
        while chunk := os.read(terminal, 4096):
            screen += chunk
    os.waitpid(pid, 0)
    assert b"To resume" in screen
    assert b"^C" not in screen
    assert termios.tcgetattr(terminal)[3] & termios.ECHOCTL
