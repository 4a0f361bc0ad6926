import struct

import pytest
from workshop import MACHINE, ON_HOST, calls

USES_STREAMS = "#include <sstream>\nstd::string text(int n) { std::ostringstream out; out << n; return out.str(); }"


def wheel_of(shop, code="int one(void) { return 1; }", *flags, compiler="gcc", **options):
    return shop.wheel({"pkg/one.so": shop.library("one.so", code, *flags, compiler=compiler)}, **options)


def test_a_glibc_that_is_too_new_is_traced_to_its_symbol(shop):
    wheel = wheel_of(shop, "int gettid(void); int one(void) { return gettid(); }")
    assert "GLIBC_2.30 (gettid)" in shop.only_finding("manylinux/too-new", wheel)["message"]
    assert shop.audit(wheel)["wheels"][0]["platform"] == f"manylinux_2_31_{MACHINE}"


def test_a_version_needed_from_a_bundled_library_does_not_count(shop):
    versions = shop.write("versions", "GLIBCXX_3.4.33 { global: one; };")
    private = shop.library("libstdc++-0a1b2c3d.so.6", "int one(void) { return 1; }", f"-Wl,--version-script={versions}")
    two = shop.library("two.so", calls("one", "two"), private, "-Wl,-rpath,$ORIGIN")
    assert shop.checks(shop.wheel({"pkg/two.so": two, f"pkg/{private.name}": private})) == set()


def test_a_static_libstdcxx_must_be_hidden(shop):
    leaky = wheel_of(shop, USES_STREAMS, "-static-libstdc++", compiler="g++", tag=ON_HOST)
    assert "std::" in shop.only_finding("symbols/leaked-libstdcxx", leaky)["message"]
    for flags in (["-static-libstdc++", "-Wl,--exclude-libs,ALL"], []):
        assert shop.checks(wheel_of(shop, USES_STREAMS, *flags, compiler="g++", tag=ON_HOST)) == set()


def test_replacing_operator_new_is_no_leak(shop):
    code = "#include <cstdlib>\nvoid* operator new(std::size_t size) { return std::malloc(size); }"
    assert shop.checks(wheel_of(shop, code, compiler="g++")) == set()


@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
@pytest.mark.parametrize(
    ("path", "checks"),
    [
        ("$ORIGIN/lib:${ORIGIN}", set()),
        ("$ORIGIN:/home/ci/lib", {"rpath/absolute"}),
        ("$ORIGIN:", {"rpath/working-directory"}),
        ("$ORIGINAL", {"rpath/working-directory"}),
    ],
)
def test_search_paths(shop, tags, path, checks):
    assert shop.checks(wheel_of(shop, "", f"-Wl,{tags},-rpath,{path}")) == checks


def test_a_dependency_must_be_in_the_wheel_and_on_the_path(shop):
    one = shop.library("libone.so")
    two = shop.library("two.so", calls("one", "two"), one)
    assert "libone.so" in shop.only_finding("library/missing", shop.wheel({"pkg/two.so": two}))["message"]
    assert shop.checks(shop.wheel({"pkg/two.so": two}), "--external=libone*") == set()
    apart = shop.wheel({"pkg/two.so": two, "pkg/lib/libone.so": one})
    assert shop.only_finding("library/unreachable", apart)["hint"] == "add the RPATH entry $ORIGIN/lib"


@pytest.mark.parametrize(
    ("tags", "checks"), [("--disable-new-dtags", set()), ("--enable-new-dtags", {"library/unreachable"})]
)
def test_only_rpath_is_inherited_as_the_real_loader_shows(shop, tags, checks):
    one = shop.library("pkg/lib/libone.so")
    two = shop.library("pkg/lib/libtwo.so", calls("one", "two"), one)
    three = shop.library("pkg/three.so", calls("two", "three"), two, f"-Wl,{tags},-rpath,$ORIGIN/lib")
    assert shop.checks(shop.wheel({str(path.relative_to(shop.folder)): path for path in (one, two, three)})) == checks
    assert ("not found" in shop.run("ldd", three).stdout) == bool(checks)


@pytest.mark.parametrize(
    ("file", "abi", "sound"),
    [
        (f"m.cpython-312-{MACHINE}-linux-gnu.so", "cp312-cp312", True),
        ("m.abi3.so", "cp312-cp312", True),
        (f"m.cpython-311-{MACHINE}-linux-gnu.so", "cp312-cp312", False),
        (f"m.cpython-314-{MACHINE}-linux-gnu.so", "cp314-cp314t", False),
        (f"m.cpython-310-{MACHINE}-linux-gnu.so", "cp310-abi3", False),
        ("m.abi3.so", "cp314-cp314t", False),
        ("m.cpython-312-s390x-linux-gnu.so", "cp312-cp312", False),
    ],
)
def test_extension_suffixes(shop, file, abi, sound):
    wheel = shop.wheel({f"pkg/{file}": shop.library("m.so")}, tag=f"{abi}-manylinux_2_28_{MACHINE}")
    assert shop.checks(wheel) == (set() if sound else {"tag/wrong-python"})


@pytest.mark.parametrize("tag", ["py3-none-any", "py3-none-manylinux_2_28_s390x"])
def test_a_binary_for_another_machine(shop, tag):
    assert MACHINE in shop.only_finding("tag/wrong-machine", wheel_of(shop, tag=tag))["message"]


@pytest.mark.parametrize("damage", ["cut", "header table", "segment size"])
def test_a_malformed_binary(shop, damage):
    data = bytearray(shop.library("one.so").read_bytes())
    if damage == "cut":
        del data[1000:]
    else:
        struct.pack_into("<Q", data, {"header table": 32, "segment size": 64 + 32}[damage], 1 << 40)
    assert shop.checks(shop.wheel({"pkg/one.so": bytes(data)})) == {"elf/malformed"}
