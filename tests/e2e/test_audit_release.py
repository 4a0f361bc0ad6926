import os

import pytest
from fat_binaries import cuda_container, library_with
from workshop import MACHINE


def for_python(shop, abi, machine=MACHINE, level="2_28", **options):
    return shop.wheel(tag=f"{abi.rstrip('t')}-{abi}-manylinux_{level}_{machine}", **options)


def test_the_odd_wheel_is_named_and_spelling_does_not_count(shop):
    for_python(shop, "cp311", fields={"Requires-Dist": ["Foo_Bar >=1.0,<2", "b;os_name=='posix'"]})
    for_python(shop, "cp312", "s390x", fields={"Requires-Dist": ['b ; os_name == "posix"', "foo-bar<2,>=1"]})
    for_python(shop, "cp312", version="1.0+cpu")
    assert shop.checks("dist") == set()
    odd = for_python(shop, "cp310", fields={"Requires-Dist": "b;os_name=='posix'"})
    finding = shop.only_finding("release/requirements-differ", "dist")
    assert (finding["wheel"], finding["message"].rpartition(", its ")[2]) == (
        odd.name,
        "Requires-Dist lacks foo-bar<2,>=1",
    )


def test_each_platform_needs_each_python(shop):
    shop.wheel(tag="cp310-abi3-manylinux_2_28_s390x")
    for_python(shop, "cp312")
    assert shop.checks("dist", "--python=3.12") == set()
    findings = shop.audit("dist", "--python=3.12-3.13,3.14t")["findings"]
    assert {finding["message"].partition("Python ")[2] for finding in findings} == {
        "3.14t on manylinux s390x",
        f"3.13, 3.14t on manylinux {MACHINE}",
    }


@pytest.mark.parametrize(
    ("expected", "ok"), [("v1.0", True), ("1.0.0+cu130", True), ("1.0+cpu", False), ("1.0rc1", False)]
)
def test_the_expected_version(shop, expected, ok):
    assert shop.audit(shop.wheel(version="1.0+cu130"), "--expect-version", expected)["ok"] == ok


def test_the_git_tag_and_the_version_file(shop):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    shop.run(*git, "init")
    shop.run(*git, "commit", "--allow-empty", "-m", "release")
    arguments = [shop.wheel(), "--git=.", "--version-file", shop.write("version.txt", "1.0a0\n")]
    assert (
        "says 1.0a0 and the git tag of HEAD is missing"
        in shop.only_finding("release/unexpected-version", *arguments)["message"]
    )
    shop.run(*git, "tag", "release/v1.0")
    shop.write("version.txt", '# Raised by hand.\n__version__: str = "1.0"\n')
    assert shop.checks(*arguments) == set()


def test_a_recipe_gives_the_version_pythons_and_targets(shop):
    shop.write(
        "recipe.toml",
        'project.version = "1.1"\nmatrix.python = "3.11-3.13"\nvariant = [{ name = "a", targets = "9.0" }]',
    )
    one = for_python(shop, "cp311")
    assert shop.checks(one, "-r", "recipe.toml") == {"release/unexpected-version", "gpu/code-missing"}
    for_python(shop, "cp312")
    assert "release/python-missing" in shop.checks("dist", "-r", "recipe.toml")


@pytest.mark.parametrize(
    ("change", "check"),
    [
        ({}, None),
        ({"images": ["compute_75"]}, None),
        ({"images": ["sm_90"]}, "release/gpu-dropped"),
        ({"abi": "cp313"}, "release/wheel-dropped"),
        ({"level": "2_34"}, "release/system-raised"),
        ({"padding": 200_000}, "release/size-jump"),
    ],
)
def test_against_the_baseline(shop, change, check):
    def release(version, abi="cp312", level="2_28", images=("sm_80", "sm_90"), padding=0):
        files = {"pkg/kernels.so": library_with(shop, cuda_container(*images)), "pkg/data": os.urandom(padding)}
        return for_python(shop, abi, level=level, files=files, version=version)

    assert shop.checks(release("2.0", **change), "--baseline", release("1.0")) == {check} - {None}


@pytest.mark.parametrize(
    ("before", "now", "check"),
    [
        (["1+cu126 cp312-cp312-win32", "1+cpu cp312-cp312-win32"], ["2+cu128 cp312-cp312-win32"], "variant-dropped"),
        (["1 cp310-abi3-win32"], ["2 cp310-cp310-win32"], "wheel-dropped"),
        (["1 py3-none-macosx_11_0_arm64"], ["2 py3-none-macosx_11_0_universal2"], None),
        (["1 py3-none-macosx_11_0_arm64"], ["2 py3-none-macosx_14_0_arm64"], "system-raised"),
        (
            ["1 py3-none-manylinux2014_i686", "1 py3-none-manylinux_2_28_i686"],
            ["2 py3-none-manylinux_2_28_i686"],
            "system-raised",
        ),
        (["2 py3-none-any"], ["1 py3-none-any"], "version-not-newer"),
    ],
)
def test_names_against_the_baseline(shop, before, now, check):
    def wheels(names):
        return [shop.wheel(version=name.split()[0], tag=name.split()[1]) for name in names]

    baseline = [f"--baseline={wheel}" for wheel in wheels(before)]
    assert shop.checks(*wheels(now), *baseline) == ({f"release/{check}"} if check else set())


def test_each_variant_is_compared_with_its_own_past(shop):
    def release(version):
        for sm in ("80", "90"):
            yield shop.wheel({"pkg/k.so": library_with(shop, cuda_container(f"sm_{sm}"))}, version=f"{version}.sm{sm}")

    assert shop.checks(*release("2+cu130"), *(f"--baseline={wheel}" for wheel in release("1+cu128"))) == set()


def test_requires_python_narrows_what_a_wheel_covers(shop):
    wheel = shop.wheel(tag="py3-none-any", fields={"Requires-Python": ">=3.12"})
    assert "3.10, 3.11 on any" in shop.only_finding("release/python-missing", wheel, "--python=3.10-3.14")["message"]


def test_wheels_of_one_name_keep_their_own_findings(shop):
    sound = shop.write("elsewhere/" + shop.wheel().name, shop.wheel())
    text = shop.wheelsmith("audit", sound, shop.wheel(tamper={"pkg/new.py": ""}), expect=1).stdout
    assert text.count("record/listing-mismatch") == 1
