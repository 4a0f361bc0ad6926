"""What `init` understands of a project, and the schema that editors get."""

import json
import tomllib

import jsonschema
import pytest
from project import PYPROJECT
from workshop import REPOSITORY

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
environment-pass = ["TORCH_CUDA_ARCH_LIST"]
before-build = "pip install torch==2.11.0"
test-requires = "pytest -r needs.txt"
test-command = ["pytest {project}/tests -n 2 -k quick", "unzip -l {wheel}"]
"""
    recipe, said, _ = init(shop, {"pyproject.toml": PYPROJECT + settings, "setup.py": SETUP, "tests/test_a.py": ""})
    assert recipe["matrix"]["against"] == {"torch": ["2.11"]}
    assert recipe["env"] == {"A": "$b", "PYTEST_ADDOPTS": "-x"}
    assert recipe["build"]["pass_env"] == ["TORCH_CUDA_ARCH_LIST"]
    variables = {"A": "$b", "PYTEST_ADDOPTS": "-x -k quick"}
    assert recipe["test"] == {"suite": "tests", "requires": ["pytest"], "env": variables}
    for left_out in ("test-requires `-r needs.txt`", "pytest's `-n 2`", "test-command `unzip -l {wheel}`"):
        assert f"not carried over: {left_out}" in said


@pytest.mark.parametrize(("header", "stable"), [("torch/extension.h", None), ("torch/csrc/stable/ops.h", ["torch"])])
def test_torch_is_noticed(shop, header, stable):
    pyproject = PYPROJECT + 'dependencies = ["torch<2.13"]'
    recipe, _, cells = init(shop, {"pyproject.toml": pyproject, "setup.py": SETUP, "op.cu": f"#include <{header}>"})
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
