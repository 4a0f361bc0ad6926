"""AMD's wheels and split libraries, in repair and audit. The libraries here are small imitations."""

import shutil

import pytest
from fat_binaries import hip_bundle, kernel_pack, library_with, split_library
from repairing import members, needing, refusal, repair, requirements, under
from workshop import RAW, calls

LINUX = '; platform_system == "Linux"'
DEPENDENCY = "--runtime=rocm=dependency"
CURRENT = "_rocm_sdk_libraries/lib"
PACKS = "../.kpack/rand_lib_@GFXARCH@.kpack"


def search_path(shop, wheel):
    shutil.rmtree(shop.folder / "site", ignore_errors=True)
    (entries,) = shop.dynamic(shop.install(wheel) / "pkg/two.so", "RPATH")
    return [entry.removeprefix("$ORIGIN/../") for entry in entries.split(":")]


@pytest.mark.parametrize(
    ("options", "requirement", "folder"),
    [
        (["--toolkit=10.1", "--arch=gfx950"], "rocm[device-gfx950,libraries]==10.1.*", CURRENT),
        (["--toolkit=7.13", "--arch=gfx942,gfx1201"], "rocm[device-gfx1201,device-gfx942,libraries]==7.13.*", CURRENT),
        (["--toolkit=10", "--arch=gfx90a:xnack+"], "rocm[device-gfx90a,libraries]==10.*,>=7.13", CURRENT),
        (["--toolkit=7.14"], "rocm[device-all,libraries]==7.14.*", CURRENT),
        (["--arch=gfx950"], "rocm[device-gfx950,libraries]>=7.13", CURRENT),
        (["--toolkit=7.12", "--arch=gfx950"], "rocm[libraries]==7.12.*", "_rocm_sdk_libraries_gfx950_dcgpu/lib"),
        (["--toolkit=7.9", "--arch=gfx1151"], "rocm[libraries]==7.9.*", "_rocm_sdk_libraries_gfx1151/lib"),
        (["--toolkit=7.9", "--arch=gfx1030"], "rocm[libraries]==7.9.*", "_rocm_sdk_libraries_gfx103X_dgpu/lib"),
    ],
)  # fmt: skip
def test_a_dependency_follows_the_layout_of_its_release(shop, options, requirement, folder):
    libraries = [shop.library(f"host/{name}") for name in ("librocblas.so.5", "libamdhip64.so.7", "librccl.so.1")]
    repaired = repair(shop, needing(shop, *libraries), DEPENDENCY, *options)
    assert requirements(repaired) == [requirement + LINUX]
    assert search_path(shop, repaired) == [folder, "_rocm_sdk_core/lib"]
    assert shop.checks(repaired) == set()
    assert repair(shop, repaired, DEPENDENCY, *options, out="again").read_bytes() == repaired.read_bytes()


@pytest.mark.parametrize("order", [1, -1])
def test_an_unknown_release_is_bounded_by_every_librarys_layout(shop, order):
    libraries = [shop.library(f"host/{name}") for name in ("librocblas.so.5", "libamdhip64.so.7")[::order]]
    (requirement,) = requirements(repair(shop, needing(shop, *libraries), DEPENDENCY, "--arch=gfx950"))
    assert ">=7.13" in requirement


def test_the_old_layout_has_no_wheel_for_two_families(shop):
    wheel = needing(shop, shop.library("host/librocblas.so.5"))
    assert "each GPU family" in refusal(shop, wheel, DEPENDENCY, "--toolkit=7.12", "--arch=gfx942,gfx950", expect=2)


@pytest.mark.parametrize(
    ("present", "added", "folder"),
    [
        (["rocm[libraries]==7.13.0a20260402"], ["rocm[device-gfx950]==7.13a20260402"], CURRENT),
        (["rocm[libraries]==10.1.0", 'rocm[device-gfx950]==10.1.0; extra == "mi350"'], [], CURRENT),
        (["rocm[libraries,device-all]==10.1.0"], [], CURRENT),
        (["rocm==10.1.2"], ["rocm[device-gfx950,libraries]==10.1.2"], CURRENT),
        (["rocm[libraries]"], ["rocm[device-gfx950]>=7.13"], CURRENT),
        (["rocm[libraries]==7.10.0"], [], "_rocm_sdk_libraries_gfx950_dcgpu/lib"),
    ],
)
def test_the_wheels_own_requirement_decides_the_release(shop, present, added, folder):
    wheel = needing(shop, shop.library("host/librocblas.so.5"), fields={"Requires-Dist": present})
    repaired = repair(shop, wheel, DEPENDENCY, "--arch=gfx950")
    assert requirements(repaired) == present + [each + LINUX for each in added]
    assert search_path(shop, repaired) == [folder]


@pytest.mark.parametrize(
    ("release", "folder"), [("10.1.*", "_rocm_sdk_libraries_gfx950_dcgpu/lib"), ("7.10.0", CURRENT)]
)
def test_a_search_path_of_another_releases_layout_is_found(shop, release, folder):
    module = shop.library(
        "two.so", calls("one", "two"), shop.library("librocblas.so.5"), f"-Wl,-rpath,$ORIGIN/../{folder}"
    )
    wheel = shop.wheel({"pkg/two.so": module}, fields={"Requires-Dist": f"rocm[libraries]=={release}"})
    assert shop.checks(wheel) == {"library/unreachable"}


@pytest.mark.parametrize("mode", [DEPENDENCY, "--runtime=rocblas=dependency"])
def test_core_libraries_are_not_bundled_beside_a_dependency(shop, mode):
    names = ["librocblas.so.5", "libamdhip64.so.7", "librocm_smi64.so.1", "libamd_smi.so.26", "librocm_kpack.so.0",
             "librocprofiler-sdk.so.1", "librocm_sysdeps_zstd.so.1"]  # fmt: skip
    wheel = needing(shop, *(shop.library(f"host/{name}") for name in names))
    repaired = repair(shop, wheel, mode, "--toolkit=10.1", "--arch=gfx950")
    assert under(repaired, "pkg.libs/") == set()
    assert search_path(shop, repaired) == [CURRENT, "_rocm_sdk_core/lib", "_rocm_sdk_core/lib/rocm_sysdeps/lib"]
    assert shop.checks(repaired) == set()


def test_bundling_drops_the_requirement_with_its_device_extras(shop):
    fields = {"Requires-Dist": "rocm[libraries,device-gfx950]==10.1.*"}
    wheel = needing(shop, shop.library("host/libhipblas.so.3"), fields=fields)
    assert requirements(repair(shop, wheel, "--runtime=rocm=bundled")) == []


def test_rocm_path_supplies_libraries_and_the_release(shop):
    libraries = [shop.library("rocm/lib/libhipblas.so.3"), shop.library("rocm/lib/llvm/lib/libomp.so")]
    shop.write("rocm/.info/version", "10.1.0-42\n")
    shop.write("rocm/include/hip/hip_version.h", "#define HIP_VERSION_MAJOR 7\n#define HIP_VERSION_MINOR 16\n")
    wheel = needing(shop, *libraries)
    assert "libhipblas.so.3" in refusal(shop, wheel)
    bundled = under(repair(shop, wheel, ROCM_PATH="rocm"), "pkg.libs/")
    assert {name.split("-")[0] for name in bundled} == {"libhipblas.so.3", "libomp"}
    repaired = repair(shop, wheel, DEPENDENCY, "--arch=gfx950", ROCM_PATH="rocm")
    assert requirements(repaired) == ["rocm[device-gfx950,libraries]==10.1.*" + LINUX]


@pytest.mark.parametrize(("runtime", "is_bundled"), [("libamdhip64.so.7", True), ("libother.so", False)])
def test_a_runtime_brings_the_newer_libstdcxx_that_it_needs(shop, runtime, is_bundled):
    shop.write("versions", "GLIBCXX_3.4.32 { newer; };")
    newer = shop.library("host/libstdc++.so.6", "int newer(void) { return 0; }", "-Wl,--version-script=versions")
    wheel = needing(shop, shop.library(f"host/{runtime}", calls("newer", "one"), newer))
    repaired = repair(shop, wheel)
    assert ("manylinux_2_39" in repaired.name) != is_bundled
    assert any(name.startswith("libstdc++-") for name in under(repaired, "pkg.libs/")) == is_bundled
    assert "libstdc++" not in str(
        under(repair(shop, wheel, f"--plat=manylinux_2_39_{RAW.split('linux_')[1]}"), "pkg.libs/")
    )
    if is_bundled:
        shutil.rmtree(shop.folder / "host")
        assert shop.call(shop.install(repaired) / "pkg/two.so", "two") == 2


def with_split_rocrand(shop, *targets):
    library = split_library(shop, "host/librocrand.so.1", "lib/librocrand.so.1", PACKS)
    for target in targets:
        shop.write(f".kpack/rand_lib_{target}.kpack", kernel_pack({"lib/librocrand.so.1#0": [target]}))
        shop.write(f".kpack/blas_lib_{target}.kpack", kernel_pack({"lib/librocblas.so.5#0": [target]}))
    return needing(shop, library)


def test_a_split_library_brings_its_packs_for_the_chosen_targets(shop):
    wheel = with_split_rocrand(shop, "gfx90a:xnack+", "gfx942", "gfx950", "gfx11-generic")
    repaired = repair(shop, wheel, "--arch=gfx950,gfx90a,gfx1101")
    assert under(repaired, "pkg.libs/") == {
        "lib/librocrand.so.1", ".kpack/rand_lib_gfx950.kpack", ".kpack/rand_lib_gfx90a:xnack+.kpack",
        ".kpack/rand_lib_gfx11-generic.kpack",
    }  # fmt: skip
    assert shop.checks(repaired, "--select=gpu/vendor-code-missing", "--arch=gfx950,gfx1101") == set()
    assert shop.checks(repaired, "--select=gpu/vendor-code-missing", "--arch=gfx942") == {"gpu/vendor-code-missing"}
    assert shop.audit(repaired)["wheels"][0]["gpu_targets"] == ["gfx90a", "gfx950", "gfx11-generic"]
    assert len(under(repair(shop, wheel), "pkg.libs/.kpack/")) == 4


def test_a_split_library_without_a_sound_pack_is_refused(shop):
    wheel = with_split_rocrand(shop, "gfx942")
    assert "no kernels for gfx950" in refusal(shop, wheel, "--arch=gfx950")
    shop.write(".kpack/rand_lib_gfx950.kpack", kernel_pack({"lib/another.so#0": ["gfx950"]}))
    assert "no kernels for gfx950" in refusal(shop, wheel, "--arch=gfx950")
    shop.write(".kpack/rand_lib_gfx950.kpack", kernel_pack({"lib/librocrand.so.1#0": ["gfx950"]})[:-9])
    assert "rand_lib_gfx950.kpack: not valid MessagePack" in refusal(shop, wheel, "--arch=gfx950")


@pytest.mark.parametrize(
    ("name", "packs", "expected"),
    [
        ("librocrand.so.1", {"gfx950": {"k#0": ["gfx950"]}}, set()),
        ("librocrand.so.1", {}, {"gpu/vendor-code-missing"}),
        ("librocrand.so.1", {"gfx942": {"k#0": ["gfx942"]}}, {"gpu/vendor-code-missing"}),
        ("librocrand.so.1", {"gfx950": {"k#0": ["gfx942"]}}, {"gpu/vendor-code-missing"}),
        ("librocrand.so.1", {"gfx950": {"other#0": ["gfx950"]}}, {"gpu/vendor-code-missing"}),
        ("librocrand.so.1", {"gfx950": None}, {"gpu/unreadable"}),
        ("libown.so", {"gfx950": {"k#0": ["gfx950"]}}, set()),
        ("libown.so", {"gfx942": {"k#0": ["gfx942"]}}, {"gpu/code-missing"}),
        ("libown.so", {"gfx942": {"k#0": ["gfx942"]}, "gfx950": {"k#1": ["gfx950"]}}, {"gpu/code-partial"}),
    ],
)
def test_the_audit_reads_kernel_packs(shop, name, packs, expected):
    files = {
        f"pkg/lib/{name}": split_library(shop, name, "k", PACKS),
        "pkg/k.so": library_with(shop, hip_bundle("gfx950")),
    }
    for target, units in packs.items():
        files[f"pkg/.kpack/rand_lib_{target}.kpack"] = kernel_pack(units) if units else b"KPAK cut"
    assert shop.checks(shop.wheel(files), "--arch=gfx950") == expected


@pytest.mark.parametrize(
    ("library", "has", "target", "is_found"),
    [
        ("librocrand.so.1", ["gfx942"], "gfx950", True),
        ("librocrand.so.1", ["gfx942", "gfx950"], "gfx950", False),
        ("librccl.so.1", ["gfx9-4-generic"], "gfx950", False),
        ("librocsolver.so.0", ["gfx12-5-generic"], "gfx1250", False),
        ("librocsolver.so.0", ["gfx12-generic"], "gfx1250", True),
    ],
)
def test_a_vendors_library_needs_some_code_for_the_target(shop, library, has, target, is_found):
    vendor = library_with(shop, *map(hip_bundle, has), name=library)
    wheel = shop.wheel({"pkg/k.so": library_with(shop, hip_bundle(target)), f"pkg.libs/{library}": vendor})
    for promise in (["--arch", target], []):
        assert shop.checks(wheel, *promise) == ({"gpu/vendor-code-missing"} if is_found else set())


@pytest.mark.parametrize(
    ("rocr", "hip", "blamed"),
    [("gfx942 gfx950", "gfx942 gfx950", []), ("gfx942 gfx950", "gfx942", ["libamdhip64.so.6"]),
     ("gfx942", "gfx942", ["libhsa-runtime64.so.1"])],
)  # fmt: skip
def test_hip_too_must_know_the_target(shop, rocr, hip, blamed):
    files = {"pkg/k.so": library_with(shop, hip_bundle("gfx950"))}
    for name, known in [("libhsa-runtime64.so.1", rocr), ("libamdhip64.so.6", hip)]:
        files[f"pkg.libs/{name}"] = shop.library(name, f'const char* known = "{known}";')
    findings = shop.audit(shop.wheel(files), "--arch=gfx950")["findings"]
    assert [(it["check"], it["path"]) for it in findings] == [
        ("gpu/runtime-too-old", f"pkg.libs/{it}") for it in blamed
    ]


def test_hiprtc_brings_comgr(shop):
    hiprtc = shop.library("host/libhiprtc.so.7")
    assert shop.checks(shop.wheel({"pkg.libs/libhiprtc.so.7": hiprtc})) == {"library/runtime-incomplete"}
    wheel = needing(shop, hiprtc)
    assert "libamd_comgr" in refusal(shop, wheel)
    shop.library("host/libamd_comgr.so.3")
    assert under(repair(shop, wheel), "pkg.libs/") == {"libhiprtc.so.7", "libamd_comgr.so.3"}


def test_hiprtc_finds_the_bundled_hip_under_its_unversioned_name(shop):
    code = '#include <dlfcn.h>\nint one(void) { return ((int (*)(void))dlsym(dlopen("libamdhip64.so", 2), "hip"))(); }'
    hip = shop.library("host/libamdhip64.so.7", "int hip(void) { return 41; }")
    shop.library("host/libamd_comgr.so.3")
    wheel = needing(shop, shop.library("host/libhiprtc.so.7", code), hip)
    repaired = repair(shop, wheel)
    shutil.rmtree(shop.folder / "host")
    assert shop.checks(repaired) == set()
    assert repair(shop, repaired, out="again").read_bytes() == repaired.read_bytes()
    site = shop.install(repaired)
    assert shop.call(site / "pkg/two.so", "two") == 42
    assert shop.run("readelf", "--all", site / "pkg.libs/libamdhip64.so").stderr == ""


def test_compressed_data_in_a_folder_for_each_target(shop):
    wheel = needing(shop, shop.library("host/libhipblaslt.so.1"))
    for target in ("gfx942", "gfx950"):
        shop.write(f"host/hipblaslt/library/{target}/TensileLibrary_lazy_{target}.dat.zlib", target)
    repaired = repair(shop, wheel, "--arch=gfx950")
    assert [name for name in members(repaired) if "Tensile" in name] == [
        "pkg.libs/hipblaslt/library/gfx950/TensileLibrary_lazy_gfx950.dat.zlib"
    ]
    assert shop.checks(repaired, "--select=gpu/data-missing", "--arch=gfx950") == set()
