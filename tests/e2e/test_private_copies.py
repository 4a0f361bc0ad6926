"""A library that is bundled under a private name works beside the original, by the system loader's judgement."""

import sys

import pytest
from repairing import members, repair
from workshop import ON_HOST, RAW

CHECK = "symbols/merged-with-original"
COUNTER = "inline int& counter() { static STORAGE int value = 0; return value; }\n"
LOCALE = """#include <locale>
#include <sstream>
extern "C" int formats() {
  std::ostringstream text;
  text << 42;
  return text.str() == "42" && std::has_facet<std::numpunct<char>>(std::locale());
}
"""


def counting(shop, name, function, *flags, storage=""):
    """A library with the counter of a header-only singleton, and a function that raises and returns it."""
    code = COUNTER.replace("STORAGE", storage) + f'extern "C" int {function}() {{ return ++counter(); }}'
    return shop.library(name, code, *flags, compiler="g++")


def results(shop, *calls):
    """Opens each library in one process, as Python opens modules, and calls its function."""
    script = (
        "import ctypes, sys\nfor path, name in zip(sys.argv[1::2], sys.argv[2::2]): print(ctypes.CDLL(path)[name]())"
    )
    return list(
        map(int, shop.run(sys.executable, "-c", script, *(word for call in calls for word in call)).stdout.split())
    )


@pytest.mark.parametrize("storage", ["", "thread_local"])
@pytest.mark.parametrize("order", [1, -1])
def test_the_wheel_shares_one_state_and_the_original_has_its_own(shop, order, storage):
    original = counting(shop, "host/libcount.so.1", "in_library", storage=storage)
    modules = {f"pkg/{name}.so": counting(shop, f"{name}.so", name, original, storage=storage) for name in "ab"}
    repaired = repair(shop, shop.wheel(modules, tag=RAW))
    site = shop.install(repaired)
    theirs = [(original, "in_library")]
    ours = [(site / "pkg/a.so", "a"), (site / "pkg/b.so", "b"), (site / "pkg/b.so", "in_library")]
    first, second = [theirs, ours][::order]
    assert results(shop, *first, *second) == ([1, 1, 2, 3] if order == 1 else [1, 2, 3, 1])
    assert shop.checks(repaired, "--select=symbols") == set()
    assert shop.run("readelf", "--all", "--wide", site / "pkg/a.so").stderr == ""


def test_a_versioned_definition_that_another_file_imports_is_still_found(shop):
    base = counting(shop, "host/libbase.so", "in_base")
    versions = shop.write("versions", "MIDDLE_1 { global: *; };")
    middle = counting(shop, "host/libmiddle.so", "in_middle", base, f"-Wl,--version-script={versions}")
    code = 'extern int value __asm__("_ZZ7countervE5value"); int top(void) { return ++value; }'
    site = shop.install(
        repair(shop, shop.wheel({"pkg/top.so": shop.library("top.so", code, "-xnone", middle)}, tag=RAW))
    )
    top = site / "pkg/top.so"
    assert results(shop, (base, "in_base"), (top, "top"), (top, "in_middle"), (top, "in_base")) == [1, 1, 2, 3]


def test_libraries_that_are_loaded_apart_go_on_sharing(shop):
    one, two = (counting(shop, f"host/lib{name}.so", name) for name in ("one", "two"))
    modules = {"pkg/a.so": shop.library("a.so", "int a;", one), "pkg/b.so": shop.library("b.so", "int b;", two)}
    repaired = repair(shop, shop.wheel(modules, tag=RAW))
    site = shop.install(repaired)
    assert results(shop, (site / "pkg/a.so", "one"), (site / "pkg/b.so", "two")) == [1, 2]
    assert shop.checks(repaired, "--select=symbols") == {CHECK}


def test_the_audit_warns_of_another_tools_copy_and_repair_mends_it(shop):
    copy = counting(shop, "libcount-0123abcd.so", "in_library")
    module = counting(shop, "a.so", "a", copy, "-Wl,-rpath,$ORIGIN/../pkg.libs")
    wheel = shop.wheel({"pkg/a.so": module, f"pkg.libs/{copy.name}": copy}, tag=ON_HOST)
    finding = shop.only_finding(CHECK, wheel, "--select=symbols")
    assert (finding["severity"], "libcount.so" in finding["message"]) == ("warning", True)
    assert shop.checks(repair(shop, wheel), "--select=symbols") == set()


def test_repair_says_that_it_edited_unique_symbols(shop):
    copy = counting(shop, "libcount-0123abcd.so", "in_library")
    wheel = shop.wheel({f"pkg.libs/{copy.name}": copy}, tag=ON_HOST)
    said = shop.wheelsmith("repair", wheel, "-w", "out").stderr
    assert f"edited pkg.libs/{copy.name}: its unique symbols" in said


def test_constants_and_the_standard_librarys_templates_are_no_finding(shop):
    code = """#include <regex>
inline const int table[] = {1, 2, 3};
extern "C" int pick(int i, const char* text) { return table[i] + std::regex_match(text, std::regex(text)); }"""
    copy = shop.library("libpick-0123abcd.so", code, compiler="g++")
    assert shop.run("nm", "--dynamic", copy).stdout.count(" u ") > 2
    assert shop.checks(shop.wheel({f"pkg.libs/{copy.name}": copy}, tag=ON_HOST), "--select=symbols") == set()


def test_a_private_libstdcxx_has_no_unique_symbol_left_and_one_that_has_is_an_error(shop):
    module = shop.library("a.so", LOCALE, compiler="g++")
    repaired = repair(shop, shop.wheel({"pkg/a.so": module}, tag=RAW), "--bundle-host=libstdc++.so.6")
    (copy,) = shop.install(repaired).glob("pkg.libs/libstdc++-*")
    assert " u " not in shop.run("nm", "--dynamic", copy).stdout
    assert results(shop, (module, "formats"), (shop.folder / "site/pkg/a.so", "formats")) == [1, 1]

    original = shop.folder / shop.run("g++", "-print-file-name=libstdc++.so.6").stdout.strip()
    spoiled = shop.wheel({"pkg/a.so": members(repaired)["pkg/a.so"], f"pkg.libs/{copy.name}": original}, tag=ON_HOST)
    assert shop.only_finding(CHECK, spoiled, f"--select={CHECK}")["severity"] == "error"


def test_a_wheel_that_breaks_after_the_systems_libstdcxx_fails_its_import(bench, shop):
    code = """#include <dlfcn.h>
#include <stdlib.h>
__attribute__((constructor)) void start(void) { if (dlopen("libstdc++.so.6", RTLD_NOW | RTLD_NOLOAD)) abort(); }"""
    opener = "import ctypes; ctypes.CDLL(__path__[0] + '/a.so')"
    bench.wheel = shop.wheel({"pkg/a.so": shop.library("a.so", code), "pkg/__init__.py": opener}, tag=RAW)
    check = bench.test(expect=1)["checks"][-1]
    assert (check["id"], check["outcome"]) == ("import", "failed")
    assert check["message"].startswith("in a process that has used the system's libstdc++")
