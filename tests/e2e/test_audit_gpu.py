import json
import shutil

import pytest
from fat_binaries import concatenated, cuda_container, hip_bundle, library_with, relocatable_library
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


def test_concatenated_entries(shop):
    wheel = wheel_with(shop, concatenated("sm_90a", "sm_107", "compute_107"))
    report = shop.audit(wheel, "--arch=sm_90a,10.7+PTX", "--strict")
    assert (report["ok"], report["wheels"][0]["gpu_targets"]) == (True, ["sm_107", "sm_90a", "compute_107"])
    assert shop.checks(wheel, "--arch=sm_80") == {"gpu/code-missing"}


def test_relocatable_code_serves_a_gpu_only_if_every_unit_does(shop):
    def checks(arch, *units):
        library = relocatable_library(shop, cuda_container("sm_90"), *(cuda_container(*it.split()) for it in units))
        return shop.checks(shop.wheel({"pkg/kernels.so": library}), "--arch", arch)

    device_runtime = "sm_80 sm_90 sm_100 sm_120 compute_120"
    assert checks("9.0+PTX", "sm_90 compute_90", device_runtime) == set()
    assert checks("sm_100", "sm_90 compute_90", device_runtime) == {"gpu/ptx-only"}
    assert checks("sm_80", "sm_90 compute_90", device_runtime) == {"gpu/code-missing"}
    assert checks("9.0+PTX", "sm_90 compute_90", "sm_90") == {"gpu/ptx-missing"}


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_container_that_nvcc_adds_to_every_link_is_no_code(builder):
    builder.write("host.c", "int one(void) { return 1; }")
    builder.run("nvcc", "-arch=sm_90", "-cudart=shared", "-shared", "host.c", "-o", "host.so")
    assert b"\x50\xed\x55\xba" in (builder.folder / "host.so").read_bytes()
    wheel = builder.wheel({"pkg/host.so": builder.folder / "host.so"})
    assert builder.checks(wheel, "--arch=sm_90", "--select=gpu") == {"gpu/code-missing"}


def test_what_was_not_examined_is_not_called_absent(shop):
    unknown = {"pkg/kernels.so": library_with(shop, cuda_container("unknown_90"))}
    dll = shop.wheel({"pkg/kernels.dll": b"MZ" + bytes(99)}, tag="py3-none-win_amd64")
    for wheel in (dll, shop.wheel(unknown, version="2"), shop.wheel({"pkg/k.fatbin": cuda_container("sm_90")})):
        finding = shop.only_finding("gpu/code-missing", wheel, "--arch=sm_90", "--select=gpu")
        assert (finding["severity"], "cannot look for sm_90" in finding["message"]) == ("warning", True)
        assert json.loads(shop.wheelsmith("inspect", wheel, "--format=json").stdout)["gpu_unexamined"] == [
            finding["path"]
        ]
        for command in (["slim", "--arch=sm_90"], ["retag", "--as-variants"]):
            assert "does not read the GPU code of pkg/k" in shop.wheelsmith(*command, wheel, expect=1).stderr
    stray = shop.wheel({"pkg/kernels.dll": b"MZ" + bytes(99)})
    assert shop.only_finding("gpu/code-missing", stray, "--arch=sm_90", "--select=gpu")["severity"] == "error"


def calling(function):
    return f"int {function}(void); int one(void) {{ return {function}(); }}"


KERNEL_AS_TEXT = 'const char *source = "__global__ void scan() {}";'
OPENS_THE_DRIVER = 'void *dlopen(const char *, int); void *one(void) { return dlopen("libcuda.so.1", 2); }'


@pytest.mark.parametrize(
    ("code", "python", "arch", "severity"),
    [
        (calling("nvrtcCompileProgram"), "", "sm_90", "note"),
        (calling("hipMalloc"), "", "gfx950", "note"),
        (calling("hipMalloc"), "", "sm_90", "error"),
        (calling("curl_easy_init"), "", "sm_90", "error"),
        ("", "compile('jit/scan.cu')", "sm_90", "note"),
        (OPENS_THE_DRIVER.replace("cuda.so.1", "nvrtc.so") + KERNEL_AS_TEXT, "", "sm_90", "note"),
        (OPENS_THE_DRIVER + KERNEL_AS_TEXT, "", "sm_90", "error"),
        # A project's build for the CPU does these too.
        (OPENS_THE_DRIVER, "", "sm_90", "error"),
        ("", "import triton", "sm_90", "error"),
    ],
)
def test_a_wheel_without_kernels(shop, code, python, arch, severity):
    files = {"pkg/libone.so": shop.library("libone.so", code), "pkg/use.py": python, "pkg/jit/scan.cu": "//"}
    (finding,) = shop.audit(shop.wheel(files), "--arch", arch, "--select=gpu")["findings"]
    assert (finding["check"], finding["severity"]) == ("gpu/code-missing", severity)


@pytest.mark.parametrize(
    ("name", "version", "code", "warns"),
    [
        ("pkg_cu12", "1.0", "", True),
        ("pkg_cuda", "1.0", "", True),
        ("pkg_cuda", "1.0", OPENS_THE_DRIVER, False),
        ("barracuda", "1.0", "", False),
        ("pkg", "1.0+gfx950", OPENS_THE_DRIVER, True),
        ("pkg", "1.0+cu130", OPENS_THE_DRIVER, False),
        ("pkg", "1.0+rocm7.2", calling("hipMalloc"), False),
    ],
)
def test_a_name_that_promises_a_gpu(shop, name, version, code, warns):
    wheel = shop.wheel({f"{name}/libone.so": shop.library("libone.so", code)}, name=name, version=version)
    assert shop.checks(wheel, "--select=gpu") == ({"gpu/only-in-name"} if warns else set())


def test_a_kernel_source_that_the_code_reads_must_be_shipped(shop):
    code = "HERE = Path(__file__).parent\n(HERE / 'csrc/topk.cu').read_text()\n(cache / 'made.cu').write_text(text)"
    finding = shop.only_finding("gpu/source-missing", shop.wheel({"pkg/jit.py": code}))
    assert finding["message"] == "the code names topk.cu, which the wheel lacks"
    assert shop.checks(shop.wheel({"pkg/jit.py": code, "pkg/csrc/topk.cu": "//"})) == set()


def test_a_folder_of_kernels_must_serve_the_target(shop):
    def wheel(*folders):
        files = {f"pkg/aotriton.images/amd-{name}/flash.aks2": name for name in folders}
        return wheel_with(shop, hip_bundle("gfx1030", "gfx1201"), more=files)

    assert shop.checks(wheel("gfx120x"), "--arch=gfx1030,gfx1201") == set()
    finding = shop.only_finding("gpu/kernel-folder-missing", wheel("gfx11xx"), "--arch=gfx1201")
    assert finding["message"] == "it has no kernels for gfx1201, only amd-gfx11xx"
