"""Vendors' runtimes: bundled with their data, as dependencies, or left to the host."""

import json
import shutil

import pytest
from repairing import installed, members, needing, refusal, repair, requirements, under
from workshop import INFO, MACHINE, RAW, calls, sha256

LINUX = '; platform_system == "Linux"'
ROCBLAS_DATA = [
    "TensileLibrary_lazy_gfx90a.dat", "Kernels.so-000-gfx90a-xnack+.hsaco", "TensileLibrary_lazy_gfx942.dat",
    "TensileLibrary_lazy_gfx1100.dat", "TensileLibrary_lazy_gfx1101.dat", "gfx90a/more.co", "gfx942/more.co",
    "TensileLibrary_Type_DD_fallback.dat",
]  # fmt: skip


@pytest.mark.parametrize("folder", ["rocblas/library", "rocblas/2.47.0/library"])
def test_data_is_bundled_for_the_wanted_targets_only(shop, folder):
    wheel = needing(shop, shop.library("host/librocblas.so.4"))
    for name in ROCBLAS_DATA:
        shop.write(f"host/{folder}/{name}", name)
    repaired = repair(shop, wheel, "--arch=gfx90a,gfx1100")
    assert under(repaired, f"pkg.libs/{folder}/") == {
        "TensileLibrary_lazy_gfx90a.dat", "Kernels.so-000-gfx90a-xnack+.hsaco", "gfx90a/more.co",
        "TensileLibrary_lazy_gfx1100.dat", "TensileLibrary_Type_DD_fallback.dat",
    }  # fmt: skip
    assert "gpu/data-missing" not in shop.checks(repaired, "--arch=gfx90a")
    assert under(repair(shop, wheel), f"pkg.libs/{folder}/") == set(ROCBLAS_DATA)
    shop.write(f"{wheel}.manifest.json", json.dumps({"schema": 1, "cell": {"targets": ["gfx942"]}}))
    assert len(under(repair(shop, wheel), f"pkg.libs/{folder}/")) == 3


def test_a_target_without_data_is_refused(shop):
    wheel = needing(shop, shop.library("host/librocblas.so.4"))
    shop.write("host/rocblas/library/TensileLibrary_lazy_gfx942.dat", "kernels")
    assert "no TensileLibrary_lazy_gfx950.dat" in refusal(shop, wheel, "--arch=gfx950-dcgpu")


@pytest.mark.parametrize(("options", "prefix"), [([], "pkg.libs"), (["-L", "/lib"], "pkg")])
def test_shared_data_is_where_the_library_looks_for_it(shop, options, prefix):
    wheel = needing(shop, shop.library("host/libMIOpen.so.1"), shop.library("host/libdrm_amdgpu.so.1"))
    for name in ["gfx90a68.db", "gfx90878.db", "gfx942130.HIP.fdb.txt", "gfx1030_36.db", "common.model"]:
        shop.write(f"share/miopen/db/{name}", name)
    shop.write("share/libdrm/amdgpu.ids", "ids")
    repaired = repair(shop, wheel, "--arch=gfx90a+gfx942", *options)
    assert f"{prefix}/lib/libMIOpen.so.1" in members(repaired)
    assert under(repaired, f"{prefix}/share/") == {
        "miopen/db/gfx90a68.db", "miopen/db/gfx942130.HIP.fdb.txt", "miopen/db/common.model", "libdrm/amdgpu.ids",
    }  # fmt: skip


def test_a_recipes_plug_ins_data_and_folder(shop):
    shop.library("host/libbackend_b.so", calls("one", "b"), shop.library("host/libone.so"))
    shop.write("kernels/k_gfx950.co", "ours")
    shop.write("kernels/k_gfx942.co", "another GPU's")
    recipe = """
        project = { name = "pkg", version = "1.0" }
        source.path = "."
        [repair]
        platform = "manylinux_2_39"
        folder = "pkg/lib"
        plug_ins = ["libbackend_*.so"]
        data = [{ from = "kernels", into = "pkg/kernels", by_target = true }]
    """
    code = '#include <dlfcn.h>\nint use(void) { return ((int (*)(void))dlsym(dlopen("libbackend_b.so", 2), "b"))(); }'
    files = {"pkg/open.so": shop.library("open.so", code)}
    site = installed(shop, files, "-r", shop.write("wheelsmith.toml", recipe), "--arch=gfx950")
    assert shop.call(site / "pkg/open.so", "use") == 2
    assert [path.name for path in site.glob("pkg/kernels/*")] == ["k_gfx950.co"]


def test_what_a_vendors_plug_in_needs_is_left_to_its_users(shop):
    shop.library("host/nvshmem_bootstrap_mpi.so.3", calls("one", "start"), shop.library("host/libmpi.so.40"))
    repaired = repair(shop, needing(shop, shop.library("host/libnvshmem_host.so.3")))
    assert under(repaired, "pkg.libs/") == {"libnvshmem_host.so.3", "nvshmem_bootstrap_mpi.so.3"}


@pytest.mark.parametrize(
    ("libraries", "options", "expected"),
    [
        (
            ["libcublas.so.12", "libcudnn.so.9"], ["--runtime=cuda=dependency"],
            {"nvidia-cublas-cu12>=12,<13": "nvidia/cublas/lib", "nvidia-cudnn-cu12>=9,<10": "nvidia/cudnn/lib"},
        ),
        (
            ["libcudart.so.13", "libcufft.so.12"], ["--runtime=cuda=dependency"],
            {"nvidia-cuda-runtime>=13,<14": "nvidia/cu13/lib", "nvidia-cufft>=12,<13": "nvidia/cu13/lib"},
        ),
        (
            ["libnccl.so.2"], ["--runtime=nccl=dependency", "--toolkit=13.0"],
            {"nvidia-nccl-cu13>=2,<3": "nvidia/nccl/lib"},
        ),
        (
            ["librocblas.so.5", "libhipblas.so.3"], ["--runtime=rocm=dependency", "--arch=gfx942", "--toolkit=7.0"],
            {"rocm[libraries]==7.0.*": "_rocm_sdk_libraries_gfx94X_dcgpu/lib"},
        ),
    ],
)  # fmt: skip
def test_a_dependency_gets_a_requirement_and_a_search_path(shop, libraries, options, expected):
    built = [shop.library(f"elsewhere/{name}") for name in libraries]
    repaired = repair(shop, needing(shop, *built), *options)
    assert requirements(repaired) == [requirement + LINUX for requirement in expected]
    assert shop.checks(repaired) == set()
    assert repair(shop, repaired, *options, out="again").read_bytes() == repaired.read_bytes()
    site = shop.install(repaired)
    for library, folder in zip(built, [*expected.values()] * 2, strict=False):
        shop.write(f"site/{folder}/{library.name}", library)
    shutil.rmtree(shop.folder / "elsewhere")
    assert shop.call(site / "pkg/two.so", "two") == 2


def test_every_machine_gets_the_same_requirements(shop):
    library = shop.foreign_library("arm/libcublas.so.13", "aarch64-linux-gnu")
    module = shop.foreign_library("arm/two.so", "aarch64-linux-gnu", calls("one", "two"), library)
    wheels = [shop.wheel({"pkg/two.so": module}, tag="cp312-cp312-linux_aarch64")]
    wheels.append(needing(shop, shop.library("host/libcublas.so.13")))
    shop.wheelsmith("repair", *wheels, "--runtime=cuda=dependency", "--require=nvidia-cublas==13.1.0.3" + LINUX)
    assert [requirements(wheel) for wheel in shop.folder.glob("wheelhouse/*")] == [
        ["nvidia-cublas==13.1.0.3" + LINUX]
    ] * 2


def test_an_open_choice_of_toolkit_is_not_guessed(shop):
    wheel = needing(shop, shop.library("host/libnccl.so.2"))
    assert "--toolkit" in refusal(shop, wheel, "--runtime=cuda=dependency", expect=2)
    assert "did you mean 'cudnn'" in refusal(shop, wheel, "--runtime=cudnnn=host", expect=2)
    assert "did you mean 'dependency'" in refusal(shop, wheel, "--runtime=cuda=dependancy", expect=2)


def test_each_runtime_has_its_own_mode(shop):
    blas = shop.library("host/libcublas.so.13")
    solver = shop.library("host/libcusolver.so.12", calls("one", "solve"), blas)
    fields = {"Requires-Dist": ["nvidia-cusolver", "nvidia-nccl-cu13", "numpy"]}
    wheel = needing(shop, solver, blas, shop.library("host/libnccl.so.2"), fields=fields)
    repaired = repair(shop, wheel, "--runtime=cusolver=bundled,cuda=dependency", "--runtime=nccl=host")
    assert requirements(repaired) == ["numpy", "nvidia-cublas>=13,<14" + LINUX]
    (bundled,) = shop.install(repaired).glob("pkg.libs/*")
    assert bundled.read_bytes() == solver.read_bytes()
    assert shop.dynamic("site/pkg/two.so", "RPATH") == ["$ORIGIN/../pkg.libs:$ORIGIN/../nvidia/cu13/lib"]
    assert "libnccl.so.2" in shop.dynamic("site/pkg/two.so", "NEEDED")


def test_a_runtime_that_is_required_already_need_not_be_at_hand(shop):
    fields = {"Requires-Dist": "nvidia-cublas-cu12==12.8.4.1"}
    repaired = repair(shop, needing(shop, shop.library("elsewhere/libcublas.so.12"), fields=fields))
    assert requirements(repaired) == ["nvidia-cublas-cu12==12.8.4.1"]
    assert shop.dynamic(shop.install(repaired) / "pkg/two.so", "RPATH") == ["$ORIGIN/../nvidia/cublas/lib"]


def test_a_companions_libraries_are_reached_and_never_bundled(shop):
    one = shop.library("host/libone.so")
    base = shop.wheel({"base/lib/libone.so": one}, name="base", version="2.1+cpu")
    repaired = repair(shop, needing(shop, one), "--with", base)
    assert requirements(repaired) == ["base==2.1" + LINUX]
    assert shop.checks(repaired, "--with", base) == set()
    shutil.rmtree(shop.folder / "host")
    assert shop.call(shop.install(repaired, base) / "pkg/two.so", "two") == 2
    shutil.rmtree(shop.folder / "out")
    wheel = needing(shop, shop.folder / "site/base/lib/libone.so", fields={"Requires-Dist": "base<2"})
    assert "it requires base<2" in refusal(shop, wheel, "--with", base)


def test_licences_and_the_sbom_come_from_whatever_installed_a_library(shop):
    by_pip = shop.library("venv/vendor/lib/libone.so")
    shop.write("venv/vendor-1.2.dist-info/RECORD", "vendor/lib/libone.so,,\n")
    shop.write("venv/vendor-1.2.dist-info/METADATA", "Name: Vendor\nVersion: 1.2\nLicense-Expression: MIT\n")
    shop.write("venv/vendor-1.2.dist-info/licenses/LICENSE", "by pip")
    by_conda = shop.library("env/lib/libconda.so")
    record = {"name": "c", "version": "3", "files": ["lib/libconda.so"], "extracted_package_dir": f"{shop.folder}/c"}
    shop.write("env/conda-meta/c-3-0.json", json.dumps(record))
    shop.write("c/info/licenses/COPYING", "by conda")
    by_hand = shop.library("cuda/lib64/libcudart.so.13")
    shop.write("cuda/EULA.txt", "by profile")
    libraries = [by_pip, by_conda, by_hand, shop.library("host/libunknown.so"), "-lgomp"]
    folders = "venv/vendor/lib:env/lib:cuda/lib64:host"
    done = shop.wheelsmith("repair", needing(shop, *libraries), LD_LIBRARY_PATH=folders)
    assert "no licence file for libunknown.so;" in done.stderr
    files = members(shop.folder / done.stdout.strip())
    texts = {name.split("/bundled/")[1]: data for name, data in files.items() if "/licenses/" in name}
    assert b"GNU" in texts.pop("libgomp1/copyright")
    assert texts == {"vendor/LICENSE": b"by pip", "c/COPYING": b"by conda", "cudart/EULA.txt": b"by profile"}

    sbom = files[f"{INFO}/sboms/wheelsmith.cdx.json"]
    components = {each["name"]: each for each in json.loads(sbom)["components"]}
    assert components["libone.so"]["purl"] == "pkg:pypi/vendor@1.2"
    assert components["libgomp.so.1"]["purl"].startswith("pkg:deb/debian/libgomp1@")
    assert {"name": "wheelsmith:original-sha256", "value": sha256(by_pip)} in components["libone.so"]["properties"]
    hashes = {each["bom-ref"]: each["hashes"][0]["content"] for each in components.values()}
    assert hashes == {name: sha256(data) for name, data in files.items() if name.startswith("pkg.libs/")}
    assert str(shop.folder).encode() not in sbom


def test_a_second_repair_adds_to_the_sbom(shop):
    wheel = needing(shop, shop.library("host/libone.so"), shop.library("host/liblater.so"))
    repaired = repair(shop, repair(shop, wheel, "--exclude=liblater.so"), out="again")
    sbom = json.loads(members(repaired)[f"{INFO}/sboms/wheelsmith.cdx.json"])
    assert [each["name"] for each in sbom["components"]] == ["liblater.so", "libone.so"]


def test_a_library_of_the_host_can_be_bundled_under_a_private_name(shop):
    code = '#include <string>\nextern "C" int one() { return std::to_string(7).size(); }'
    files = {"pkg/one.so": shop.library("one.so", code, compiler="g++")}
    repaired = repair(shop, shop.wheel(files, tag=RAW), "--bundle-host=libstdc++.so.6")
    (private,) = under(repaired, "pkg.libs/")
    assert private.startswith("libstdc++-")
    assert repaired.name.endswith(f"{MACHINE}.whl")
    assert shop.call(shop.install(repaired) / "pkg/one.so", "one") == 1


def test_only_a_requirement_that_installs_the_runtime_counts(shop):
    def wheel(*requirements):
        return needing(shop, shop.library("host/libcudart.so.13"), fields={"Requires-Dist": requirements})

    assert "is of toolkit 13" in refusal(shop, wheel("cuda-toolkit[cudart]==12.8.1"), "--runtime=cuda=dependency")
    assert (
        len(
            requirements(
                repair(shop, wheel('nvidia-cuda-runtime; python_version < "3.10"'), "--runtime=cuda=dependency")
            )
        )
        == 2
    )
    kept = ["cuda-toolkit[cudart,nvcc]==13.0.2", 'nvidia-nccl-cu13; extra == "dist"']
    assert requirements(repair(shop, wheel(*kept, "cuda-toolkit[cudart]"), "--runtime=cuda=bundled")) == kept
