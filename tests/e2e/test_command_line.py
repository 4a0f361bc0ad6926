import os
import pty
import re
import select
import subprocess

import pytest
from workshop import BINARY, REPOSITORY


def test_the_version_is_the_projects(shop):
    version = re.search(r"project\(wheelsmith VERSION (\S+)", (REPOSITORY / "CMakeLists.txt").read_text())[1]
    assert shop.wheelsmith("--version").stdout == f"wheelsmith {version}\n"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("biuld", "build"),
        ("-j 2 biuld", "build"),
        ("version", "--version"),
        ("--verison", "--version"),
        ("build --acrh gfx950", "--arch"),
        ("audit --stirct", "--strict"),
        ("audit a.whl --fromat=json", "--format"),
        ("plan -r example --arch gfx95O", "gfx950"),
        ("plan -r exmaple", "example"),
        ("build --until tset", "test"),
    ],
)
def test_a_slip_gets_a_suggestion(shop, typed, meant):
    assert f"did you mean '{meant}'" in shop.wheelsmith(*typed.split(), expect=2).stderr


def completed(shop, shell, setup, typed):
    """The words that a real shell, on a terminal, hands to the command after Tab and Return."""
    screen, terminal = pty.openpty()
    variables = shop.environment | {"PATH": f"{BINARY.parent}:/usr/bin:/bin", "TERM": "dumb"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(["setsid", "--ctty", *shell], cwd=shop.folder, env=variables, **streams) as running:
        os.write(screen, f"{setup}; echo READY$?\n".encode())
        shown = b""
        while b"READY0" not in shown and select.select([screen], [], [], 60)[0]:
            shown += os.read(screen, 4096)
        # Ctrl-A goes to the start of the line.
        os.write(screen, f"wheelsmith {typed}\t\x01echo >completed \nexit\n".encode())
        while running.poll() is None:
            if select.select([screen], [], [], 0.05)[0]:
                os.read(screen, 4096)
    return (shop.folder / "completed").read_text().split()[-1]


@pytest.mark.parametrize(
    ("shell", "setup"),
    [
        (["bash", "--norc", "-i"], "source <(wheelsmith completion bash)"),
        (["zsh", "-fi"], "bindkey -e; autoload compinit; compinit -u; source <(wheelsmith completion zsh)"),
    ],
    ids=["bash", "zsh"],
)
def test_completion(shop, shell, setup):
    shop.write("some.whl", "")
    shop.write("x;y.toml", "")
    for typed, expected in {
        "bui": "build",
        "build --no-n": "--no-network",
        "build --arch cpu,gfx950-": "cpu,gfx950-dcgpu",
        "audit --format=sa": "--format=sarif",
        "-j 2 plan -r cup": "cupy",
        "plan -r x": "x;y.toml",
        "explain rpath/ab": "rpath/absolute",
        "audit --strict so": "some.whl",
    }.items():
        assert completed(shop, shell, setup, typed) == expected


@pytest.mark.parametrize(
    "typed", ["plan -j 0", "plan --jobs=two", "test a.whl --max-failures=-1", "prune . --keep=0x10"]
)
def test_a_bad_number_is_refused_with_its_range(shop, typed):
    assert re.search(r"--[a-z-]+: '.*' is not a number from [01] to", shop.wheelsmith(*typed.split(), expect=2).stderr)
