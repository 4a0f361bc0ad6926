"""Builds, tests and releases an extension of the stand-in torch."""

import json
import shutil
import sys
import zipfile

import pytest
from stand_in_torch import add_to_index, add_torch, make_extension
from workshop import MACHINE, TOOLS

INDEX = '[indexes]\nmain = "packages"\n'
AGAINST = '[matrix.against]\ntorch = ["2.11", "2.12"]\n'
OPENMP = '[env]\nTINY_FLAGS = "-Wl,--no-as-needed -lgomp"\n'
STABLE = '[matrix]\nstable_abi = ["torch"]\n'
REST = """[[test.smoke]]
name = "it calls the torch of its cell"
python = "import tiny; assert '2.%d' % (tiny.ANSWER / 2) == '{{against.torch}}'"
"""


def requirements(wheel):
    with zipfile.ZipFile(wheel) as archive:
        assert not [name for name in archive.namelist() if "libtorch" in name]
        (metadata,) = [name for name in archive.namelist() if name.endswith("/METADATA")]
        lines = archive.read(metadata).decode().splitlines()
    return [line.removeprefix("Requires-Dist: ") for line in lines if line.startswith("Requires-Dist")]


def command(project, *arguments, **options):
    return project.shop.wheelsmith(*arguments, "--config-dir=configs", **options)


def test_from_two_lines_to_an_index(project):
    shop = project.shop
    make_extension(project)
    project.recipe(INDEX + AGAINST + REST)
    project.build("--against=torch=2.11")
    refusal = command(project, "publish", "wheelhouse", "-r.", "--to=./index", expect=1)
    assert "cpu-torch2.12-cp312" in refusal.stdout

    assert [(cell["id"], cell["status"]) for cell in project.cells()] == [
        ("cpu-torch2.11-cp312", "unchanged"),
        ("cpu-torch2.12-cp312", "built"),
    ]
    assert [wheel.name.split("-")[1] for wheel in project.wheels()] == ["1.0+torch2.11", "1.0+torch2.12"]
    assert [requirements(wheel) for wheel in project.wheels()] == [["torch==2.11.*"], ["torch==2.12.*"]]
    command(project, "publish", "wheelhouse", "-r.", "--to=./index")

    installers = {
        11: [sys.executable, "-m", "pip", "install"],
        12: [TOOLS / "uv", "pip", "install", "--python", sys.executable],
    }
    for minor, installer in installers.items():
        indexes = [f"--index-url=file://{shop.folder}/index/cputorch2.{minor}"]
        indexes.append(f"--extra-index-url=file://{shop.folder}/packages")
        shop.run(*installer, *indexes, f"--target=site{minor}", "tiny")
        answer = shop.run(sys.executable, "-c", "import tiny; print(tiny.ANSWER)", PYTHONPATH=f"site{minor}")
        assert int(answer.stdout) == 2 * minor

    # A selection never moves a wheel into the channel of another torch, nor tests it with one.
    for number, selection in enumerate(["--against=torch=2.11", "--cell=cpu-torch2.12-cp312"]):
        command(project, "publish", "wheelhouse", "-r.", selection, f"--to=./part{number}")
        places = {path.parts[-3]: path.name.split("-")[1] for path in shop.folder.glob(f"part{number}/*/*/*.whl")}
        assert places == {"cputorch2.11": "1.0+torch2.11", "cputorch2.12": "1.0+torch2.12"}
    tested = command(project, "test", "wheelhouse", "-r.", "--against=torch=2.12", "--format=json")
    assert [it["against"] for it in json.loads(tested.stdout)["wheels"]] == [{"torch": "2.12"}]
    assert "is not tested with torch 2.12, since it requires torch==2.11.*" in tested.stderr
    assert "no wheel to test" in command(project, "test", "wheelhouse", "--against=torch=2.13", expect=2).stderr


@pytest.mark.parametrize("more", ["", """[repair]\nrequires = ["absent; implementation_name == 'pypy'"]\n"""])
def test_the_audit_does_not_believe_that_torch_has_a_library(project, more):
    make_extension(project)
    project.recipe(OPENMP + INDEX + AGAINST + more)
    (cell,) = project.cells("--against=torch=2.11", "--until=audit", expect=1)
    assert "nothing provides libgomp.so.1" in cell["error"]
    assert not project.wheels()


def test_an_extension_brings_its_openmp_to_an_old_torch(project):
    make_extension(project)
    add_torch(project.shop, "2.6.0")
    project.recipe(OPENMP + INDEX + '[matrix.against]\ntorch = ["2.6"]\n')
    project.build()
    with zipfile.ZipFile(project.wheels()[0]) as wheel:
        assert [name for name in wheel.namelist() if name.startswith("tiny.libs/libgomp")]


def own_torches(project, *releases):
    for release in releases:
        add_torch(project.shop, release, index="own")
    return [f"--with={wheel}" for wheel in sorted((project.shop.folder / "own").rglob("*.whl"))]


def test_a_stable_wheel_is_built_on_the_oldest_given_torch_and_tested_with_each(project):
    make_extension(project, "aoti_torch_scale")
    given = own_torches(project, "2.11.0a0+git1", "2.12.5+cpu")
    project.recipe(INDEX + STABLE + '[matrix.against]\ntorch = ["2.11", "2.12", "2.13"]\n' + REST)
    assert "no wheel of torch 2.11" in project.build(given[1], expect=2).stdout
    project.build(*given, "--json=tests.json")
    runs = json.loads((project.shop.folder / "tests.json").read_text())["wheels"]
    assert [run["system"]["torch"] for run in runs] == ["2.11.0a0+git1", "2.12.5+cpu", "2.13.0"]
    (wheel,) = project.wheels()
    assert requirements(wheel) == ["torch>=2.11.0a0"]
    command(project, "publish", "wheelhouse", "-r.", "--to=./index")


@pytest.mark.parametrize("more", ["", '[repair]\nrequires = ["absent"]\n'])
@pytest.mark.parametrize("selection", [[], ["--against=torch=2.12"]])
def test_a_stable_wheel_is_audited_with_each_given_torch(project, selection, more):
    make_extension(project)
    project.recipe(INDEX + STABLE + AGAINST + more)
    given = own_torches(project, "2.11.5+cpu", "2.12.5+cpu")
    # The symbol may be in a dependency that cannot be fetched, so the audit then only warns.
    cell = project.cells(*given, *selection, "--until=audit", expect=0 if more else 1)[0]
    release = "the versions that it is tested with" if selection else "torch 2.12"
    findings = cell["warnings"] if more else [cell["error"]]
    assert [text for text in findings if "at::v11::scale(int)" in text and f"with {release}" in text]


def test_a_dependency_that_requires_the_given_torch_gets_it(project):
    make_extension(project)
    shutil.rmtree(project.shop.folder / "packages/torch")
    helper = project.shop.wheel(name="helper", tag="py3-none-any", fields={"Requires-Dist": "torch"})
    add_to_index(project.shop.folder / "packages", helper)
    given = own_torches(project, "2.12.5+cpu")
    rest = INDEX + '[matrix.against]\ntorch = ["2.12"]\n[repair]\nrequires = ["helper"]\n'
    project.recipe(rest)
    project.build(*given)
    helper = project.shop.wheel(
        name="helper", version="2", tag="py3-none-any", fields={"Requires-Dist": "torch<2.12.6"}
    )
    add_to_index(project.shop.folder / "packages", helper)
    project.recipe(rest.replace('"helper"', '"helper==2"'))
    project.build(*given)
    later = own_torches(project, "2.12.6+cpu")[-1]
    for _ in range(2):
        (cell,) = project.cells(later, "--until=audit")
        assert "audit" in cell["stage_seconds"]
        assert [warning for warning in cell["warnings"] if "went without some dependencies" in warning]
    assert "ResolutionImpossible" in project.cells(later, expect=2)[0]["error"]
    project.recipe(OPENMP + rest)
    assert "nothing provides libgomp.so.1" in project.cells(*given, "--until=audit", expect=1)[0]["error"]


@pytest.mark.parametrize("variant", ["", '[[variant]]\nname = "cpu"\nlocal_version = "cpu"\n'])
def test_each_cell_takes_its_own_torch_from_a_folder(project, variant):
    make_extension(project)
    given = own_torches(project, "2.11.5+cpu", "2.12.5+cpu")
    shutil.rmtree(project.shop.folder / "packages/torch")
    project.recipe(INDEX + AGAINST + variant + REST)
    project.build(*given)
    for wheel, release in zip(project.wheels(), ("2.11.5+cpu", "2.12.5+cpu"), strict=True):
        assert f"torch=={release}" in requirements(wheel)


def test_another_project_is_taken_for_the_cell_or_else_for_its_variant(project):
    make_extension(project)
    locals_ = ("", "+cpu", "+cputorch2.12", "+cu130")
    given = [project.shop.wheel(name="base", version=f"1.0{local}", tag="py3-none-any") for local in locals_]
    project.recipe(INDEX + AGAINST + '[[variant]]\nname = "cpu"\nlocal_version = "cpu"\n')
    cells = project.cells("--until=repair", *(f"--with={wheel}" for wheel in given))
    for cell, version in zip(cells, ("1.0+cpu", "1.0+cputorch2.12"), strict=True):
        assert f"base=={version}" in requirements(cell["wheel"])


def test_a_lock_obeys_the_selection(project):
    make_extension(project)
    project.recipe(INDEX + AGAINST)
    command(project, "lock", "-o", "wheelsmith.lock")
    plan = ["plan", "--lock=wheelsmith.lock", "--format=json"]
    (cell,) = json.loads(command(project, *plan, "--against=torch=2.11").stdout)["cells"]
    assert cell["id"] == "cpu-torch2.11-cp312"
    assert "no cell for torch 2.13" in command(project, *plan, "--against=torch=2.11,2.13", expect=2).stderr
    command(project, "lock", "-o", "wheelsmith.lock", "--against=torch=2.12")
    assert [cell["id"] for cell in json.loads(command(project, *plan).stdout)["cells"]] == ["cpu-torch2.12-cp312"]


def test_plan_doubts_an_axis_that_cannot_work(project):
    project.recipe(AGAINST + '[build]\nrequires = ["torch<2.12"]')
    (warning,) = command(project, "plan").stderr.splitlines()
    assert warning.endswith("torch 2.12 cannot be built, since the build also requires torch<2.12")
    project.recipe(AGAINST.replace("torch", "pytorch"))
    assert "did you mean 'torch'?" in command(project, "plan").stderr


def test_a_lock_holds_the_exact_release(project):
    make_extension(project)
    project.recipe(INDEX + '[matrix.against]\ntorch = ["2.12"]\n')
    command(project, "lock", "-o", "wheelsmith.lock")
    add_torch(project.shop, "2.12.2")

    def tested_with(*options):
        project.build("--json=tests.json", *options)
        return json.loads((project.shop.folder / "tests.json").read_text())["wheels"][0]["system"]["torch"]

    assert tested_with("--lock=wheelsmith.lock") == "2.12.1"
    assert tested_with() == "2.12.2"


def test_a_lock_holds_what_a_stable_wheel_is_tested_with(project):
    make_extension(project, "aoti_torch_scale")
    project.recipe(INDEX + STABLE + AGAINST)
    command(project, "lock", "-o", "wheelsmith.lock")
    add_torch(project.shop, "2.12.2")
    project.build("--json=tests.json", "--lock=wheelsmith.lock")
    runs = json.loads((project.shop.folder / "tests.json").read_text())["wheels"]
    assert [run["system"]["torch"] for run in runs] == ["2.11.0", "2.12.1"]


def test_a_pass_with_one_patch_release_clears_no_failure_with_another(project):
    make_extension(project)
    check = """[[test.smoke]]\nname = "old"\npython = "import torch; assert torch.__version__ == '2.12.1'"\n"""
    project.recipe(INDEX + '[matrix.against]\ntorch = ["2.12"]\n' + check)
    command(project, "lock", "-o", "wheelsmith.lock")
    project.build()
    add_torch(project.shop, "2.12.2")
    command(project, "test", "wheelhouse", "-r.", expect=1)
    command(project, "test", "wheelhouse", "-r.", "--lock=wheelsmith.lock")
    assert "torch 2.12.2" in command(project, "publish", "wheelhouse", "-r.", "--to=./index", expect=1).stdout


def test_a_retagged_wheel_fills_only_its_own_cell(project):
    make_extension(project)
    project.recipe(INDEX + AGAINST)
    project.build("--against=torch=2.11")
    command(project, "retag", "wheelhouse", "--local=", "-w", "plain")
    release = ["publish", "plain", "-r.", "--to=./index"]
    assert "no wheel" in command(project, *release, "--cell=cpu-torch2.12-cp312", expect=1).stdout
    command(project, *release, "--cell=cpu-torch2.11-cp312")
    command(project, "retag", "wheelhouse", "--local=torch2.12", "-w", "other")
    assert (
        "no wheel" in command(project, "publish", "other", "-r.", "--to=./i", "--against=torch=2.12", expect=1).stdout
    )


def test_a_selection_moves_no_wheel_into_another_variants_channel(project):
    project.recipe("".join(f'[[variant]]\nname = "{name}"\nlocal_version = "{name}"\n' for name in "ab"))
    project.build()
    for number, selection in enumerate(["--variant=a", "--cell=b-cp312"]):
        command(project, "publish", "wheelhouse", "-r.", selection, f"--to=./part{number}")
        wheels = project.shop.folder.glob(f"part{number}/*/*/*.whl")
        assert {path.parts[-3]: path.name.split("-")[1] for path in wheels} == {"a": "1.0+a", "b": "1.0+b"}


def test_the_stable_abi_is_built_once_and_tested_against_each(project):
    make_extension(project, "aoti_torch_scale")
    project.recipe(INDEX + STABLE + AGAINST + REST)
    project.build("--against=torch=2.12")
    for options in (["-r."], [], ["-r.", "--against=torch=2.12"]):
        refusal = command(project, "publish", "wheelhouse", *options, "--to=./index", expect=1)
        assert "has not been tested on Python 3.12 and torch 2.11" in refusal.stdout

    first, second = project.cells()
    assert first["wheel"] == second["wheel"]
    (wheel,) = project.wheels()
    assert wheel.name.startswith("tiny-1.0-")
    assert requirements(wheel) == ["torch>=2.11"]
    command(project, "publish", "wheelhouse", "-r.", "--to=./index")


def test_a_false_promise_of_the_stable_abi_is_explained(project):
    make_extension(project)
    project.recipe(INDEX + STABLE + AGAINST)
    assert "at::v11::scale(int), with torch 2.12" in project.build(expect=1).stdout
    assert project.wheels() == []
    project.build("--against=torch=2.11")
    report = command(project, "test", "wheelhouse", "-r.", "--against=torch=2.12", expect=1).stdout
    assert "built with torch 2.11.0, and tested with torch 2.12.1" in report


def test_a_skip_holds_for_one_release(project, runner_wheels):
    make_extension(project)
    project.write("tests/test_a.py", "import tiny\ndef test_old(): assert tiny.ANSWER == 22\ndef test_any(): pass")
    project.shop.write("skips.toml", '[[skip]]\ntest = "test_a.py::test_old"\nreason = "r"\nagainst.torch = ">=2.12"')
    project.recipe(f'{INDEX}find_links = "{runner_wheels}"\n{AGAINST}[test]\nsuite = "tests"\nskips = "skips.toml"')
    project.build("--json=tests.json")
    wheels = json.loads((project.shop.folder / "tests.json").read_text())["wheels"]
    assert [(it["against"]["torch"], it["counts"]["skipped"]) for it in wheels] == [("2.11", 0), ("2.12", 1)]


@pytest.mark.toolchains
def test_a_torch_of_another_cuda_stops_the_cell_before_it_compiles(project, builder):
    make_extension(project)
    add_torch(builder, "2.12.1+cu126", "vendor/cu130", cuda="12.6")
    project.recipe(INDEX + 'base.torch = "vendor"\n' + AGAINST + '[build]\nsteps = ["exit 7"]')
    (cell,) = project.cells(f"--arch=cuda-{MACHINE}", "--against=torch=2.12", expect=1)
    assert "is built for CUDA 12.6, but this cell compiles with CUDA 13.0" in cell["error"]
