import json
from pathlib import Path

import pytest
from workshop import MACHINE, REPOSITORY

BASE = '[project]\nname = "pkg"\nversion = "2.13.0a0"\n'


def cells(shop, *arguments, **options):
    report = json.loads(shop.wheelsmith("plan", "--format", "json", *arguments, **options).stdout)
    assert report["schema"] == 1
    return {cell["id"]: cell for cell in report["cells"]}


def test_a_clone_plans_the_example(shop):
    plan = cells(shop, "--arch", "gfx950", cwd=REPOSITORY)
    assert list(plan) == [f"gfx950-cp3{minor}" for minor in range(10, 15)]
    expected = {"variant": "gfx950", "python": "3.12", "arch": "gfx950", "targets": ["gfx950"], "machine": "x86_64"}
    assert plan["gfx950-cp312"].items() >= expected.items()


def test_a_shipped_recipe_needs_no_files_and_no_tools(shop):
    plan = cells(shop, "-r", "example", "--python", "cp312", "--arch", "cuda-x86_64,cuda-aarch64", PATH="")
    blas = {id: [dependency["name"] for dependency in cell["dependencies"]] for id, cell in plan.items()}
    assert blas == {"cu130-x86_64-cp312": ["blis"], "cu130-aarch64-cp312": ["openblas"]}
    assert list(shop.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("arch", "variant", "targets", "version"),
    [
        ("GFX950-DCGPU", "gfx950", ["gfx950"], "0.1.0+gfx950"),
        ("gfx94X-dcgpu", "gfx942", ["gfx942"], "0.1.0+gfx942"),
        ("gfx950+gfx942", "gfx942+gfx950", ["gfx942", "gfx950"], "0.1.0+gfx942.gfx950"),
        ("gfx120x-all", "gfx120X-all", ["gfx1200", "gfx1201"], "0.1.0+gfx120x.all"),
        ("gfx90a:xnack+", "gfx90a:xnack+", ["gfx90a"], "0.1.0+gfx90a.xnack"),
        ("9.0", f"cu130-{MACHINE}-sm_90", ["sm_90"], "0.1.0+cu130.sm90"),
        ("cpu", "cpu", [], "0.1.0+cpu"),
    ],
)
def test_each_arch_gives_one_variant_whose_cells_can_be_named(shop, arch, variant, targets, version):
    plan = cells(shop, "-r", "example", "--arch", arch, "--python", "3.14t")
    assert [(id, cell["targets"], cell["version"]) for id, cell in plan.items()] == [
        (f"{variant}-cp314t", targets, version)
    ]
    assert cells(shop, "-r", "example", "--cell", f"{variant}-cp314t") == plan


def test_github_matrix_is_one_line(shop):
    output = shop.wheelsmith("plan", "-r", "example", "--variant", "cpu", "--format", "github").stdout
    assert output.count("\n") == 1
    assert len(json.loads(output)["include"]) == 5


def test_a_plain_project_needs_no_recipe(shop):
    shop.write("pyproject.toml", '[project]\nname = "pkg"\nversion = "1"\nrequires-python = ">=3.13"\n')
    assert list(cells(shop)) == ["cpu-cp313", "cpu-cp314"]
    assert cells(shop, "--arch", "gfx942")["gfx942-cp313"]["version"] == "1+gfx942"


def test_settings_in_pyproject(shop):
    shop.write("pyproject.toml", BASE + '[tool.wheelsmith]\nmatrix.python = "3.11"\nenv.A = "{{version}}"\n')
    assert cells(shop)["cpu-cp311"]["env"] == {"A": "2.13.0a0"}


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ('machine = "aarch64"', ["cu130-aarch64-cp312", "cu130-aarch64-cp314t"]),
        ('family = "rocm", python = ">=3.13"', ["gfx950-cp314t"]),
        ('toolkit = "13", free_threaded = false', ["cu130-aarch64-cp312"]),
        ('toolkit = "<13"', []),
        ('target = ["gfx942", "9.0"], python = "3.10-3.14"', ["cu130-aarch64-cp312"]),
        ('version = ">=2.13", variant = "gfx*"', ["gfx950-cp312", "gfx950-cp314t"]),
        ('version = "<2.13"', []),
    ],
)
def test_conditions(shop, condition, expected):
    shop.write("wheelsmith.toml", BASE + f'[[override]]\nwhen = {{ {condition} }}\nenv.HIT = "1"\n')
    plan = cells(shop, "--arch", "cuda-aarch64,gfx950", "--python", "3.12,3.14t")
    assert [id for id, cell in plan.items() if cell["env"]] == expected


def test_the_matrix_can_be_conditional(shop):
    shop.write("wheelsmith.toml", BASE + """[matrix]\npython = ["3.12", "3.13"]
[[override]]\nwhen.family = "rocm"\nmatrix.python = "3.14"
[[override]]\nwhen = { family = "cpu", python = "3.12" }\nmatrix.skip = true""")  # fmt: skip
    assert list(cells(shop, "--arch", "cpu", "--arch", "gfx950")) == ["cpu-cp313", "gfx950-cp314"]


def test_extending_merges_and_the_later_file_wins(shop):
    shop.write("base/version.txt", "\ufeff3.1\r\n")
    shop.write("base/base.toml", """project = { name = "pkg", version_file = "version.txt" }
vars.series = "old"
env = { KEPT = "{{series}}-{{full_version}}", CHANGED = "base", HERE = "{{recipe_dir}}" }
dependency = [{ name = "mkl", version = "1", provider = "wheel" }]
[[override]]\nwhen.family = "rocm"\nenv.CHANGED = "base override"\n""")  # fmt: skip
    shop.write("wheelsmith.toml", """extends = "base/base.toml"\nvars.series = "new"\nenv.CHANGED = "child"
dependency = [{ name = "mkl", version = "2" }, { name = "acl", version = "3", provider = "system" }]""")  # fmt: skip
    cell = cells(shop, "--cell", "gfx950-cp312")["gfx950-cp312"]
    assert cell["env"] == {"KEPT": "new-3.1+gfx950", "CHANGED": "child", "HERE": str(shop.folder / "base")}
    assert [(each["name"], each["version"], each["provider"]) for each in cell["dependencies"]] == [
        ("mkl", "2", "wheel"),
        ("acl", "3", "system"),
    ]


def test_replace_drops_what_is_inherited(shop):
    shop.write("wheelsmith.toml", 'extends = "example"\nreplace = ["patch", "env.EMBER_GPU"]\n')
    cell = cells(shop, "--cell", "cpu-cp312")["cpu-cp312"]
    assert cell["patches"] == []
    assert set(cell["env"]) == {"EMBER_TARGETS", "EMBER_BLAS"}


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('[source]\n\nshar256 = "x"', 3, "unknown key 'shar256'; did you mean 'sha256'?"),
        ("[matrix]\npython = [3.10]", 2, "put it in quotes"),
        ('[audit]\nstrict = "yes"', 2, "expected true or false, found a string"),
        ('[patch]\nfile = "a"', 1, "write [[patch]]"),
        ('[[patch]]\nfile = "a"', 1, "'sha256' is missing"),
        ('[source]\nurl = "http://127.0.0.1:9/a.tgz"', 1, "'sha256' is missing"),
        ('[source]\ngit = "a"\ntag = "b"\nbranch = "c"', 1, "exactly one of commit, tag, branch"),
        ('[[override]]\nwhen.machine = "arm64"', 2, "valid here: x86_64, aarch64"),
        ('[[override]]\nwhen.family = "rocm"\nbuild.step = ["a"]', 3, "did you mean 'steps'?"),
        ('[[override]]\nwhen.family = "rocm"\nenv.A = "{{verison}}"', 3, "did you mean 'version'?"),
        ('[env]\nA = "{{version}}"', 2, "set project.version"),
        ('[[extra_source]]\npath = "a"\ninto = "../b"', 3, "without '..'"),
        ('[[dependency]]\nprovider = "conda"', 2, "did you mean 'conda-forge'?"),
        ('[build]\nrequires = ["numpy >"]', 2, "not a requirement"),
        ('[[variant]]\nname = "a"\ntargets = ["gfx951"]', 3, "did you mean 'gfx9"),
        ('[repair]\nplatform = "manylinux_2_28_x86_64"', 2, "without a machine"),
        ('\nextends = "wheelsmith.toml"', 2, "extending itself"),
        ('[audit]\nignore = ["rpth"]', 2, "the nearest is 'rpath'"),
        ('[env]\nA = "${B"', 2, "never closed"),
        ('[build.config_settings]\ncmake.args = "a"', 2, "whole name in quotes"),
        ('[[dependency]]\nname = "a"\nprovider = "system"\nversion = "new"', 4, "is not a version"),
        ("schema = 2", 1, "schema 2 is unknown"),
        ("\n\na = = 1", 3, "Error while parsing"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_line(shop, text, line, message):
    shop.write("wheelsmith.toml", text)
    error = shop.wheelsmith("build", expect=2).stderr
    assert f"wheelsmith.toml:{line}: " in error
    assert message in error
    assert not (shop.folder / "cache").exists()


def test_cells_that_would_share_a_file_name_are_refused(shop):
    shop.write("wheelsmith.toml", 'variant = [{ name = "a", targets = "gfx942" }, { name = "b", targets = "gfx950" }]')
    assert "a-cp310 and b-cp310 would write the same file name" in shop.wheelsmith("plan", expect=2).stderr


@pytest.mark.parametrize(
    "selection", ["--arch=gfx9500", "--arch=gfx950+sm_90", "--python=3.1O", "--python=3.16", "--variant=x", "--cell=x"]
)
def test_a_bad_selection_is_a_usage_error(shop, selection):
    assert shop.wheelsmith("plan", "-r", "example", selection, expect=2).stderr.startswith("error: ")


def test_the_config_folder_adds_a_gpu_and_a_python(shop):
    shop.write("more/gpus.toml", "amd.targets.gfx1250 = 0x49")
    shop.write("more/toolchains.toml", 'python.versions = ["3.16"]')
    assert list(cells(shop, "-r", "example", "--config-dir=more", "--arch=gfx1250", "--python=3.16")) == [
        "gfx1250-cp316"
    ]


def test_every_command_has_help_with_an_example(shop):
    commands = [path.stem for path in Path(REPOSITORY, "src/cli").glob("*.cpp") if "public Command" in path.read_text()]
    assert "build" in commands
    for command in commands:
        name = command.replace("_", "-")
        assert f"Example: wheelsmith {name}" in shop.wheelsmith(name, "--help").stdout


def test_the_tasks_of_a_shared_wheel(shop):
    shop.write("wheelsmith.toml", BASE + '[matrix]\npython = ["3.12", "3.13", "3.13t"]\n[build]\nabi = "abi3"')
    tasks = json.loads(shop.wheelsmith("plan", "--format=json").stdout)["tasks"]
    edges = {task["id"]: (task["needs"], task["after"]) for task in tasks}
    assert edges["compile:cpu-abi3"] == (["setup:cpu-cp312"], [])
    assert edges["compile:cpu-cp313t"] == (["setup:cpu-cp313t"], ["compile:cpu-abi3"])
    assert edges["test:cpu-cp313"] == (["setup:cpu-cp313", "audit:cpu-abi3"], [])
    assert edges["deliver:cpu-abi3"] == (["test:cpu-cp312", "test:cpu-cp313", "audit:cpu-abi3"], [])


def test_a_secret_among_a_variables_options_is_hidden(shop):
    variables = {"A": "-DFAST=ON -DAPI_TOKEN=hunter2", "B": "-DWITH_AUTH=OFF -DAPI_TOKEN=${TOKEN}"}
    shop.write(
        "wheelsmith.toml", BASE + "[env]\n" + "".join(f'{name} = "{text}"\n' for name, text in variables.items())
    )
    assert cells(shop)["cpu-cp312"]["env"] == variables | {"A": "***"}
