import pytest
from fat_binaries import cuda_container, hip_bundle, library_with
from workshop import MACHINE, TOOLS


def wheel_with(shop, *containers, more=None):
    return shop.wheel({"pkg/kernels.so": library_with(shop, *containers)} | (more or {}))


@pytest.mark.parametrize(
    ("image", "served", "unserved"),
    [
        ("sm_86", "sm_86,8.9", ["sm_80", "sm_90"]),
        ("compute_80", "sm_80,sm_120", ["sm_75"]),
        ("sm_90a", "sm_90,sm_90a", ["sm_100"]),
        ("compute_90a", "sm_90", ["sm_120"]),
        ("sm_100f", "sm_100,sm_103", ["sm_120"]),
        ("sm_90", "sm_90", ["sm_90a", "gfx950"]),
        ("sm_80", "sm_86,sm_89", ["sm_87"]),
        ("sm_87", "sm_87", ["sm_89"]),
        ("sm_100", "sm_103", ["sm_101"]),
    ],
)
def test_which_nvidia_gpus_an_image_serves(shop, image, served, unserved):
    wheel = wheel_with(shop, cuda_container(image))
    report = shop.audit(wheel, "--arch", served, "--arch=cuda-" + wheel.stem.split("_2_28_")[1])
    assert (report["ok"], report["wheels"][0]["gpu_targets"]) == (True, [image])
    for target in unserved:
        assert target in shop.only_finding("gpu/code-missing", wheel, "--arch", target)["message"]


@pytest.mark.parametrize(
    ("code", "served", "unserved"),
    [
        ("gfx90a", "gfx90a:xnack+", "gfx908"),
        ("gfx942:sramecc+:xnack-", "gfx94X-dcgpu", "gfx942:xnack+"),
        ("gfx11-generic", "gfx110X-all", "gfx1200"),
    ],
)
def test_which_amd_gpus_a_code_object_serves(shop, code, served, unserved):
    wheel = wheel_with(shop, hip_bundle(code))
    assert shop.checks(wheel, "--arch", served) == set()
    assert shop.only_finding("gpu/code-missing", wheel, "--arch", unserved)["hint"] == f"add --offload-arch={unserved}"


@pytest.mark.parametrize("version", ["2", "3"])
def test_bundles_that_clang_compressed(shop, version):
    code = shop.write("code", "some code " * 999)
    bundles = []
    for target in ("gfx942", "gfx950"):
        shop.run(
            TOOLS / "clang-offload-bundler",
            "--type=bc",
            "--compress",
            f"--input={code}",
            f"--input={code}",
            "--output=bundle",
            f"--targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--{target}",
            COMPRESSED_BUNDLE_FORMAT_VERSION=version,
        )
        bundles.append((shop.folder / "bundle").read_bytes().ljust(4096, b"\0"))
    assert bundles[0].startswith(b"CCOB" + bytes([int(version)]))
    assert shop.audit(wheel_with(shop, *bundles))["wheels"][0]["gpu_targets"] == ["gfx942", "gfx950"]


def test_a_target_in_only_some_source_files_warns(shop):
    wheel = wheel_with(shop, hip_bundle("gfx942", "gfx950"), hip_bundle("gfx942"))
    assert shop.only_finding("gpu/code-partial", wheel, "--arch=gfx950")["severity"] == "warning"
    assert not shop.audit(wheel, "--arch=gfx950", "--strict")["ok"]


@pytest.mark.parametrize(("version", "is_served"), [("1.0+cu130", False), ("1.0+cu132", True)])
def test_a_newer_toolkit_lets_desktop_code_serve_a_jetson(shop, version, is_served):
    wheel = shop.wheel({"pkg/kernels.so": library_with(shop, cuda_container("sm_80"))}, version=version)
    assert shop.audit(wheel, "--arch=sm_87")["ok"] == is_served


def test_a_target_that_only_ptx_serves_warns(shop):
    wheel = wheel_with(shop, cuda_container("sm_80", "compute_80"))
    assert shop.checks(wheel, "--arch=8.0+PTX,sm_86") == set()
    assert shop.only_finding("gpu/ptx-only", wheel, "--arch=sm_90")["severity"] == "warning"


def test_promised_ptx_must_be_there(shop):
    finding = shop.only_finding("gpu/ptx-missing", wheel_with(shop, cuda_container("sm_90")), "--arch=9.0+PTX")
    assert (finding["severity"], finding["hint"]) == ("error", "add -gencode arch=compute_90,code=compute_90")


def test_a_recipes_target_needs_machine_code(shop):
    recipe = f"""project = {{ name = "pkg", version = "1.0" }}
source.path = "."
[[variant]]
name = "gpu"
family = "cuda"
toolkit = "13.0"
machine = "{MACHINE}"
targets = ["sm_90"]
local_version = ""
"""
    shop.write("wheelsmith.toml", recipe)
    wheel = wheel_with(shop, cuda_container("sm_80", "compute_80"))
    assert shop.only_finding("gpu/ptx-only", wheel, "-r", "wheelsmith.toml")["severity"] == "error"


def test_a_vendors_library_neither_counts_nor_is_held_to_the_targets(shop):
    vendor = {"pkg/lib/libcublas.so.13": library_with(shop, cuda_container("sm_75"), name="libcublas.so.13")}
    assert shop.checks(wheel_with(shop, cuda_container("sm_90"), more=vendor), "--arch=sm_90") == set()
    assert shop.checks(shop.wheel(vendor), "--arch=sm_75") == {"gpu/code-missing"}


def test_a_malformed_fat_binary_is_reported_alone(shop):
    wheel = wheel_with(shop, cuda_container("sm_80", "sm_90")[:-20])
    assert ".nv_fatbin" in shop.only_finding("gpu/unreadable", wheel, "--arch=sm_90")["message"]


def test_the_projects_library_still_counts_after_a_repair_has_renamed_it(shop):
    wheel = shop.wheel({"pkg.libs/libkernels-0a1b2c3d.so": library_with(shop, hip_bundle("gfx942"))})
    assert shop.checks(wheel, "--arch=gfx942") == set()
    assert "libkernels" in shop.only_finding("gpu/code-missing", wheel, "--arch=gfx950")["path"]
