"""`split`, judged by pip, uv and the loader."""

import json
import sys
import zipfile
from pathlib import Path

import pytest
from fat_binaries import cuda_container, library_with
from publishing import UNTESTED, publish
from workshop import MACHINE, TOOLS, calls, sha256

LOAD = "import ctypes\nANSWER = ctypes.CDLL(__path__[0] + '/glue.so').three()\n"


def names(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name.replace(wheel.name.split("-")[0] + "-1.0+cu130.dist-info", "info") for name in archive.namelist()}


def read(wheel, suffix):
    with zipfile.ZipFile(wheel) as archive:
        return archive.read(next(name for name in archive.namelist() if name.endswith(suffix))).decode()


def repaired(shop, answer=1):
    """Each has a bundled library, two of its own that are the same for all Pythons, and one that is not."""
    outside = shop.library("prefix/lib/libone.so", f"int one(void) {{ return {answer}; }}")
    shop.write("prefix/share/licenses/one/COPYING", "The licence of one.")
    core = shop.library("libcore.so", calls("one", "two"), outside)
    files = {"pkg/__init__.py": LOAD, "pkg/lib/libcore.so": core, "pkg-1.0+cu130.dist-info/licenses/LICENSE": "Ours."}
    files["pkg/lib/libkernels.so"] = library_with(shop, cuda_container("sm_90"), name="libkernels.so")
    for minor in (11, 12):
        code = calls("two", "three") + f"int minor = {minor};"
        files["pkg/glue.so"] = shop.library("glue.so", code, core, "-Wl,-rpath,$ORIGIN/lib")
        files["pkg/needs_glue.so"] = shop.library("needs_glue.so", "", files["pkg/glue.so"], "-Wl,-rpath,$ORIGIN")
        fields = {"License-File": "LICENSE", "License-Expression": "MIT"}
        shop.wheel(files, tag=f"cp3{minor}-cp3{minor}-linux_{MACHINE}", version="1.0+cu130", fields=fields)
    shop.wheelsmith("repair", "dist", "-w", "whole", LD_LIBRARY_PATH=str(outside.parent))
    return sorted(shop.folder.glob("whole/*.whl"))


def split(shop, *arguments):
    return [shop.folder / line for line in shop.wheelsmith("split", *arguments).stdout.splitlines()]


def test_what_moves(shop):
    whole = repaired(shop)
    libraries, *rest = split(shop, "whole")
    assert libraries.name.startswith("pkg_libs-1.0+cu130-py3-none-manylinux")
    assert [wheel.name for wheel in rest] == [wheel.name for wheel in whole]
    (bundled,) = (name for name in names(libraries) if name.startswith("pkg.libs/"))
    usual = {"info/METADATA", "info/WHEEL", "info/RECORD", "info/licenses/LICENSE"}
    notices = {"info/licenses/bundled/one/COPYING", "info/sboms/wheelsmith.cdx.json"}
    assert names(libraries) == usual | notices | {
        bundled,
        "pkg/lib/libcore.so",
        "pkg/lib/libkernels.so",
        "pkg/pkg_libs.txt",
    }
    assert names(rest[0]) == usual | {"pkg/__init__.py", "pkg/glue.so", "pkg/needs_glue.so"}
    assert "Requires-Dist: pkg-libs==1.0+cu130\n" in read(rest[0], "METADATA")
    sbom = json.loads(read(libraries, ".cdx.json"))
    assert (sbom["metadata"]["component"]["name"], sbom["components"][0]["bom-ref"]) == ("pkg-libs", bundled)

    assert shop.checks("wheelhouse", "--arch=sm_90") == shop.checks(rest[0], "--arch=sm_90") == set()
    assert shop.checks("wheelhouse", "--arch=sm_80") == {"gpu/code-missing"}
    parent = json.loads(Path(f"{libraries}.manifest.json").read_text())["parent"]
    assert [parent["sha256"], parent["others"][0]["sha256"]] == list(map(sha256, whole))
    assert list(map(sha256, split(shop, *reversed(whole), "-w", "again"))) == list(
        map(sha256, [libraries, *rest[::-1]])
    )

    assert "pkg/lib/libcore.so" in names(split(shop, whole[0], "-w", "alone")[1])
    assert "already" in shop.wheelsmith("split", "wheelhouse", "-w", "twice", expect=1).stderr
    assert "slim the wheels first" in shop.wheelsmith("slim", rest[0], "--arch=sm_90", expect=1).stderr
    assert "would overwrite" in shop.wheelsmith("split", "whole", "-w", "whole", expect=2).stderr
    assert sorted(shop.folder.glob("whole/*.whl")) == whole


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("order", [["pkg", "pkg-libs"], ["pkg-libs", "pkg"]])
def test_installing_and_uninstalling(shop, installer, order):
    repaired(shop)
    split(shop, "whole")
    report = publish(shop, "wheelhouse", "--to=./index")
    assert report["wheels"][0]["file"].startswith("pkg_libs-")
    shop.run(sys.executable, "-m", "venv", "--without-pip", "venv")
    python = shop.folder / "venv/bin/python"
    before = set(shop.folder.glob("venv/lib/*/site-packages/**/*"))

    def pip(command, *more):
        start = [sys.executable, "-m", "pip", "--isolated", "--python", python, command]
        shop.run(*(start if installer == "pip" else [TOOLS / "uv", "pip", command, "--python", python]), *more)

    pip("install", "--index-url", report["wheels"][0]["index_url"], "pkg")
    assert shop.run(python, "-c", "import pkg; print(pkg.ANSWER)").stdout == "3\n"
    for project in order:
        pip("uninstall", project, *["--yes"] * (installer == "pip"))
    assert set(shop.folder.glob("venv/lib/*/site-packages/**/*")) == before


def test_the_gate_and_the_test_want_the_right_libraries(bench):
    shop = bench.shop
    bench.wheel.unlink()
    repaired(shop)
    libraries, *rest = split(shop, "whole")
    assert "neither here nor at the destination" in publish(shop, *rest, "--to=./index", expect=1)["refusals"][0]
    done = shop.wheelsmith("test", libraries, rest[1], "--no-oldest-glibc", *bench.options)
    assert "install: 2 wheels" in done.stdout

    for wheel in shop.folder.glob("whole/*"):
        wheel.unlink()
    repaired(shop, answer=2)
    other, *_ = split(shop, "whole", "-w", "other")
    assert "does not hold" in shop.wheelsmith("test", rest[1], "--with", other, *bench.options, expect=2).stderr
    publish(shop, other, "--to=./wrong")
    assert "does not hold" in publish(shop, *rest, "--to=./wrong", expect=1)["refusals"][0]
    publish(shop, libraries, "--to=./index")
    publish(shop, *rest, "--to=./index")

    shop.wheelsmith("retag", "wheelhouse", "--version=2.0", "-w", "final")
    assert "pkg-libs==2.0+cu130" in read(next(shop.folder.glob("final/pkg-*.whl")), "METADATA")
    assert len(publish(shop, "final", "--to=./index")["wheels"]) == 3

    shop.wheelsmith("retag", "wheelhouse", "--as-variants", "-w", "variants")
    files = [wheel["file"] for wheel in publish(shop, "variants", "--to=./index")["wheels"]]
    assert (files[-1].endswith("-cu130_sm90.whl"), (shop.folder / "index/pkg-libs" / libraries.name).exists()) == (
        True,
        True,
    )


def test_libraries_follow_their_wheels_through_an_index(shop):
    repaired(shop)
    for night in (1, 2):
        shop.wheelsmith("retag", "whole", f"--version=2.0.dev2026010{night}", "-w", f"night{night}")
        shop.wheelsmith("publish", UNTESTED, *split(shop, f"night{night}"), "--to=./staging")
    assert shop.wheelsmith("prune", "./staging", "--keep=1", "--project=pkg-libs").stdout == ""
    would = shop.wheelsmith("prune", "./staging", "--keep=1", "--dry-run").stdout.replace("would remove", "removed")
    assert (would.count("pkg_libs-"), shop.wheelsmith("prune", "./staging", "--keep=1").stdout) == (1, would)

    shop.wheelsmith("promote", UNTESTED, "pkg-libs", "2.0.dev20260102", "--from=./staging", "--to=./other", "--remove")
    assert len(list(shop.folder.glob("staging/cu130/pkg-libs/*.whl"))) == 1
    shop.wheelsmith("promote", UNTESTED, "pkg", "2.0.dev20260102", "--from=./staging", "--to=./release", "--remove")
    assert [len(list(shop.folder.glob(f"{index}/cu130/*/*.whl"))) for index in ("staging", "release")] == [0, 3]
    assert "yank them too" in shop.wheelsmith("yank", "pkg-libs", "2.0.dev20260102", "--from=./release").stderr


def test_a_plain_wheel_beside_variants_needs_its_libraries_there(shop):
    repaired(shop)
    libraries, *rest = split(shop, "whole")
    publish(shop, libraries, "--to=./index")
    shop.wheelsmith("retag", "whole", "--as-variants", "-w", "variants")
    publish(shop, "variants", "--to=./index")
    shop.wheelsmith("retag", *rest, "--local=", "-w", "plain")
    options = ["plain", "--channel=cu130", "--to=./index"]
    assert "give their wheel too" in publish(shop, *options, expect=1)["refusals"][0]
    publish(shop, libraries, *options)
    assert (shop.folder / "index/pkg-libs" / libraries.name).exists()


def test_a_pin_that_would_match_other_libraries_is_refused(shop):
    repaired(shop)
    shop.wheelsmith("retag", "whole", "--local=", "-w", "plain")
    plain, local = split(shop, "plain"), split(shop, "whole")
    publish(shop, *plain, *local, "--to=./channels")
    publish(shop, *plain, "--to=./index")
    assert "in place of pkg_libs-1.0-" in publish(shop, *local, "--to=./index", "--channel=", expect=1)["refusals"][0]
    assert "pkg-libs 1.0+cu130" in publish(shop, local[1], "--to=./other", expect=1)["refusals"][0]


def test_wheels_without_a_library_in_common(shop):
    assert "bundles no library" in shop.wheelsmith("split", shop.wheel(), expect=1).stderr
    assert not (shop.folder / "wheelhouse").exists()
