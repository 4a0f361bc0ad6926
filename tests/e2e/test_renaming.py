"""Variants with project names of their own, and `retag --name`."""

import json
import zipfile

from publishing import gate, publish
from repairing import requirements
from workshop import TOOLS

VARIANTS = """[project]
name = "tiny"
version = "1.0"
[[variant]]
name = "a"
project = "tiny-a"
[[variant]]
name = "b"
project = "Tiny_B"
"""
RECIPE = ["-r.", "--config-dir=configs"]
ASKS = "from importlib.metadata import version\n__version__ = version({})\n"


def test_variants_with_their_own_names_are_one_release(project):
    shop = project.shop
    project.write("METADATA", (project.folder / "METADATA").read_text() + "Summary: Tiny\n")
    project.recipe(VARIANTS)
    project.build("--variant=a")
    assert publish(shop, "wheelhouse", "--to=./staging", *RECIPE, expect=1)["refusal_kinds"] == ["incomplete"]
    publish(shop, "wheelhouse", "--to=./staging")
    shop.wheelsmith("lock", "--config-dir=configs")
    cells = project.cells("--missing-from=staging", "--lock=wheelsmith.lock", "-w", "more")
    assert [cell["id"] for cell in cells] == ["b-cp312"]
    shop.wheelsmith("audit", "more", "--index=pypi")
    gate(shop, "more", "--to=./staging", *RECIPE)
    for index, release in {"one": ["tiny", "1.0", *RECIPE], "two": ["--lock=wheelsmith.lock"]}.items():
        shop.wheelsmith("promote", *release, "--from=staging", f"--to=./{index}")
        assert sorted(it.name.split("-")[0] for it in shop.folder.glob(f"{index}/**/*.whl")) == ["tiny_a", "tiny_b"]
    pip = [TOOLS / "python", "-m", "pip", "install", "--target=site", "--index-url"]
    shop.run(*pip, (shop.folder / "two/b").as_uri(), "tiny-b")
    assert "Name: Tiny_B" in (shop.folder / "site/tiny_b-1.0.dist-info/METADATA").read_text()


def test_a_pass_under_the_old_name_does_not_count(project):
    shop = project.shop
    project.write("tiny/__init__.py", ASKS.format('"tiny"'))
    project.build()
    shop.wheelsmith("retag", "wheelhouse", "--name=tiny-cpu", "--local=", "-w", "renamed")
    assert gate(shop, "renamed", "--to=./index", *RECIPE, expect=1)["refusal_kinds"] == ["untested"]
    assert "PackageNotFoundError" in shop.wheelsmith("test", "renamed", *RECIPE, expect=1).stdout
    assert "metadata/old-name-in-code" in shop.checks(next(shop.folder.glob("renamed/*.whl")))


def test_pins_and_shared_libraries_follow_the_name(shop):
    fields = {"Requires-Dist": ["base>=2", 'pkg[one] ; extra == "all"'], "Provides-Extra": ["one", "all"]}
    files = {"pkg/two.so": shop.library("two.so"), "pkg.libs/libone-1a2b3c4d.so": shop.library("libone-1a2b3c4d.so")}
    shop.wheelsmith("split", shop.wheel(files, version="1.0+cu130", fields=fields), "-w", "split")
    (wheel,) = shop.folder.glob("split/pkg-*.whl")
    shop.wheelsmith("retag", wheel, "--name=pkg-cu13", "--name=base=base-cu13", "--local=", "-w", "renamed")
    (renamed,) = shop.folder.glob("renamed/pkg_cu13-1.0-*.whl")
    assert requirements(renamed) == ["base-cu13>=2", 'pkg-cu13[one] ; extra == "all"', "pkg-cu13-libs==1.0"]
    report = json.loads(shop.wheelsmith("audit", "renamed", "--index=pypi", "--format=json").stdout)
    assert sorted(it["file"].split("-")[0] for it in report["wheels"]) == ["pkg_cu13", "pkg_cu13_libs"]
    publish(shop, "renamed", "--to=./index")
    with zipfile.ZipFile(renamed) as archive:
        assert "Provides-Dist: pkg\n" in archive.read("pkg_cu13-1.0.dist-info/METADATA").decode()

    next(shop.folder.glob("split/pkg_libs-*.whl")).unlink()
    assert "must be renamed with it" in shop.wheelsmith("retag", wheel, "--name=pkg-cu12", expect=2).stderr
    assert "as OLD=NEW" in shop.wheelsmith("retag", wheel, renamed, "--name=other", expect=2).stderr


def test_only_code_that_cannot_find_the_new_name_is_reported(shop):
    def is_reported(code):
        shop.wheelsmith("retag", shop.wheel({"pkg/__init__.py": code}), "--name=other", "-w", "renamed")
        return "metadata/old-name-in-code" in shop.checks(next(shop.folder.glob("renamed/*.whl")))

    assert is_reported(ASKS.format("__name__"))
    assert not is_reported(ASKS.format('"numpy"'))
    assert not is_reported(ASKS.format('"pkg"') + 'version("other")')
