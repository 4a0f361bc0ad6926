import io
import json
import sys
import tarfile

import pytest
from project import BACKEND, PYPROJECT

SDIST_HOOK = """
def build_sdist(folder, config_settings=None):
    import tarfile
    with tarfile.open(f"{folder}/tiny-1.0.tar.gz", "w:gz") as archive:
        for name in "pyproject.toml backend.py answer.c METADATA tiny".split():
            archive.add(name, f"tiny-1.0/{name}")
        archive.add("METADATA", "tiny-1.0/PKG-INFO")
    return "tiny-1.0.tar.gz"
"""
METADATA = "Metadata-Version: 2.4\nName: pkg\nVersion: 1.0\n"
SOUND = {"pkg-1.0/PKG-INFO": METADATA, "pkg-1.0/pyproject.toml": ""}


def command(project, *arguments, **options):
    return project.shop.wheelsmith(*arguments, "--config-dir=configs", **options)


def sdist(shop, files):
    path = shop.write("dist/pkg-1.0.tar.gz", b"")
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return path


def test_it_is_released_with_the_wheels_and_pip_builds_it(project):
    shop = project.shop
    project.write("backend.py", BACKEND + SDIST_HOOK)
    assert command(project, "sdist").stdout == "wheelhouse/tiny-1.0.tar.gz\n"
    assert "cpu-cp312" in command(project, "publish", "wheelhouse", "-r.", "--to=./staging", expect=1).stdout
    project.build()
    shop.write("wheelhouse/notes.txt", "")
    sent = command(project, "publish", "wheelhouse", "-r.", "--to=./staging", "--channel=")
    assert "wheelhouse/notes.txt is skipped" in sent.stderr
    command(project, "promote", "tiny", "1.0", "--from=staging", "--to=./index", "--channel=")
    options = [f"--index-url=file://{shop.folder}/index", "--no-binary=:all:", "--target=site"]
    shop.run(sys.executable, "-m", "pip", "install", *options, "tiny", CC="gcc")
    assert shop.call(shop.folder / "site/tiny/libanswer.so", "answer") == 41
    command(project, "yank", "tiny", "1.0", "--from=index", "--reason=old")
    files = json.loads((shop.folder / "index/tiny/index.json").read_text())["files"]
    assert [file["yanked"] for file in files] == ["old", "old"]


def test_one_that_lacks_a_source_file_is_not_delivered(project):
    project.write("backend.py", BACKEND + SDIST_HOOK.replace(" answer.c", ""))
    assert "building a wheel from it failed" in command(project, "sdist", expect=1).stderr
    assert not list(project.shop.folder.glob("wheelhouse/*"))


def test_one_that_needs_what_only_the_recipe_requires_is_not_delivered(project):
    helper = project.shop.wheel({"helper.py": ""}, name="helper", tag="py3-none-any")
    project.write("backend.py", "import helper\n" + BACKEND + SDIST_HOOK)
    project.recipe(
        f'[indexes]\nmain = "{helper.parent}"\nfind_links = "{helper.parent}"\n[build]\nrequires = ["helper"]'
    )
    assert "An installer would not have helper" in command(project, "sdist", expect=1).stderr
    project.write("pyproject.toml", PYPROJECT.replace("requires = []", 'requires = ["helper"]'))
    command(project, "sdist")


def test_it_keeps_its_bytes_until_the_sources_change(project):
    project.write(
        "backend.py", BACKEND + SDIST_HOOK.replace('"w:gz"', '"w:gz", pax_headers={"comment": os.urandom(4).hex()}')
    )

    def made():
        return (project.shop.folder / command(project, "sdist").stdout.strip()).read_bytes()

    first = made()
    assert made() == first
    project.write("answer.c", "int answer(void) { return 42; }")
    assert made() != first


def test_the_gate_refuses_one_from_other_sources(project):
    project.write("backend.py", BACKEND + SDIST_HOOK)
    command(project, "sdist")
    project.write("answer.c", "int answer(void) { return 42; }")
    project.build()
    assert "--allow-mixed-sources" in command(project, "publish", "wheelhouse", "--to=./index", expect=1).stdout
    alone = ["publish", "wheelhouse/tiny-1.0.tar.gz", "--to=./index"]
    assert "is outdated" in command(project, *alone, expect=1).stdout
    command(project, "sdist")
    command(project, *alone)


def test_output_folders_in_the_project_are_not_sources(project):
    project.write("backend.py", BACKEND + SDIST_HOOK)
    command(project, "sdist", "-w", "project/sources")
    project.build("-w", "project/wheels")
    command(project, "publish", "project/sources", "project/wheels", "--to=./index")


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        (SOUND, set()),
        (SOUND | {"README": ""}, {"sdist/layout"}),
        ({"pkg-1.0/PKG-INFO": METADATA}, {"sdist/layout"}),
        ({"pkg-1.0/setup.py": ""}, {"metadata/unreadable"}),
        (SOUND | {"pkg-1.0/PKG-INFO": METADATA.replace("1.0", "1.1")}, {"metadata/identity-mismatch"}),
        (SOUND | {"pkg-1.0/../../x": ""}, {"archive/unsafe-path"}),
    ],
)
def test_the_audit_judges_it(shop, files, checks):
    assert shop.checks(sdist(shop, files), "--index=pypi") == checks


@pytest.mark.parametrize("kept", [0, 60, -4])
def test_one_that_is_cut_short_fails_the_audit(shop, kept):
    path = sdist(shop, SOUND)
    path.write_bytes(path.read_bytes()[:kept])
    assert shop.checks(path) == {"archive/unreadable"}


def test_commands_for_wheels_say_that_they_leave_it(shop):
    shop.wheel(tag="py3-none-any")
    path = sdist(shop, SOUND)
    assert "pkg-1.0.tar.gz is skipped" in shop.wheelsmith("retag", "dist", "--version=2").stderr
    assert "is a source distribution" in shop.wheelsmith("test", path, expect=2).stderr


def test_a_nightly_is_complete_without_one(project):
    project.recipe('[project]\nname = "tiny"\nversion = "1.0"\n[output]\nsdist = true')
    project.build("--nightly")
    command(project, "publish", "wheelhouse", "-r.", "--to=./index")
