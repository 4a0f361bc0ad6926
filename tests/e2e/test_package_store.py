"""Dependencies are kept once, and environments link to them."""

import os
import shutil
import sys
import time

import pytest
from project import FILES, PYPROJECT
from stand_in_torch import add_to_index

LARGE = bytes(range(256)) * 8192
DEPENDENCY = {
    "dep/__init__.py": "class Main:\n    def run():\n        print('from the entry point')\n",
    "dep/large.bin": LARGE,
    "dep/api.h": "int api;\n",
    "dep-1.0.data/scripts/dep-script": "#!python\nimport dep\nprint('from the script')\n",
    "dep-1.0.data/data/share/dep/notes.txt": "notes",
    "dep-1.0.data/purelib/dep_extra.py": "",
    "dep-1.0.data/headers/dep.h": "",
    "dep-1.0.dist-info/entry_points.txt": "[console_scripts]\ndep-command = dep:Main.run [extra]\n",
}

INTACT = """import dep, os
folder = dep.__path__[0]
assert open(folder + '/large.bin', 'rb').read() == bytes(range(256)) * 8192
assert open(folder + '/api.h').read() == 'int api;\\n' and not os.access(folder + '/api.h', os.X_OK)
assert not hasattr(dep, 'spoiled')
"""

SPOILERS = {
    "in place, with the old time": """large = folder + '/large.bin'
before = os.stat(large)
with open(large, 'r+b') as file: file.write(b'x')
os.utime(large, ns=(before.st_atime_ns, before.st_mtime_ns))""",
    "appended": "open(folder + '/api.h', 'a').write('x'); open(dep.__file__, 'a').write('spoiled = 1')",
    "permissions": "os.chmod(folder + '/api.h', 0o755)",
    "removed": "os.remove(folder + '/large.bin')",
}


@pytest.fixture
def dependent(project):
    """The tiny project needs `dep` to build and to run."""
    add_to_index(project.shop.folder / "packages", project.shop.wheel(DEPENDENCY, name="dep", tag="py3-none-any"))
    project.write("pyproject.toml", PYPROJECT.replace("[]", '["dep"]'))
    project.write("METADATA", FILES["METADATA"] + "Requires-Dist: dep\n")
    return project


def check_with(project, code):
    project.shop.write("check.py", code)
    run = "python {{recipe_dir}}/check.py"
    smoke = f'[[test.smoke]]\nname = "a"\nrun = "{run}"'
    project.recipe(f'[indexes]\nmain = "packages"\n[build]\nsteps = ["python intact.py"]\n{smoke}')
    project.write("intact.py", INTACT)


@pytest.mark.parametrize("how", SPOILERS)
def test_a_test_that_writes_to_its_environment_spoils_no_other(dependent, how):
    check_with(dependent, INTACT + SPOILERS[how])
    for stage in ("compile", "test", "compile"):
        assert dependent.cells(f"--from={stage}")[0]["stage"] == "test"


def test_a_dependency_is_on_the_disk_once(dependent, shop):
    check_with(dependent, INTACT + "raise SystemExit(1)")
    dependent.build(expect=1)
    copies = list(shop.folder.glob("cache/**/lib/python3.12/site-packages/dep/large.bin"))
    wheels = list(shop.folder.glob("cache/**/dep-1.0-py3-none-any.whl"))
    assert [(len(files), len({it.stat().st_ino for it in files})) for files in (copies, wheels)] == [(2, 1), (2, 1)]


def test_the_files_are_where_pip_puts_them(dependent, shop):
    shop.environment["WHEELSMITH_CACHE"] = str(shop.folder / "the cache")
    listing = """import importlib.metadata as m
files = [it for it in m.files('dep') if it.name not in ('INSTALLER', 'REQUESTED', 'direct_url.json')]
assert all(it.locate().exists() for it in files)
"""
    shop.run(sys.executable, "-m", "venv", "--without-pip", "venv")
    shop.run(
        sys.executable, "-m", "pip", "--python=venv/bin/python", "install", "--no-compile", "--no-index",
        *shop.folder.glob("packages/dep/*.whl"),
    )  # fmt: skip
    by_pip = shop.run("venv/bin/python", "-c", listing + "print(sorted(map(str, files)))").stdout
    commands = "import subprocess as s\nassert s.getoutput('dep-command; dep-script').count('from the') == 2\n"
    check_with(dependent, f"{listing}{commands}assert sorted(map(str, files)) == {by_pip}")
    assert dependent.cells()[0]["ok"]


@pytest.mark.parametrize("pattern", ["packages/*/wheel", "packages/*/files/*", "packages/*/marks", "packages"])
def test_a_damaged_store_is_mended(dependent, shop, pattern):
    check_with(dependent, INTACT)
    dependent.build()
    for damaged in list(shop.folder.glob(f"cache/{pattern}")):
        shutil.rmtree(damaged) if damaged.is_dir() else damaged.write_text("damaged")
    assert dependent.cells("--from=compile")[0]["status"] == "built"
    shop.wheelsmith("cache", "clear")
    assert list(shop.folder.glob("cache/packages/*")) == []


def numbered(shop, number, version="1.0", folder="links"):
    wheel = shop.wheel({"dep/__init__.py": f"N = {number}"}, name="dep", version=version, tag="py3-none-any")
    (shop.folder / folder).mkdir(exist_ok=True)
    return shutil.move(wheel, shop.folder / folder / wheel.name)


RECORD_NUMBER = """steps = ["python -c 'import dep; print(dep.N)' > tiny/number"]"""


@pytest.mark.parametrize("way", ["address", "settings", "sources", "dependency"])
def test_a_rebuilt_local_wheel_is_used(project, shop, way):
    shop.environment |= {"PIP_NO_INDEX": "1"} | (
        {"PIP_FIND_LINKS": "links"} if way in ("settings", "dependency") else {}
    )
    options = ["--sources=links", "--offline", "--from=compile"] if way == "sources" else []
    for number in (1, 2):
        wheel = numbered(shop, number)
        requirement = f"dep @ file://{wheel}" if way == "address" else "dep"
        project.recipe(f'[build]\nrequires = ["{requirement}"]\n{RECORD_NUMBER}')
        if way == "dependency":
            dependency = 'dependency = [{ name = "dep", version = "1.0", provider = "wheel", variable = "PYTHONPATH" }]'
            shop.write("wheelsmith.toml", f'{dependency}\nsource.path = "project"\n[build]\n{RECORD_NUMBER}')
        project.build("--until=audit", *options)
        assert int(project.member("tiny/number")) == number


def test_delivering_into_pips_folder_is_no_change(project, shop):
    shop.environment["PIP_FIND_LINKS"] = "wheelhouse"
    assert project.stages_run()
    assert project.stages_run() == []


@pytest.mark.parametrize(
    ("requirement", "options", "expected"), [("dep", [], 2), ("dep", ["--offline"], 1), ("dep==1.0", [], 1)]
)
def test_unpinned_requirements_are_resolved_again_after_a_day(project, shop, server, requirement, options, expected):
    shop.environment |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": f"{server.url}/links.html"}
    project.recipe(f'[build]\nrequires = ["{requirement}"]\n{RECORD_NUMBER}')

    def release_and_build(number, *more):
        wheel = numbered(shop, number, f"{number}.0")
        server.files[f"/{wheel.name}"] = wheel.read_bytes()
        server.files["/links.html"] = f'<a href="{wheel.name}">dep</a>'.encode()
        project.build("--from=compile", "--until=audit", *more)
        return int(project.member("tiny/number"))

    assert [release_and_build(1), release_and_build(2)] == [1, 1]
    for folder in shop.folder.glob("cache/wheels/*"):
        os.utime(folder, (0, time.time() - 25 * 3600))
    assert release_and_build(2, *options) == expected


@pytest.mark.parametrize("left", ["left.py", "left/inner.py", "left.pth"])
def test_what_a_step_adds_to_the_environment_reaches_no_other_build(project, left):
    file = f"$WHEELSMITH_CELL_DIR/site-packages/{left}"
    project.recipe(f'[build]\nsteps = ["test ! -e {file.partition("/inner")[0]}", "install -D /dev/null {file}"]')
    for _ in range(2):
        assert project.cells("--from=compile", "--until=audit")[0]["status"] == "built"
