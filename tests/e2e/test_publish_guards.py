"""Ways in which a release could lose files or slip past the gate."""

import pytest
from publishing import UNTESTED, publish, release, write_manifest
from repairing import members
from workshop import BINARY, last_run

RECIPE = "project = { name = 'pkg', version = '1.0' }\nsource.path = '.'\nmatrix.python = ['3.11', '3.12']\n"


@pytest.mark.parametrize("to", [["--to=link"], ["--to=./index/cu130", "--channel="]])
def test_promote_never_removes_the_only_copy(shop, to):
    publish(shop, *release(shop, version="1.0+cu130"), "--to=./index")
    (shop.folder / "link").symlink_to("index")
    shop.wheelsmith("promote", UNTESTED, "pkg", "1.0", "--from=index", *to, "--remove", expect=2)
    assert len(list(shop.folder.glob("index/cu130/pkg/*.whl"))) == 2


def test_prune_keeps_releases_and_something_to_install(shop):
    versions = ["0.8+rocm7.0a20250101", "0.9+rocm7.0a20250102", "1.0.dev20250101", "1.0.dev20250102"]
    publish(shop, *(wheel for version in versions for wheel in release(shop, [12], version)), "--to=./index")
    shop.wheelsmith("yank", "pkg", versions[-1], "--from=index")
    assert shop.wheelsmith("prune", "index", "--keep=1").stdout == ""


def test_a_version_of_several_nights_is_not_guessed(shop):
    publish(shop, *(release(shop, [12], f"1.0a0+rocm7.0a2025010{day}")[0] for day in (1, 2)), "--to=./index")
    assert "several nights" in shop.wheelsmith("yank", "pkg", "1.0a0", "--from=index", expect=2).stderr


def test_retag_keeps_a_failure_and_other_projects_versions(shop):
    wheel = shop.wheel({"pkg/version.py": "V = '1.0rc1'"}, version="1.0rc1")
    write_manifest(shop, wheel, {"ok": False}, recipe={"env": {"INDEX": "-i https://me:secret@example.org/a@b"}})
    final = shop.wheelsmith("retag", wheel, "--version=1.0", "--edit-version-in=pkg/version.py").stdout.strip()
    assert "has not passed" in publish(shop, final, "--to=./index", expect=1)["refusals"][0]
    assert "-i https://example.org/a@b" in (shop.folder / f"{final}.manifest.json").read_text()
    shop.wheelsmith("retag", wheel, shop.wheel(name="other", version="3.4"), "--version=1.0", expect=2)


def test_only_the_recipes_own_wheels_fill_its_matrix(shop):
    options = ["--to=./index", "-r", shop.write("wheelsmith.toml", RECIPE)]
    early, late = release(shop)
    publish(shop, early, "--to=./index", "--channel=scratch")
    assert "cpu-cp311" in publish(shop, late, *options, expect=1)["refusals"][0]
    assert (
        "none of the recipe's outputs" in publish(shop, *release(shop, name="other"), *options, expect=1)["refusals"][0]
    )
    assert not publish(shop, *release(shop, version="9.9.dev20250101"), *options, expect=1)["audit"]["ok"]
    publish(shop, *release(shop, version="1.0.dev20250101"), *options)


def test_what_is_published_stays(shop):
    (wheel,) = release(shop, [12])
    write_manifest(shop, wheel, {"ok": True})
    publish(shop, wheel, "--to=./index")
    write_manifest(shop, wheel)
    publish(shop, wheel, "--to=./index")
    assert last_run(shop.folder / "index/pkg" / wheel.name)["outcome"] == "passed"
    assert "cannot tell" in publish(shop, *release(shop, [12], "1.0.0"), "--to=./index", expect=1)["refusals"][0]


@pytest.mark.parametrize("has_pypirc", [True, False])
@pytest.mark.parametrize("to", ["internl", "me:secret@127.0.0.1:1/"])
def test_a_mistyped_destination_is_not_a_new_folder(shop, to, has_pypirc):
    if has_pypirc:
        shop.write(".pypirc", "[internal]\nrepository = http://127.0.0.1:1/")
    assert "secret" not in shop.wheelsmith("publish", UNTESTED, shop.wheel(), "--to", to, expect=2).stderr
    assert not (shop.folder / to).exists()


@pytest.mark.parametrize("first", [0o022, 0o027, 0o077])
def test_a_strict_umask_hides_nothing_from_the_readers_of_an_index(shop, first):
    for mask, name, version in [(first, "pkg", "1.0"), (0o077, "pkg", "1.1"), (0o077, "other", "1.0")]:
        wheel = shop.wheel(name=name, version=version, tag="py3-none-any")
        shop.run("sh", "-c", f'umask {mask:o}; exec "$@"', "sh", BINARY, "publish", wheel, UNTESTED, "--to=./index")
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in shop.folder.glob("index/**/[!.]*")}
    assert modes == {(True, 0o777 & ~first), (False, 0o666 & ~first)}


@pytest.mark.parametrize(
    ("option", "full", "public"),
    [
        ("--version=1.0", "1.0+cu128", "1.0"),
        ("--local=cpu", "1.0rc1+cpu", "1.0-rc1"),
        ("--local=", "1.0rc1+cu128", "1.0-rc1"),
    ],
)
def test_retag_sets_the_projects_own_version_in_its_code(shop, option, full, public):
    def code(full, public):
        return {
            "pkg/__init__.py": f'"""New in\nversion "1.0rc1"."""\n__version__: str = "{full}"\nSINCE = "1.0rc1"',
            "pkg/inner/_version.py": f"__version__ = version = '{public}'",
            "pkg/_vendor/six/__init__.py": "__version__ = '1.0rc1'",
        }

    wheel = shop.wheel(code("1.0rc1+cu128", "1.0-rc1"), version="1.0rc1+cu128")
    found = members(shop.folder / shop.wheelsmith("retag", wheel, option).stdout.strip())
    assert {name: found[name].decode() for name in code("", "")} == code(full, public)
