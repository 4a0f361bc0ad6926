"""The link model, beside the real loader."""

import pytest
from loading import MODULE, SUFFIX, defines, import_error, module, verdicts
from workshop import MACHINE, calls

BESIDE = "-Wl,-rpath,$ORIGIN"


def old_libc(shop, name="libc.so.6", *symbols):
    """To link against, so that what it lacks stays without a version, as on an old system."""
    versions = shop.write("versions", "GLIBC_2.17 { global: *; };")
    return shop.library(f"old/{name}", defines("getpid", *symbols), "-nostdlib", f"-Wl,--version-script={versions}")


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (calls("_ZN3ops4gemmEv", "use"), "ops::gemm()"),
        (calls("_PyNothing_Here", "use"), "_PyNothing_Here"),
        (calls("PyLong_AsInt32", "use"), "PyLong_AsInt32"),
        (calls("__exp_finite", "use"), "__exp_finite"),
        (calls("_ZSt9terminatev", "use"), "without linking libstdc++"),
        ("int hook(void) __attribute__((weak)); int use(void) { return hook(); }", None),
        ('__asm__(".globl never_used");', None),
    ],
)
def test_a_symbol_that_nothing_defines(shop, code, said):
    wheel = shop.wheel({MODULE: module(shop, code)})
    assert ("undefined symbol" in import_error(shop, wheel)) == bool(said)
    assert verdicts(shop, wheel) == ({"symbols/undefined": "error"} if said else {})
    assert not said or said in shop.only_finding("symbols/undefined", wheel)["message"]


@pytest.mark.parametrize("mode", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_a_library_that_is_loaded_apart(shop, mode):
    opens = f"import ctypes\nctypes.CDLL(__path__[0] + '/libone.so', ctypes.{mode})"
    files = {
        "pkg/__init__.py": opens,
        "pkg/libone.so": shop.library("libone.so"),
        MODULE: module(shop, calls("one", "two")),
    }
    wheel = shop.wheel(files)
    assert bool(import_error(shop, wheel)) == (mode == "RTLD_LOCAL")
    assert verdicts(shop, wheel) == ({"symbols/out-of-scope": "error"} if mode == "RTLD_LOCAL" else {})


def test_a_library_takes_symbols_from_the_modules_other_libraries(shop):
    one, two = shop.library("libone.so"), shop.library("libtwo.so", calls("one", "two"))
    wheel = shop.wheel({"pkg/libone.so": one, "pkg/libtwo.so": two, MODULE: module(shop, "", two, one, BESIDE)})
    assert (import_error(shop, wheel), verdicts(shop, wheel)) == ("", {})


def test_a_symbol_under_another_version(shop):
    def one(script):
        return shop.library("libone.so", defines("one", "other"), f"-Wl,--version-script={shop.write('map', script)}")

    native = module(shop, calls("one", "two"), one("A { global: one; }; B { global: other; };"), BESIDE)
    wheel = shop.wheel({MODULE: native, "pkg/libone.so": one("A { global: other; }; B { global: one; };")})
    assert "undefined symbol: one, version A" in import_error(shop, wheel)
    assert verdicts(shop, wheel) == {"symbols/undefined": "error"}


@pytest.mark.parametrize(
    ("symbol", "level", "fits"),
    [
        ("pthread_atfork_none", "2_17", None),
        ("pthread_spin_lock", "2_17", True),
        ("timer_getoverrun", "2_17", False),
        ("timer_getoverrun", "2_34", True),
        ("getrandom", "2_17", False),
        ("getrandom", "2_28", True),
        ("__isoc23_strtol", "2_36", False),
    ],
)
def test_a_symbol_without_a_version_is_dated_by_the_table(shop, symbol, level, fits):
    library = shop.library("one.so", calls(symbol, "one"), "-nostdlib", old_libc(shop))
    wheel = shop.wheel({"pkg/one.so": library}, tag=f"py3-none-manylinux_{level}_{MACHINE}")
    assert shop.checks(wheel) == {True: set(), False: {"manylinux/too-new"}, None: {"symbols/undefined"}}[fits]


def test_what_an_unread_library_may_have_is_said_and_not_judged(shop):
    driver = shop.library("libcuda.so.1", defines("cuInit"))
    report = shop.audit(shop.wheel({MODULE: module(shop, calls("cuInit", "use"), driver)}))
    assert [(it["check"], "libcuda.so.1" in it["message"]) for it in report["findings"]] == [("symbols/unjudged", True)]
    # The driver has no C++ functions.
    wheel = shop.wheel({MODULE: module(shop, calls("_Z4gemmv", "use"), driver)})
    assert verdicts(shop, wheel) == {"symbols/undefined": "error"}


@pytest.mark.parametrize(
    ("init", "severity"),
    [
        ("from . import native\ntry:\n    from . import fast\nexcept ImportError:\n    fast = None", "warning"),
        ("from . import native\ntry:\n    from . import fast\nexcept ImportError:\n    raise", "error"),
        ("from . import native, fast", "error"),
    ],
)
def test_a_library_that_only_an_optional_module_needs(shop, init, severity):
    fast = module(shop, "", shop.library("elsewhere/libone.so"), name="fast")
    wheel = shop.wheel({"pkg/__init__.py": init, MODULE: module(shop), f"pkg/fast{SUFFIX}": fast})
    assert bool(import_error(shop, wheel)) == (severity == "error")
    assert verdicts(shop, wheel) == {"library/missing": severity}


@pytest.mark.parametrize("flags", [[], ["-fvisibility=hidden", "-Wl,--version-script=map"]])
def test_a_missing_or_hidden_init_function(shop, flags):
    shop.write("map", "{ local: *; };")
    native = module(shop, "", *flags, name="native" if flags else "other")
    wheel = shop.wheel({MODULE: native, "pkg/__init__.py": "from . import native"})
    assert "PyInit_native" in import_error(shop, wheel)
    assert verdicts(shop, wheel) == {"symbols/init-missing": "error"}


def test_one_cause_is_one_finding(shop):
    library = shop.library("two.so", calls("one", "two"), shop.library("libone.so"))
    other = shop.library("three.so", calls("one", "three"), "libone.so")
    finding = shop.only_finding("library/missing", shop.wheel({"pkg/two.so": library, "pkg/three.so": other}))
    assert (finding["path"], finding["paths"]) == ("pkg/two.so", ["pkg/two.so", "pkg/three.so"])


@pytest.mark.parametrize("file", ["pkg/mpi.py", "pkg/tests/test_it.py"])
def test_rtld_global_in_unrelated_code_excuses_nothing(shop, file):
    files = {
        file: "import ctypes\nctypes.CDLL('libmpi.so', ctypes.RTLD_GLOBAL)",
        "pkg/libone.so": shop.library("libone.so"),
    }
    wheel = shop.wheel(files | {MODULE: module(shop, calls("one", "two"))})
    assert "undefined symbol" in import_error(shop, wheel)
    assert verdicts(shop, wheel) == {"symbols/out-of-scope": "error"}


def test_rtld_global_in_a_module_that_importlib_imports(shop):
    files = {
        "pkg/__init__.py": "import importlib\nimportlib.import_module('.first', __name__)",
        "pkg/first.py": "import ctypes, glob\nctypes.CDLL(*glob.glob(__file__[:-8] + '?ib*'), ctypes.RTLD_GLOBAL)",
        "pkg/libone.so": shop.library("libone.so"),
    }
    wheel = shop.wheel(files | {MODULE: module(shop, calls("one", "two"))})
    assert (import_error(shop, wheel), verdicts(shop, wheel)) == ("", {})


@pytest.mark.parametrize(("version", "fails"), [("@A", False), ("@B", True), ("@@B", False)])
def test_a_reference_without_a_version(shop, version, fails):
    native = module(shop, calls("one", "two"), shop.library("libone.so"), BESIDE)
    script = shop.write("map", "A { global: one; }; B { global: one; local: *; };")
    code = defines("inner") + f'__asm__(".symver inner,one{version}");'
    wheel = shop.wheel(
        {MODULE: native, "pkg/libone.so": shop.library("libone.so", code, f"-Wl,--version-script={script}")}
    )
    assert bool(import_error(shop, wheel)) == fails
    assert verdicts(shop, wheel) == ({"symbols/undefined": "error"} if fails else {})


@pytest.mark.parametrize(
    ("before", "fails"),
    [("", True), ("NAMES = ['libone.so']", True), ("import ctypes\nctypes.CDLL(__path__[0] + '/libone.so')", False)],
)
def test_a_library_off_the_search_path(shop, before, fails):
    one = shop.library("libone.so")
    files = {"pkg/__init__.py": before + "\nfrom . import native", "pkg/libone.so": one, MODULE: module(shop, "", one)}
    wheel = shop.wheel(files)
    assert bool(import_error(shop, wheel)) == fails
    assert verdicts(shop, wheel) == ({"library/unreachable": "error"} if fails else {})
