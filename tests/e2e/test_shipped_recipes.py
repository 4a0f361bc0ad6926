"""What can be shown of the recipes for real frameworks in a moment. scripts/field-test builds and tries them."""

import json
import tarfile

import pytest
from workshop import RAW, REPOSITORY, sha256


def cells_of(shop, *options):
    return {cell["id"]: cell for cell in json.loads(shop.wheelsmith("plan", "--format=json", *options).stdout)["cells"]}


@pytest.mark.parametrize("recipe", sorted(path.stem for path in REPOSITORY.glob("configs/recipes/*.toml")))
def test_every_cell_resolves_without_a_warning(shop, recipe):
    done = shop.wheelsmith("plan", "-r", recipe)
    assert (done.stderr, "cp312" in done.stdout) == ("", True)


def test_pytorchs_matrix(shop):
    cells = cells_of(shop, "-r", "pytorch")
    variants = [f"cu{toolkit}-{machine}" for toolkit in (126, 128, 130) for machine in ("x86_64", "aarch64")]
    assert set(cells) == {f"{name}-cp3{minor}" for name in [*variants, "gfx950", "cpu"] for minor in range(10, 15)}
    for cell in cells.values():
        names = {dependency["name"] for dependency in cell["dependencies"]}
        is_arm = cell["machine"] == "aarch64"
        assert ("mkl-static" in names, "arm-compute-library" in names) == (not is_arm, is_arm)
    assert cells["cu130-aarch64-cp312"]["env"]["TORCH_CUDA_ARCH_LIST"] == "8.0;9.0;10.0;11.0;12.0+PTX"
    assert cells["gfx950-cp312"]["env"]["PYTORCH_BUILD_VERSION"] == "2.9.1+gfx950"


def test_a_nightly_can_follow_the_version_of_its_sources(shop):
    shop.write("tree/version.txt", "2.13.0a0\n")
    shop.write(
        "wheelsmith.toml",
        'extends = "pytorch-nightly"\nreplace = ["extra_source"]\n'
        'source.path = "tree"\nrepair.platform = "manylinux_2_5"',
    )
    done = shop.wheelsmith("build", "--nightly", "--cell=gfx950-cp312", "--offline", "--executor=slurm", expect=2,
                           SOURCE_DATE_EPOCH="1780358400", PATH="/nowhere")  # fmt: skip
    assert "needs sbatch" in done.stderr
    assert json.loads((shop.folder / "wheelhouse/.slurm/nightly.lock").read_text())["source_version"] == "2.13.0a0"


def test_targets_are_spelt_for_nvcc(shop):
    (cell,) = cells_of(shop, "-r", "cupy", "--arch=9.0a+12.0+PTX", "--python=3.12").values()
    assert set(cell["env"]["CUPY_NVCC_GENERATE_CODE"].split(";")) == {
        "arch=compute_90a,code=sm_90a", "arch=compute_120,code=sm_120", "arch=compute_120,code=compute_120"
    }  # fmt: skip


def test_a_source_distribution_comes_from_the_users_index_and_is_not_run(project, server):
    shop = project.shop
    project.write("setup.py", "raise SystemExit('it was run')")
    with tarfile.open(shop.folder / "tiny-1.0.tar.gz", "w:gz") as archive:
        archive.add(project.folder, "tiny-1.0")
    server.files["/simple/tiny/"] = b'<a href="/tiny-1.0.tar.gz">a</a><a href="/tiny-1.0-py3-none-any.whl">b</a>'
    server.files["/tiny-1.0.tar.gz"] = (shop.folder / "tiny-1.0.tar.gz").read_bytes()
    shop.environment |= {"PIP_INDEX_URL": f"{server.url}/simple", "PIP_CONFIG_FILE": "/dev/null"}
    project.recipe(source='sdist = "tiny==1.0"')
    shop.wheelsmith("checksums", "--fill")
    assert sha256(server.files["/tiny-1.0.tar.gz"]) in (shop.folder / "wheelsmith.toml").read_text()
    del server.files["/tiny-1.0.tar.gz"]
    project.build()
    assert project.answer() == 41
    project.recipe(source=f'sdist = "tiny==2.0"\nsha256 = "{"0" * 64}"')
    assert "no source distribution of tiny==2.0" in project.build(expect=2).stdout


def test_the_drivers_stub_stands_in_on_request(bench):
    shop = bench.shop
    shop.library("cuda/lib64/stubs/libcuda.so", "int cuInit(void) { return 34; }", "-Wl,-soname,libcuda.so.1")
    module = shop.library("a.so", "int a;", "cuda/lib64/stubs/libcuda.so")
    code = "import ctypes; assert ctypes.CDLL(__path__[0] + '/a.so').cuInit() == 34"
    bench.wheel = shop.wheel({"pkg/a.so": module, "pkg/__init__.py": code}, tag=RAW)
    shop.environment["CUDA_HOME"] = str(shop.folder / "cuda")
    assert "libcuda.so.1: cannot open" in bench.run(expect=1).stdout
    result = bench.test("--driver-stub")
    assert (result["notes"], result["had_gpu"]) == (["CUDA's stub stood in for the driver"], False)
    bench.suite({"test_gpu.py": "def test_it(): assert False"})
    assert "test.needs_gpu" in bench.test("--driver-stub", expect=1)["notes"][-1]


def test_smoke_checks_without_the_suite(bench):
    recipe = bench.recipe('[test]\nsuite = "absent"\ndriver = "false"\nsmoke = [{ name = "a", run = "true" }]')
    result = bench.test("-r", recipe, "--no-suite")
    assert (result["suite"], result["checks"][-1]["id"]) == (None, "smoke: a")


def test_a_pin_that_the_wheel_has_under_another_marker_is_not_repeated(shop):
    pin = 'six==1; platform_system == "Linux" and platform_machine != "s390x"'
    wheel = shop.wheel({"pkg/a.so": shop.library("a.so")}, tag=RAW, fields={"Requires-Dist": pin})
    changes = shop.wheelsmith("repair", wheel, "--dry-run", "--require=six==1", "--require=six==1; extra == 'a'").stdout
    assert changes.count("require six") == 1


def test_a_recipe_differs_from_the_one_it_extends_only_by_its_own_settings(shop):
    shop.write("wheelsmith.toml", 'extends = "pytorch"\nenv.DEBUG = "1"')
    assert shop.wheelsmith("plan", "--diff=pytorch").stdout == 'every cell:\n  + env.DEBUG = "1"\n'


def test_pytorch_is_built_as_upstream_and_amd_build_it(shop):
    cells = cells_of(shop, "-r", "pytorch", "--python=3.12")
    for name, cell in cells.items():
        is_13 = name.startswith("cu130")
        assert ("-compress-mode=size" in cell["env"].get("TORCH_NVCC_FLAGS", "")) == is_13
        assert ("BUILD_BUNDLE_PTXAS" in cell["env"]) == is_13
        assert ("AOTRITON_INSTALLED_PREFIX" in cell["env"]) == name.startswith("gfx950")
