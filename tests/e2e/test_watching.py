"""What a build shows while it runs, and at its end."""

import os
import pty
import re
import signal
import subprocess
import termios
from contextlib import suppress

import pytest
from workshop import BINARY

SLOW_STEP = """[build]\nsteps = ["printf '[3/40] Compiling \\\\033[2Jkernel.cu\\\\n'; sleep 1.5"]"""


def test_a_terminal_shows_the_stage_time_progress_and_log(project):
    project.recipe(SLOW_STEP)
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 300))
    environment = project.shop.environment | {"TERM": "xterm"}
    shown = b""
    with subprocess.Popen(
        [BINARY, *project.arguments()], cwd=project.shop.folder, env=environment, stdout=theirs, stderr=theirs
    ) as build:
        os.close(theirs)
        with suppress(OSError):
            while block := os.read(ours, 4096):
                shown += block
    os.close(ours)
    assert build.returncode == 0
    assert re.search(rb"cpu-cp312.*compile +0:0\d +\[3/40\] +Compiling", shown), shown
    assert b"build.log" in shown
    assert b"\x1b[2J" not in shown


def test_verbose_streams_the_output_and_a_pipe_gets_no_escapes(project):
    project.recipe('[build]\nsteps = ["echo step $((6 * 7))"]')
    done = project.build("-v")
    assert re.search(r"cpu-cp312.*step 42", done.stderr)
    assert "\x1b" not in done.text
    assert "step 42" not in project.build("--from=compile").text


def test_the_summary_fits_100_columns(project):
    project.recipe(
        '[[variant]]\nname = "a-variant-with-a-long-name-as-those-of-torch-have"\nlocal_version = "cu130torch2"'
    )
    summary = project.build("-w", "a/folder/for/the/wheels/that/is/far/from/short").stdout
    assert "tiny-1.0+cu130torch2-cp312" in summary
    assert max(map(len, summary.splitlines())) <= 100


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_a_verbose_build_in_order(project, number):
    project.recipe('[build]\nsteps = ["trap : TERM; while :; do echo at work; sleep 0.05 || :; done"]')
    command = [BINARY, *project.arguments("-v")]
    with subprocess.Popen(
        command, cwd=project.shop.folder, env=project.shop.environment, stderr=subprocess.PIPE
    ) as build:
        next(line for line in build.stderr if line.endswith(b"| at work\n"))
        build.send_signal(number)
        assert build.stderr.read().endswith(b"interrupted\n")
    assert build.returncode == 128 + number
