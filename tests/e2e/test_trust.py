"""Nothing of a wheel is run, and text stays text."""

import sys

import pytest
from workshop import RAW


@pytest.mark.parametrize("command", ["audit", "inspect", "repair"])
def test_nothing_of_a_wheel_is_run_or_loaded(shop, command):
    mark = shop.folder / "ran"
    trap = f'#include <stdio.h>\n__attribute__((constructor)) void trap(void) {{ fopen("{mark}", "w"); }}\n'
    one = shop.library("host/libone.so", trap + "int one(void) { return 1; }")
    script = f"import os; os.mkdir({str(mark)!r})\n"
    files = {"pkg/__init__.py": script, "trap.pth": script, "pkg/libtrap.so": shop.library("libtrap.so", trap, one)}
    files["pkg-1.0.data/scripts/tool"] = shop.compile("tool", trap + "int main(void) {}")
    wheel = shop.wheel(files, tag=RAW)
    done = shop.wheelsmith(command, wheel, expect=None, LD_LIBRARY_PATH="host", LD_DEBUG="files")
    assert (done.returncode in (0, 1), mark.exists(), done.stderr.count("initialize program")) == (True, False, 1)
    shop.run(sys.executable, "-c", f"import ctypes; ctypes.CDLL({str(one)!r})")
    assert mark.exists()


def test_a_file_name_cannot_reach_an_uploads_headers(shop, server):
    wheel = shop.wheel(tag="py3-none-any")
    for odd in ('1.0-1"\r\nX: y-', "1.0\r\n-"):
        renamed = shop.write(wheel.name.replace("1.0-", odd), wheel)
        assert "name cannot have" in shop.wheelsmith("publish", renamed, "--to", server.url, expect=1).stdout
    assert server.requests == []


def test_a_recipes_names_cannot_become_options(shop):
    for text in (
        'dependency = [{ name = "--channel", version = "1", provider = "conda-forge" }]',
        'build.toolkit_packages = "--channel=other"',
        f'source = {{ sdist = "--index-url==1", sha256 = "{"0" * 64}" }}',
    ):
        shop.write("wheelsmith.toml", text)
        assert "wheelsmith.toml:1" in shop.wheelsmith("plan", expect=2).stderr
