"""Repair writes no wheel that cannot load."""

import shutil

import pytest
from loading import MODULE, defines, import_error, module
from repairing import members, needing, refusal, repair, requirements
from workshop import MACHINE, RAW, calls

LINUX = '; platform_system == "Linux"'


def test_an_undefined_symbol_is_refused_unless_it_is_allowed(shop):
    wheel = shop.wheel({MODULE: module(shop, calls("_ZN3ops4gemmEv", "use"))}, tag=RAW)
    assert "needs ops::gemm()" in refusal(shop, wheel)
    assert repair(shop, wheel, "--allow-undefined=ops::*").exists()


def test_a_new_symbol_without_a_version_limits_the_tag(shop):
    wheel = shop.wheel({"pkg/one.so": shop.library("one.so", calls("__isoc23_strtol", "one"), "-nostdlib")}, tag=RAW)
    assert "__isoc23_strtol" in refusal(shop, wheel, f"--plat=manylinux_2_28_{MACHINE}")
    assert "manylinux_2_38" in repair(shop, wheel).name


@pytest.mark.parametrize(
    ("suffix", "platform"), [(f"cpython-312-{MACHINE}-linux-musl.so", "linux"), ("so", "musllinux_1_2")]
)
def test_a_wheel_for_musl_that_needs_no_libc(shop, suffix, platform):
    files = {f"pkg/one.{suffix}": shop.library("one.so", defines("one"), "-nostdlib")}
    assert repair(shop, shop.wheel(files, tag=f"cp312-cp312-{platform}_{MACHINE}")).name.endswith(
        f"-musllinux_1_2_{MACHINE}.whl"
    )


def test_hiding_libstdcxx_keeps_what_a_sibling_imports(shop):
    helper, other = "__cxa_call_terminate", "_ZSt28__throw_bad_array_new_lengthv"
    one = shop.library("libone.so", defines(helper, other))
    two = shop.library("two.so", calls(helper, "two"), one, "-lstdc++", "-Wl,-rpath,$ORIGIN")
    site = shop.install(
        repair(shop, shop.wheel({"pkg/libone.so": one, "pkg/two.so": two}, tag=RAW), "--hide-libstdcxx")
    )
    assert shop.call(site / "pkg/two.so", "two") == 2
    hidden = [
        line.split()[-1]
        for line in shop.run("readelf", "--dyn-syms", "-W", site / "pkg/libone.so").stdout.splitlines()
        if "HIDDEN" in line
    ]
    assert hidden == [other]


@pytest.mark.parametrize(
    "path", ["-g0", "-Wl,--enable-new-dtags,-rpath,$ORIGIN", "-Wl,--enable-new-dtags,-rpath,/opt/cuda/lib"]
)
def test_nvidias_libraries_are_bundled_byte_for_byte(shop, path):
    helper = shop.library("host/libhelper.so.1")
    blas = shop.library("host/libcublas.so.13", calls("one", "blas"), helper, path)
    original = blas.read_bytes()
    wheel = shop.wheel({"pkg/three.so": shop.library("three.so", calls("blas", "three"), blas)}, tag=RAW)
    done = shop.wheelsmith("repair", wheel, "-w", "out", "--strip", LD_LIBRARY_PATH="host")
    repaired = shop.folder / done.stdout.strip()
    shutil.rmtree(shop.folder / "host")
    assert members(repaired)["pkg.libs/libcublas.so.13"] == original
    assert shop.call(shop.install(repaired) / "pkg/three.so", "three") == 3
    assert "edited pkg/three.so: " in done.stderr
    assert "edited pkg.libs/libcublas" not in done.stderr
    assert shop.checks(repaired) == set()


def test_nvidias_libraries_are_edited_on_request(shop):
    repaired = repair(shop, needing(shop, shop.library("host/libcudart.so.13")), "--edit-vendor-libraries")
    assert [name for name in members(repaired) if name.startswith("pkg.libs/libcudart-")] != []


def test_a_required_framework_is_bundled_only_on_request(shop):
    library = shop.library("host/libc10.so")
    wheel = shop.wheel({MODULE: module(shop, calls("one", "two"), library)}, tag=RAW, fields={"Requires-Dist": "torch"})
    repaired = repair(shop, wheel)
    assert [name for name in members(repaired) if "libc10" in name] == []
    assert import_error(shop, repaired, shop.wheel({"torch/lib/libc10.so": library}, name="torch")) == ""
    assert any("libc10" in name for name in members(repair(shop, wheel, "--runtime=torch=bundled", out="bundled")))


@pytest.mark.parametrize(
    ("file", "symbol", "options", "expected"),
    [
        ("libcudart.so.12", "one", ["--toolkit=12.8"], "nvidia-cuda-runtime-cu12>=12.8,<13"),
        ("libcufft.so.11", "one", ["--toolkit=12.8"], "nvidia-cufft-cu12>=11.3.3,<12"),
        ("libcufile.so.0", "one", ["--toolkit=13.1"], "nvidia-cufile>=1.16,<2"),
        ("libcudart.so.13.1.80", "one", [], "nvidia-cuda-runtime>=13.1,<14"),
        ("libnvJitLink.so.13", "__nvJitLinkCreate_13_2", ["--toolkit=13.0"], "nvidia-nvjitlink>=13.2,<14"),
    ],
)
def test_a_new_requirement_covers_the_toolkit_and_the_symbols(shop, file, symbol, options, expected):
    soname = ".".join(file.split(".")[:3])
    library = shop.library(f"host/{file}", defines(symbol), f"-Wl,-soname,{soname}")
    if soname != file:
        library.with_name(soname).symlink_to(file)
    wheel = shop.wheel({"pkg/two.so": shop.library("two.so", calls(symbol, "two"), library)}, tag=RAW)
    assert requirements(repair(shop, wheel, "--runtime=cuda=dependency", *options)) == [expected + LINUX]


def test_a_library_whose_static_tls_does_not_fit_is_refused(shop):
    code = '__thread char b[9000] __attribute__((tls_model("initial-exec"))); char* get(void) { return b; }'
    wheel = shop.wheel({MODULE: module(shop, "", shop.library("host/libone.so", code))}, tag=RAW)
    assert "static TLS" in refusal(shop, wheel)


def test_an_imported_module_needs_its_init_function(shop):
    files = {"pkg/__init__.py": "from . import native", MODULE: module(shop, name="other")}
    assert "does not export PyInit_native" in refusal(shop, shop.wheel(files, tag=RAW))


def test_what_the_package_does_without_is_no_reason_to_refuse(shop):
    files = {MODULE: module(shop), "pkg/extra.so": module(shop, calls("gone", "use"), name="extra")}
    attempt = "from . import native\ntry:\n    from . import extra\nexcept ImportError:\n    "
    assert "gone" in refusal(shop, shop.wheel(files | {"pkg/__init__.py": attempt + "raise"}, tag=RAW))
    repaired = repair(shop, shop.wheel(files | {"pkg/__init__.py": attempt + "pass"}, tag=RAW))
    assert import_error(shop, repaired) == ""
