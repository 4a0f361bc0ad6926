import pytest
from fat_binaries import cuda_container, hip_bundle, library_with
from workshop import calls

CU13 = "-Wl,-rpath,$ORIGIN/../nvidia/cu13/lib"


@pytest.mark.parametrize(
    ("requirement", "flag", "check"),
    [
        ("nvidia-cublas==13.*", CU13, None),
        ("cuda-toolkit[cudart,cublas]; sys_platform == 'linux'", CU13, None),
        ("nvidia-cublas", "-g0", "library/unreachable"),
        ("nvidia-cublas; extra == 'cuda'", CU13, "library/not-required"),
        ("nvidia-cublas; sys_platform == 'win32'", CU13, "library/missing"),
        ("nvidia-cublas-cu12", CU13, "library/missing"),
        ("cuda-toolkit[cudart]", CU13, "library/missing"),
        ("cuda-toolkit[cublas]==13.0.2", CU13, None),
        ("cuda-toolkit[cublas]==12.8.1", CU13, "library/missing"),
    ],
)
def test_a_vendors_wheel(shop, requirement, flag, check):
    module = shop.library("two.so", calls("one", "two"), shop.library("libcublas.so.13"), flag)
    wheel = shop.wheel({"pkg/two.so": module}, fields={"Requires-Dist": requirement, "Provides-Extra": "cuda"})
    assert shop.checks(wheel) == {check} - {None}


def test_a_dependency_at_hand(shop):
    def one(version):
        return shop.library(
            "libone.so",
            "int one(void) { return 1; }",
            f"-Wl,--version-script={shop.write('map', version + ' { global: one; };')}",
        )

    files = {"pkg/two.so": shop.library("two.so", calls("one", "two"), one("V2"), "-Wl,-rpath,$ORIGIN/../base/lib")}
    base = shop.wheel({"base/lib/libone.so": one("V2")}, name="base")
    assert shop.checks(shop.wheel(files), "--with", base) == {"library/not-required"}
    wheel = shop.wheel(files, fields={"Requires-Dist": "base"})
    assert (shop.checks(wheel), shop.checks(wheel, "--with", base)) == ({"library/not-inspected"}, set())
    for requirement in ("base>=2", "base; python_version < '3.11'"):
        assert shop.checks(shop.wheel(files, fields={"Requires-Dist": requirement}), "--with", base) == {
            "library/not-required"
        }
    wheel = shop.wheel(files, fields={"Requires-Dist": "base"})
    older = shop.wheel({"base/lib/libone.so": one("V1")}, name="base")
    assert shop.checks(wheel, "--with", older) == {"library/version-missing"}


@pytest.mark.parametrize(
    ("names", "check"),
    [
        (["libnvidia-ml.so.1"], "library/bundled-driver"),
        (["libcuda-0a1b2c3d.so.1"], "library/bundled-driver"),
        (["libnvrtc.so.13"], "library/runtime-incomplete"),
        (["libnvrtc.so.13", "libnvrtc-builtins-0a1b2c3d.so.13.0"], "library/runtime-incomplete"),
        (["libnvrtc.so.13", "libnvrtc-builtins.so.13.0"], None),
        (["librocblas.so.4"], "library/runtime-incomplete"),
        (["libone-0a1b2c3d.so.1", "libone-4e5f6a7b.so.1"], "library/duplicate"),
        (["libgomp-0a1b2c3d.so.1", "libiomp5.so"], "library/two-openmp-runtimes"),
    ],
)
def test_what_is_bundled(shop, names, check):
    assert shop.checks(shop.wheel({f"pkg.libs/{name}": shop.library(name) for name in names})) == {check} - {None}


def test_data_is_matched_by_the_whole_target(shop):
    files = {
        "pkg/kernels.so": library_with(shop, hip_bundle("gfx90a", "gfx1100")),
        "pkg/librocblas.so": shop.library("librocblas.so"),
    }
    wheel = shop.wheel(files | {"pkg/rocblas/library/TensileLibrary_lazy_gfx1100.dat": "kernels"})
    assert shop.checks(wheel, "--arch=gfx1100") == set()
    assert "the data is for gfx1100" in shop.only_finding("gpu/data-missing", wheel, "--arch=gfx90a")["message"]


def test_a_runtime_from_before_the_target(shop):
    runtime = shop.library("libhsa-runtime64.so.1", 'const char* known[] = {"gfx90a", "gfx942"};')
    wheel = shop.wheel(
        {"pkg/kernels.so": library_with(shop, hip_bundle("gfx942", "gfx950")), f"pkg/{runtime.name}": runtime}
    )
    assert (shop.checks(wheel, "--arch=gfx942"), shop.checks(wheel, "--arch=gfx950")) == (
        set(),
        {"gpu/runtime-too-old"},
    )
    files = {
        "pkg/kernels.so": library_with(shop, cuda_container("sm_110")),
        "pkg/libcudart.so.12": shop.library("libcudart.so.12"),
    }
    assert shop.checks(shop.wheel(files), "--arch=sm_110") == {"gpu/runtime-too-old"}


def test_code_in_a_kernel_pack_is_not_called_missing(shop):
    wheel = shop.wheel({"pkg/kernels.so": library_with(shop, b"reference", section=".rocm_kpack_ref")})
    assert [finding["check"] for finding in shop.audit(wheel, "--arch=gfx950")["findings"]] == ["gpu/code-elsewhere"]
