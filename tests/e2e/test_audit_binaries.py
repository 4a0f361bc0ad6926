import re
import struct

import pytest
from workshop import MACHINE, ON_HOST, RAW, calls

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
        ("m.abi3t.so", "cp315-abi3.abi3t", True),
        ("m.abi3.so", "cp315-abi3.abi3t", False),
        ("m.abi3t.so", "cp314-cp314", False),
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


@pytest.mark.parametrize(
    ("code", "flag", "check"),
    [
        ("", "-Wl,-z,execstack", "elf/executable-stack"),
        ("", "-Wl,-rpath,/opt/cuda/lib/stubs", "rpath/stubs"),
        ("", "-Wl,-rpath,$ORIGIN/../../../../../lib", "rpath/leaves-environment"),
        ("void Py_Initialize(void) {}", "-g0", "symbols/leaked-libpython"),
        ("void PyType_GetName(void) {}", "-g0", None),
        ("void _Unwind_Resume(void) {}", "-g0", "symbols/leaked-libgcc"),
        ("int PyFPE_dummy(void); int one(void) { return PyFPE_dummy(); }", "-g0", "manylinux/links-libpython"),
    ],
)
def test_how_a_library_was_linked(shop, code, flag, check):
    assert shop.checks(wheel_of(shop, code, flag)) == {check} - {None}


@pytest.mark.skipif(MACHINE != "x86_64", reason="the mark is x86's")
def test_cpu_levels(shop):
    assert "x86-64-v2" in shop.only_finding("elf/cpu-level", wheel_of(shop, "", "-Wl,-z,x86-64-v2"))["message"]


@pytest.mark.parametrize(("page", "checks"), [(16384, {"elf/page-size"}), (65536, set())])
def test_page_sizes(shop, page, checks):
    library = shop.foreign_library("one.so", "aarch64-linux-gnu", "int one;", f"-Wl,-z,max-page-size={page}")
    assert shop.checks(shop.wheel({"pkg/one.so": library}, tag="py3-none-manylinux_2_28_aarch64")) == checks


@pytest.mark.parametrize(("size", "severities"), [(500_000, []), (600_000, ["note"]), (9_000_000, ["warning"])])
def test_debug_information_counts_by_its_total_size(shop, size, severities):
    shop.run("gcc", "-shared", shop.write("one.c", f'asm(".section .debug_info; .zero {size}");'), "-o", "one.so")
    data = (shop.folder / "one.so").read_bytes()
    files = {"pkg/one.so": data, "pkg/two.so": data + b"2", "pkg.libs/libone-0a1b2c3d.so": data + b"3"}
    findings = shop.audit(shop.wheel(files), "--select=elf/debug-information")["findings"]
    assert [(it["severity"], it["paths"]) for it in findings] == [
        (it, ["pkg/one.so", "pkg/two.so"]) for it in severities
    ]


def test_a_version_need_that_outlived_its_library(shop):
    library = shop.library("one.so", "#include <stdio.h>\nvoid one(void) { puts(0); }", "-lm")
    data = library.read_bytes()
    start = int(re.search(r"Dynamic section at offset (\w+)", shop.run("readelf", "-d", library).stdout)[1], 16)
    stale = data[: start + 16] + data[start : start + 16] + data[start + 32 :]
    assert shop.checks(shop.wheel({"pkg/one.so": stale})) == {"elf/stale-version-need"}


@pytest.mark.parametrize(("tag", "check"), [(RAW, "unrepaired"), (f"py3-none-musllinux_1_2_{MACHINE}", "wrong-libc")])
def test_other_linux_tags(shop, tag, check):
    assert shop.checks(wheel_of(shop, tag=tag)) == {f"manylinux/{check}"}


@pytest.mark.parametrize(
    ("symbol", "check"),
    [("PyList_New", None), ("PyType_GetName", "abi3/symbol-too-new"), ("_PyDict_Next", "abi3/unstable-symbol")],
)
def test_the_stable_abi(shop, symbol, check):
    assert shop.checks(wheel_of(shop, calls(symbol, "one"), tag=f"cp310-abi3-manylinux_2_28_{MACHINE}")) == {check} - {
        None
    }


def test_requires_python_raises_the_stable_abis_floor(shop):
    options = {"tag": f"cp38-abi3-manylinux_2_28_{MACHINE}", "fields": {"Requires-Python": ">=3.11"}}
    assert shop.checks(wheel_of(shop, calls("PyType_GetName", "one"), **options)) == set()


def test_a_template_instance_that_lto_made_strong_is_no_leak(shop):
    code = "#include <string>\ntemplate void std::string::_M_mutate(size_type, size_type, const char*, size_type);"
    wheel = wheel_of(shop, code, "-O2", "-flto", compiler="g++", tag=ON_HOST)
    assert " T _ZNSt" in shop.run("nm", "-D", "one.so").stdout
    assert shop.audit(wheel)["findings"] == []


def test_stateless_helpers_of_libstdcxx_are_only_noted(shop):
    wheel = wheel_of(shop, "namespace std { void __throw_bad_array_new_length() {} }", compiler="g++")
    assert [finding["check"] for finding in shop.audit(wheel)["findings"]] == ["symbols/libstdcxx-shims"]


@pytest.mark.parametrize("abi", [0, 1])
def test_string_abis_as_the_real_loader_judges_them(shop, abi):
    code = "#include <string>\nstd::string name(std::string);"
    one = shop.library("libone.so", code + 'std::string name(std::string s) { return s + "!"; }', compiler="g++")
    flags = [one, f"-D_GLIBCXX_USE_CXX11_ABI={abi}", "-Wl,-rpath,$ORIGIN"]
    two = shop.library("two.so", code + 'int two() { return name("a").size(); }', *flags, compiler="g++")
    checks = shop.checks(shop.wheel({"pkg/libone.so": one, "pkg/two.so": two}, tag=ON_HOST))
    assert checks == (set() if abi else {"symbols/mixed-string-abi", "symbols/string-abi-mismatch"})
    assert ("undefined symbol" in shop.run("ldd", "-r", two).text) == bool(checks)
    apart = shop.library(
        "two.so", code + 'std::string name(std::string s) { return s + "?"; }', flags[1], compiler="g++"
    )
    assert shop.checks(shop.wheel({"pkg/libone.so": one, "pkg/two.so": apart}, tag=ON_HOST)) == set()


def test_the_other_string_abi_of_a_library_that_a_dependency_loads(shop):
    code = "#include <string>\nint size(const std::string &s)"
    core = shop.library("libcore.so", code + "{ return 1; }", "-D_GLIBCXX_USE_CXX11_ABI=0", compiler="g++")
    user = shop.library("user.so", code + '; int used() { return size("a"); }', core, compiler="g++")
    assert "undefined symbol: _Z4size" in shop.run("ldd", "-r", user, LD_LIBRARY_PATH=str(shop.folder)).text
    frame = shop.wheel({"frame/libcore.so": core}, tag=ON_HOST, name="frame")
    wheel = shop.wheel({"pkg/user.so": user}, tag=ON_HOST, fields={"Requires-Dist": "frame==1.0"})
    found = {each["check"]: each["hint"] for each in shop.audit(wheel, "--with", frame)["findings"]}
    assert "-D_GLIBCXX_USE_CXX11_ABI=0" in found["symbols/string-abi-mismatch"]
    assert "symbols/undefined" not in found


def test_a_recipes_lists_of_exports(shop):
    wheel = wheel_of(shop, "namespace proto { void parse(int) {} }", compiler="g++")
    shop.write("recipe.toml", '[[audit.exports]]\npath = "*/one.so"\nrequired = ["proto::parse(int)", "_ZN5proto*"]')
    assert shop.checks(wheel, "-r", "recipe.toml") == set()
    shop.write("recipe.toml", '[[audit.exports]]\nrequired = ["cuda_*"]\nforbidden = ["proto::*"]')
    assert shop.checks(wheel, "-r", "recipe.toml") == {"symbols/export-missing", "symbols/export-forbidden"}
