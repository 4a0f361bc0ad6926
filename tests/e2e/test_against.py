"""What `plan` makes of [matrix.against] and [indexes]."""

import json
import re
import tomllib
from types import SimpleNamespace

import pytest
from workshop import MACHINE, REPOSITORY

HEAD = 'project = { name = "ext", version = "1.0" }\n'
TORCH = '[matrix.against]\ntorch = ["2.11", "2.12"]\n'


def variant(toolkit, more=""):
    name = "cu" + toolkit.replace(".", "")
    return f'[[variant]]\nname = "{name}"\ntoolkit = "{toolkit}"\ntargets = ["9.0"]\nlocal_version = "{name}"\n{more}\n'


def run(shop, recipe, *options, **more):
    shop.write("wheelsmith.toml", HEAD + recipe)
    return shop.wheelsmith("plan", *options, **more)


def plan(shop, recipe, *options):
    return json.loads(run(shop, recipe, "--format=json", *options).stdout)


def test_one_value_sets_everything(shop):
    cell = plan(shop, TORCH, "--python=3.12")["cells"][-1]
    assert cell["id"] == f"cu130-{MACHINE}-torch2.12-cp312"
    assert cell["against"] == {"torch": "2.12"}
    assert (cell["version"], cell["channel"]) == ("1.0+cu130torch2.12", "cu130torch2.12")
    assert "torch==2.12.*" in cell["build_requires"]
    assert cell["env"]["TORCH_CUDA_ARCH_LIST"].endswith("12.0+PTX")
    assert plan(shop, TORCH, f"--cell={cell['id']}")["cells"] == [cell]
    assert plan(shop, TORCH, "--arch=gfx950")["cells"][0]["env"]["PYTORCH_ROCM_ARCH"] == "gfx950"


def test_the_option_selects_or_replaces_values(shop):
    cells = plan(shop, TORCH, "--python=3.12", "--against=torch=2.12,2.14")["cells"]
    assert [cell["against"]["torch"] for cell in cells] == ["2.12", "2.14"]


def test_any_package_in_conditions_and_variables(shop):
    recipe = '[matrix.against]\nnumpy = ["1.26", "2.3"]\n[[override]]\nwhen.against.numpy = ">=2"\n'
    cells = plan(shop, recipe + 'env.NEW = "{{against.numpy}}"', "--python=3.12")["cells"]
    assert [(cell["version"], cell["env"]) for cell in cells] == [
        ("1.0+numpy1.26", {}),
        ("1.0+numpy2.3", {"NEW": "2.3"}),
    ]


def test_impossible_cells_are_left_out_with_the_reason(shop):
    recipe = TORCH + variant("12.8") + variant("13.0")
    result = plan(shop, recipe, "--python=3.12,3.13t")
    assert [cell["id"] for cell in result["cells"] if "2.12" in cell["id"]] == ["cu130-torch2.12-cp312"]
    assert [group["reason"] for group in result["left_out"]] == [
        "torch 2.12 has no build for CUDA 12.8, only for 12.6, 13.0, 13.2",
        "torch 2.12 has no build for Python 3.13t",
    ]
    assert "no build for CUDA 12.8" in run(shop, recipe, "--cell=cu128-torch2.12-cp312", expect=2).stderr


def test_each_variant_has_its_indexes(shop):
    recipe = '[indexes]\nbase.torch = "https://me:secret@example.org/whl"\n' + TORCH
    recipe += variant("12.6", 'indexes.find_links = "old"') + variant("13.0")
    cells = plan(shop, recipe, "--python=3.12", "--against=torch=2.12")["cells"]
    assert [cell["indexes"] for cell in cells] == [
        ["https://example.org/whl/cu126", str(shop.folder / "old")],
        ["https://example.org/whl/cu130"],
    ]


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ('[matrix]\ntorch = ["2.12"]', "list them under [matrix.against]"),
        ("[matrix.against]\ntorch = [2.10]", "wheelsmith.toml:3"),
        ('[matrix.against]\ntorch = [">=2.11"]', "list each one, without operators"),
        ("[matrix.against]\ntorch = []", "list at least one release"),
        ('[matrix]\nstable_abi = ["torch"]', "torch is not in [matrix.against]"),
        (TORCH + '[[test.smoke]]\nname = "a"\npython = "1"\nwhen.against.troch = "2.11"', "did you mean 'torch'?"),
        (TORCH + '[[override]]\nwhen.against.torch = ">=2.12.1"', "divides the cells for torch 2.12"),
        (TORCH + '[[override]]\nwhen.against.torch = "==2.12.0"', "divides the cells for torch 2.12"),
        ('[indexes]\nextra = "ftp://example.org"', "neither a folder nor"),
    ],
)
def test_mistakes_are_named(shop, recipe, message):
    assert message in run(shop, recipe, expect=2).stderr


def test_an_ambiguous_arch_is_refused(shop):
    refusal = run(shop, variant("12.6") + variant("13.0"), "--arch=sm_90", expect=2)
    assert "could mean cu126 or cu130" in refusal.stderr
    refusal = run(shop, variant("12.6") + variant("13.0"), "--arch=sm_80", expect=2)
    advice = re.search(r"--variant [^,]+", refusal.stderr)[0].split()
    assert "cu126-sm_80-cp312" in shop.wheelsmith("plan", *advice).stdout
    cells = plan(shop, variant("12.6") + variant("13.0", "default = true"), "--arch=sm_90")["cells"]
    assert {cell["variant"] for cell in cells} == {"cu130"}


def test_an_override_that_matches_nothing_is_reported(shop):
    override = '[[override]]\nwhen.against.torch = "{}"\nenv.A = "1"\n'
    assert "wheelsmith.toml:4: this override matches no cell" in run(shop, TORCH + override.format("2.1")).stderr
    assert "matches no cell" not in run(shop, TORCH + override.format("2.11"), "--against=torch=2.12").text


def test_only_a_close_word_is_suggested(shop):
    assert "did you mean 'network'" in run(shop, "[build]\nnetwrok = true", expect=2).stderr
    assert "did you mean" not in run(shop, "[build]\nbanana = true", expect=2).stderr


def test_python_3_15_is_known_but_not_a_default(shop):
    assert [cell["python"] for cell in plan(shop, "")["cells"]] == ["3.10", "3.11", "3.12", "3.13", "3.14"]
    assert [cell["id"] for cell in plan(shop, "", "--python=3.15,3.15t")["cells"]] == ["cpu-cp315", "cpu-cp315t"]


def test_amds_own_builds_of_torch_are_not_limited_by_the_table(shop):
    recipe = TORCH + "".join(
        f'[[variant]]\nname = "r{it}"\ntoolkit = "{it}"\ntargets = ["gfx950"]\nlocal_version = "rocm{it}"\n'
        for it in ("6.4", "10.1")
    )
    assert {cell["variant"] for cell in plan(shop, recipe, "--python=3.12")["cells"]} == {"r10.1"}


@pytest.mark.parametrize(
    ("release", "versions", "rocm"),
    [
        ("2.14.0", {"hip": "7.16.1", "rocm": "10.1.0"}, "10.1.0"),
        ("2.9.1+rocm10.0.0", {"hip": "7.15.2"}, "10.0.0"),
        ("2.9.1", {"hip": "6.4.4"}, "6.4.4"),
        ("2.14.0+cpu", {"hip": None, "rocm": None}, None),
    ],
)
def test_which_rocm_a_torch_was_built_for(release, versions, rocm):
    expression = tomllib.loads((REPOSITORY / "configs/frameworks/torch.toml").read_text())["toolkit_of"]["rocm"]
    torch = SimpleNamespace(__version__=release, version=SimpleNamespace(**versions))
    assert eval(expression, {"torch": torch}) == rocm
