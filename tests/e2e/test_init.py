"""What `init` understands of a project, and the schema that editors get."""

import json
import shutil
import tomllib
import zipfile

import jsonschema
import pytest
from project import PYPROJECT
from workshop import REPOSITORY, sha256

pytestmark = pytest.mark.usefixtures("with_python")

CIBUILDWHEEL = """
[dependency-groups]
test = ["hypothesis", { include-group = "base" }]
base = ["numpy>=2"]

[tool.cibuildwheel]
build = "cp3{11,12,13}-*"
skip = ["cp311-*_aarch64", "*musllinux*"]
environment = 'CFLAGS="-O2 $EXTRA" STAMP="$(date)"'
before-all = "yum install -y boost"
before-build = "pip install cython && python {project}/generate.py"
config-settings = { "setup-args" = ["-Da=1", "-Db=2"] }
test-command = "pytest -v -m 'not slow' {project}/tests"
test-requires = "pytest-mock"
test-extras = ["plots"]
test-groups = ["test"]

[tool.cibuildwheel.macos]
archs = "arm64"

[[tool.cibuildwheel.overrides]]
select = "cp313-*"
inherit.environment = "append"
environment = { NEW = "1" }
"""
SETUP = "from torch.utils.cpp_extension import CUDAExtension"
SCHEMA = REPOSITORY / "docs/recipe.schema.json"


def init(shop, files):
    for name, content in ({"pyproject.toml": PYPROJECT} | files).items():
        shop.write(name, content)
    said = shop.wheelsmith("init").stderr
    recipe = tomllib.loads((shop.folder / "wheelsmith.toml").read_text())
    jsonschema.validate(recipe, json.loads(SCHEMA.read_text()))
    return recipe, said, json.loads(shop.wheelsmith("plan", "--format=json").stdout)["cells"]


def test_cibuildwheels_settings_are_carried_over(shop):
    recipe, said, cells = init(shop, {"pyproject.toml": PYPROJECT + CIBUILDWHEEL, "tests/test_a.py": ""})
    assert [cell["python"] for cell in cells][-2:] == ["3.12", "3.13"]
    assert [cell["env"] for cell in cells][-2:] == [
        {"CFLAGS": "-O2 ${EXTRA:-}"},
        {"CFLAGS": "-O2 ${EXTRA:-}", "NEW": "1"},
    ]
    assert {"when": {"machine": "aarch64", "python": ["cp311"]}, "matrix": {"skip": True}} in recipe["override"]
    assert recipe["build"] == {
        "requires": ["cython"],
        "steps": ["python $WHEELSMITH_SOURCE_DIR/generate.py"],
        "config_settings": {"setup-args": ["-Da=1", "-Db=2"]},
    }
    assert sorted(recipe["test"].pop("requires")) == ["hypothesis", "numpy>=2", "pytest-mock"]
    assert "environment.CFLAGS for the tests" in said
    assert recipe["test"] == {"suite": "tests", "extras": ["plots"], "env": {"PYTEST_ADDOPTS": "-m 'not slow'"}}
    for left_out in ("environment.STAMP", "before-all", "[tool.cibuildwheel.macos]"):
        assert f"not carried over: {left_out}" in said


def test_nothing_is_changed_or_dropped_in_silence(shop):
    settings = """[tool.cibuildwheel]
environment = "A='$b' PYTEST_ADDOPTS=-x"
environment-pass = ["TOKEN", "TORCH_CUDA_ARCH_LIST"]
before-build = "pip install torch==2.11.0"
test-requires = "pytest -r needs.txt"
test-command = ["pytest {project}/tests -n 2 -k quick", "unzip -l {wheel}"]
"""
    recipe, said, _ = init(shop, {"pyproject.toml": PYPROJECT + settings, "setup.py": SETUP, "tests/test_a.py": ""})
    assert recipe["matrix"]["against"] == {"torch": ["2.11"]}
    assert recipe["env"] == {"A": "$b", "PYTEST_ADDOPTS": "-x"}
    assert recipe["build"]["pass_env"] == ["TOKEN"]
    variables = {"A": "$b", "PYTEST_ADDOPTS": "-x -k quick"}
    assert recipe["test"] == {"suite": "tests", "requires": ["pytest"], "env": variables}
    for left_out in ("test-requires `-r needs.txt`", "pytest's `-n 2`", "test-command `unzip -l {wheel}`"):
        assert f"not carried over: {left_out}" in said


def test_no_setting_that_defeats_wheelsmith_and_no_half_of_a_command_is_carried_over(shop):
    settings = """[tool.cibuildwheel]
manylinux-x86_64-image = "manylinux2014"
config-settings = { "cmake.define.CMAKE_CUDA_ARCHITECTURES" = "all", "cmake.define.FAST" = "ON" }
before-build = "wget https://example.org/b.tar && tar xf b.tar && cp -r b /usr/local/include"
before-test = "mv {package}/tiny /tmp"
test-command = "pytest {package}/tests && mv /tmp/tiny {package}"
[tool.cibuildwheel.environment]
CUDACXX = "/usr/local/cuda/bin/nvcc"
CMAKE_ARGS = "-DA='b  c' -DCMAKE_CUDA_COMPILER:PATH=nvcc"
NVCC_APPEND_FLAGS = "-gencode arch=compute_70,code=sm_70 -O2 -ccbin /usr/bin/g++-12"
SKBUILD_CMAKE_DEFINE = "CMAKE_CXX_COMPILER=/usr/bin/g++;A=b c;B=2"
"""
    setup = "import os\nos.system('cmake ' + os.getenv('CMAKE_ARGS'))"
    files = {"setup.py": setup, "CMakeLists.txt": "option(USE_CUDA)", "tests/test_a.py": ""}
    recipe, said, cells = init(shop, {"pyproject.toml": PYPROJECT + settings} | files)
    assert cells[0]["env"].pop("CMAKE_ARGS").split() == ["-DA='b", "c'", "-DUSE_CUDA=ON"]
    assert cells[0]["env"] == {"NVCC_APPEND_FLAGS": "-O2", "SKBUILD_CMAKE_DEFINE": "A=b c;B=2"}
    assert recipe["build"] == {"config_settings": {"cmake.define.FAST": "ON"}}
    assert (recipe["test"]["suite"], "smoke" in recipe["test"], "repair" in recipe) == ("tests", False, False)
    for left_out in ("environment.CUDACXX", "before-build `wget", "test-command `mv", "manylinux-x86_64-image"):
        assert f"not carried over: {left_out}" in said


def test_a_source_distribution_is_read_and_never_run(shop):
    setup = f"""import os
from helper import backend
open({str(shop.folder / "ran")!r}, "w")
if backend() == "hip" or backend() == "cuda":
    download = os.getenv("FRAME_FORCE_BUILD", "FALSE") != "TRUE"
"""
    helper = """import os
def backend():
    chosen = os.environ.get("FRAME_BACKEND", "cpu").lower()
    return {"hip": "hipcc", "cuda": "nvcc"}[chosen] if chosen in ("hip", "cuda") else chosen
"""
    about = "Metadata-Version: 2.1\nName: frame\nVersion: 1.0\nRequires-Python: >=3.14\n"
    for name, text in {"setup.py": setup, "helper.py": helper, "PKG-INFO": about}.items():
        shop.write(f"links/frame-1.0/{name}", text)
    archive = shutil.make_archive(shop.folder / "links/frame-1.0", "gztar", shop.folder / "links", "frame-1.0")
    pip = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(shop.folder / "links")}
    assert "NAME==VERSION" in shop.wheelsmith("init", "frame>=1", expect=2, **pip).stderr
    assert "no source distribution" in shop.wheelsmith("init", "frame==2.0", expect=2, **pip).stderr
    shop.wheelsmith("init", "frame==1.0", **pip)
    recipe = tomllib.loads((shop.folder / "wheelsmith.toml").read_text())
    assert recipe["project"] == {"name": "frame", "version": "1.0"}
    assert recipe["source"] == {"sdist": "frame=={{version}}", "sha256": sha256(shop.folder / archive)}
    cells = json.loads(shop.wheelsmith("plan", "--format=json").stdout)["cells"]
    assert {cell["id"]: cell["env"].pop("FRAME_BACKEND") for cell in cells} == {
        "cu130-x86_64-cp314": "cuda",
        "cu130-aarch64-cp314": "cuda",
        "gfx950-cp314": "hip",
    }
    assert cells[0]["env"] == {"FRAME_FORCE_BUILD": "TRUE"}
    assert not (shop.folder / "ran").exists()


def test_a_source_distribution_is_built_without_its_old_modules_and_with_its_readme(project, shop):
    (shop.folder / "wheelsmith.toml").unlink()
    readme = "Description-Content-Type: text/markdown\n\n![a](docs/a.png)\n"
    project.write("METADATA", (project.folder / "METADATA").read_text() + readme)
    project.write("PKG-INFO", (project.folder / "METADATA").read_text())
    project.write("tiny/old.cpython-39-x86_64-linux-gnu.so", "")
    shutil.make_archive(shop.folder / "links/tiny-1.0", "gztar", shop.folder, "project")
    pip = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(shop.folder / "links")}
    assert "such as tiny/old.cpython-39" in shop.wheelsmith("init", "tiny==1.0", **pip).stderr
    waiver = project.cells("--until=audit", expect=1, **pip)[0]["error"].partition("add this to the recipe:")[2]
    shop.write("wheelsmith.toml", (shop.folder / "wheelsmith.toml").read_text() + waiver)
    project.build("--until=audit", **pip)
    assert [name for name in zipfile.ZipFile(project.wheels()[0]).namelist() if ".so" in name] == ["tiny/libanswer.so"]


def test_what_a_build_script_cannot_do_without_is_required(shop):
    setup = "import numpy.distutils, yaml, cffi, unheard_of\ntry:\n    import Cython\nexcept ImportError:\n    pass"
    pyproject = PYPROJECT.replace("requires = []", 'requires = ["PyYAML"]')
    recipe, _, _ = init(shop, {"pyproject.toml": pyproject, "setup.py": setup, "cffi.py": ""})
    assert recipe["build"] == {"requires": ["numpy"]}


def test_the_backends_own_list_of_gpus_gives_way_to_the_cells(shop):
    pyproject = """[build-system]\nbuild-backend = "scikit_build_core.build"
[tool.scikit-build]\ncmake.args = ["-DGPU_TARGETS=gfx1100"]\n[tool.cibuildwheel]\nbuild = "cp39-*"\n"""
    lists = "find_package(hip)\ntarget_link_libraries(k hip::device)"
    _, said, cells = init(shop, {"pyproject.toml": pyproject, "CMakeLists.txt": lists, "unused.cu": ""})
    assert cells[0]["env"] == {"CMAKE_ARGS": "-DGPU_TARGETS=gfx950", "CXX": "amdclang++"}
    assert ("not carried over: build = cp39-*" in said, len(cells)) == (True, 5)


def test_a_project_with_only_a_setup_script_gets_a_lock_that_promote_takes(project, shop):
    (shop.folder / "wheelsmith.toml").unlink()
    shutil.rmtree(project.folder)
    shop.write("setup.py", "from frame.about import __version__\nNAME = 'frame'\nsetup(name=NAME, version=__version__)")
    shop.write("frame/about.py", "__version__ = '1.0'")
    shop.wheelsmith("init")
    shop.write("frame/about.py", "__version__ = '1.1'")
    shop.write("pyproject.toml", "[build-system]\nrequires = []")
    shop.wheelsmith("lock", "--config-dir=configs")
    shop.wheelsmith("publish", shop.wheel(name="frame"), "--to=./staging", "--allow-untested")
    said = shop.wheelsmith("promote", "--lock=wheelsmith.lock", "--from=./staging", "--to=./index", expect=None).stderr
    assert "has no version 1.1" in said
    assert json.loads((shop.folder / "wheelsmith.lock").read_text())["project"] == "frame"


def test_a_setup_script_that_cannot_be_parsed_is_named(shop):
    assert "could not read setup.py: " in init(shop, {"setup.py": "print 'old'"})[1]


def test_jax_is_noticed_and_a_test_programs_torch_is_not(shop):
    pyproject = '[build-system]\nbuild-backend = "scikit_build_core.build"\nrequires = ["jax>=0.9.1,<0.11"]'
    files = {"CMakeLists.txt": "enable_language(CUDA)", "src/test/CMakeLists.txt": "find_package(Torch)"}
    recipe, said, cells = init(shop, files | {"pyproject.toml": pyproject, "a.cc": '#include "xla/ffi/api/ffi.h"'})
    assert recipe["matrix"] == {"against": {"jax": ["0.9.1", "0.10"]}, "stable_abi": ["jax"]}
    assert "within the project's jax" in said
    assert {cell["machine"] for cell in cells} == {"x86_64", "aarch64"}
    assert "3.10" not in {cell["python"] for cell in cells}


@pytest.mark.parametrize(("header", "stable"), [("torch/extension.h", None), ("torch/csrc/stable/ops.h", ["torch"])])
def test_torch_is_noticed(shop, header, stable):
    pyproject = PYPROJECT + 'dependencies = ["torch<2.13"]'
    recipe, said, cells = init(shop, {"pyproject.toml": pyproject, "setup.py": SETUP, "op.cu": f"#include <{header}>"})
    assert "2.11 and 2.12: the newest that wheelsmith knows within the project's torch<2.13" in said
    assert recipe["matrix"]["against"] == {"torch": ["2.11", "2.12"]}
    assert recipe["matrix"].get("stable_abi") == stable
    assert {cell["family"] for cell in cells} == {"cuda"}


def test_the_schema_is_current(shop):
    assert shop.wheelsmith("init", "--schema").stdout == SCHEMA.read_text(), "write it again with: init --schema"


def test_the_schema_takes_the_shipped_recipes_and_no_mistakes():
    validator = jsonschema.Draft7Validator(json.loads(SCHEMA.read_text()))
    for file in REPOSITORY.glob("configs/recipes/*.toml"):
        validator.validate(tomllib.loads(file.read_text()))
    for mistake in ("build.netwrok = true", "matrix.python = [3.10]", "[[variant]]\nmachine = 'arm'"):
        assert not validator.is_valid(tomllib.loads(mistake))
