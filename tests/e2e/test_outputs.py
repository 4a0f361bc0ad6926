"""A recipe's [output] table: one compile, and every wheel from it audited and tested."""

import pytest
from hip_project import HipProject
from publishing import gate
from workshop import MACHINE, last_run, manifest_of, sha256

RECIPE = """output = { slim = ["gfx950", "sm_90"], split = true, variants = true }
project = { name = "saxpy", version = "1.0" }
env.HIPFLAGS = "--offload-compress"
variant = [{ name = "both", targets = ["gfx942", "gfx950"], local_version = "gfx942.gfx950" }]
"""


@pytest.mark.toolchains
@pytest.mark.skipif(MACHINE != "x86_64", reason="ROCm is for x86_64")
def test_the_real_runtime_dispatches_a_slimmed_kernel(tmp_path):
    hip = HipProject(tmp_path, RECIPE)
    cell = hip.build("--rocm=stand-in")
    whole, slimmed, whole_libraries, libraries, variant = (
        hip.folder / it for it in [cell["wheel"], *cell["further_wheels"]]
    )
    assert [wheel.name.split("-")[:2] for wheel in (whole, slimmed, whole_libraries, libraries, variant)] == [
        ["saxpy", "1.0+gfx942.gfx950"], ["saxpy", "1.0+gfx950"], ["saxpy_libs", "1.0+gfx942.gfx950"],
        ["saxpy_libs", "1.0+gfx950"], ["saxpy", "1.0"],
    ]  # fmt: skip
    assert variant.name.endswith("-gfx950.whl")
    assert hip.audit(slimmed)["wheels"][0]["gpu_targets"] == ["gfx950"]
    assert b"CCOB" in (hip.install(slimmed) / "saxpy/libsaxpy.so").read_bytes()
    for wheel in (slimmed, variant):
        checks = {it["id"]: it for it in last_run(wheel)["report"]["checks"]}
        assert checks["mock GPU gfx950, smoke: launch"]["outcome"] == "passed"
    assert manifest_of(variant)["parent"]["sha256"] == sha256(slimmed)
    assert hip.build("--rocm=stand-in")["status"] == "unchanged"

    options = ["-r.", "--to=./index", "--allow-stand-in", "--allow-no-gpu", "--dry-run"]
    places = {
        (it["file"], it["index_url"].rpartition("index/")[2]) for it in gate(hip, "wheelhouse", *options)["wheels"]
    }
    assert places >= {(slimmed.name, "gfx950/"), (libraries.name, "gfx950/"), (variant.name, ""), (libraries.name, "")}
    assert "both-cp312/gfx950," in gate(hip, whole, whole_libraries, *options, expect=1)["refusals"][0]
    for wheel in hip.folder.glob("wheelhouse/*.whl"):
        wheel.unlink()


def with_a_bundled_library(project, test=""):
    outside = project.shop.library("outside/libone.so")
    flags = f"-Wl,--no-as-needed -L{outside.parent} -lone"
    project.recipe(
        f'[output]\nsplit = true\nvariants = true\n[env]\nTINY_FLAGS = "{flags}"\n'
        f'[repair]\nlibrary_paths = ["{outside.parent}"]\n{test}'
    )


def test_no_output_goes_out_unless_all_pass(project):
    check = '[[test.smoke]]\nname = "plain"\nrun = "! ls $WHEELSMITH_SITE_PACKAGES/*/variant.json"'
    with_a_bundled_library(project, check)
    (cell,) = project.cells(expect=1)
    assert (cell["stage"], cell["wheel"].endswith("-null.whl"), project.wheels()) == ("test", True, [])

    with_a_bundled_library(project, check.replace("! ls", "echo"))
    assert project.stages_run() == ["test"]
    assert [wheel.name.split("-")[0] for wheel in project.wheels()] == ["tiny", "tiny", "tiny_libs"]
    options = ["wheelhouse", "-r.", "--config-dir=configs"]
    project.shop.wheelsmith("test", *options)
    variant, plain, libraries = project.wheels()
    for part, missing in ((plain, "cpu-cp312/variant;"), (variant, "cpu-cp312;")):
        assert missing in gate(project.shop, part, libraries, *options[1:], "--to=./index", expect=1)["refusals"][0]
    gate(project.shop, *options, "--to=./index")

    project.write("answer.c", "broken")
    project.build(expect=1)
    assert all(manifest_of(wheel)["standing"] == "rebuilding" for wheel in project.wheels())


def test_a_lock_promotes_all_outputs(project):
    with_a_bundled_library(
        project, '[[variant]]\nname = "a"\nlocal_version = "a"\n[[variant]]\nname = "b"\nlocal_version = "b"'
    )
    options = ["-r.", "--config-dir=configs", "--variant=a"]
    project.shop.wheelsmith("lock", "--nightly", *options)
    project.build("--lock=wheelsmith.lock")
    gate(project.shop, "wheelhouse", *options, "--to=./staging")
    project.shop.wheelsmith("promote", "--lock=wheelsmith.lock", *options, "--from=./staging", "--to=./nightly")

    def files(index):
        return {
            str(it.relative_to(project.shop.folder / index)) for it in project.shop.folder.glob(f"{index}/**/*.whl")
        }

    assert (files("nightly"), len(files("nightly"))) == (files("staging"), 4)
    # A plain wheel for pip goes where the variants are, even if it comes later.
    project.shop.wheelsmith("retag", *project.shop.folder.glob("wheelhouse/tiny-*+a-*.whl"), "--local=", "-w", "plain")
    gate(project.shop, "plain", *options[:2], "--to=./nightly", "--allow-partial")
    assert len(list(project.shop.folder.glob("nightly/tiny/*.whl"))) == 2
    for wheel in project.shop.folder.glob("wheelhouse/tiny-*.whl"):
        gate(project.shop, wheel, *options, "--to=./nightly", "--dry-run")
    version = project.wheels()[0].name.split("-")[1]
    assert project.shop.wheelsmith("yank", "tiny", version, "--from=./nightly").stdout.count("yanked") == 4


def test_settings_that_make_no_sense(project):
    project.recipe('[output]\nslim = ["cpu"]')
    assert "wheelsmith.toml:4: 'cpu' is no GPU" in project.shop.wheelsmith("plan", expect=2).stderr
    variants = '[[variant]]\nname = "a"\ntargets = ["gfx942", "gfx950"]\n'
    variants += '[[variant]]\nname = "b"\ntargets = ["gfx950"]\nlocal_version = "gfx950"\n'
    project.recipe(f'[output]\nslim = ["gfx950"]\n{variants}')
    assert "the same file name as the cell b-cp310" in project.shop.wheelsmith("plan", expect=2).stderr
