"""Packages that choose at run time what they load."""

import sys

import pytest
from loading import MODULE, SUFFIX, defines, import_error, module, verdicts
from workshop import calls

OPENS = "import ctypes\ndef opened(name): return ctypes.CDLL(__path__[0] + '/' + name)\n"


@pytest.mark.parametrize(
    "widens",
    [
        "__path__.append(__path__[0] + '/cu12')",
        "import importlib\nglobals().update(importlib.import_module('.cu12', __package__).__dict__)",
    ],
)
def test_a_package_that_extends_its_path(shop, widens):
    files = {f"pkg/cu{major}/{name}.py": "x = 1" for major in (12, 13) for name in ("__init__", "device")}
    wheel = shop.wheel(files | {"pkg/__init__.py": widens + "\nfrom pkg.device import x"})
    assert (import_error(shop, wheel, code="import pkg"), verdicts(shop, wheel)) == ("", {})


def test_a_copied_namespace_excuses_no_module_that_is_really_missing(shop):
    init = "from . import cu12\nglobals().update(vars(cu12))\nimport pkg.device, pkg.gone, pkg.lost"
    wheel = shop.wheel({"pkg/__init__.py": init, "pkg/cu12/__init__.py": "", "pkg/cu12/device.py": ""})
    assert "pkg.gone" in import_error(shop, wheel, code="import pkg")
    assert shop.only_finding("archive/module-missing", wheel)["about"] == ["pkg.gone", "pkg.lost"]


def backends(shop, **needs):
    """A library for each backend, with the function that it exports and the absent libraries that it needs."""
    return {
        f"pkg/libpkg_{name}.so": shop.library(
            f"libpkg_{name}.so", defines(function), *(shop.library(f"host/{each}") for each in libraries)
        )
        for name, (function, *libraries) in needs.items()
    }


def test_alternatives_of_which_one_is_loaded(shop):
    files = backends(shop, cpu=["run"], xpu=["run", "libsycl.so.8", "libsvml.so"])
    wheel = shop.wheel(files | {"pkg/__init__.py": OPENS + "kind = 'cpu'\nopened(f'libpkg_{kind}.so').run()"})
    assert import_error(shop, wheel, code="import pkg") == ""
    finding = shop.only_finding("library/missing", wheel)
    assert (finding["severity"], finding["about"]) == ("warning", ["libsycl.so.8", "libsvml.so"])


@pytest.mark.parametrize(("start", "severity"), [("", "error"), ("if False: ", "warning")])
def test_a_library_that_every_import_opens_is_no_alternative(shop, start, severity):
    files = backends(shop, cpu=["run"], xpu=["run", "libsycl.so.8"])
    opens = "ctypes.CDLL(__path__[0] + '/libpkg_%s.so')\n"
    init = "import ctypes\n" + opens % "cpu" + start + opens % "xpu"
    wheel = shop.wheel(files | {"pkg/__init__.py": init})
    assert bool(import_error(shop, wheel, code="import pkg")) == (severity == "error")
    assert shop.only_finding("library/missing", wheel)["severity"] == severity


def test_a_library_that_every_alternative_needs_is_an_error(shop):
    files = backends(shop, v4=["a", "libav.so.58", "libgone.so"], v5=["b", "libav.so.59", "libgone.so"])
    wheel = shop.wheel(files | {"pkg/__init__.py": OPENS + "opened('libpkg_v%d.so' % 5)"})
    assert [(it["severity"], it["about"]) for it in shop.audit(wheel)["findings"]] == [
        ("error", ["libgone.so"]),
        ("warning", ["libav.so.58", "libav.so.59"]),
    ]


def test_parts_that_are_all_loaded_are_no_alternatives(shop):
    files = backends(shop, io=["load"], math=["add", "libgone.so"])
    wheel = shop.wheel(files | {"pkg/__init__.py": OPENS + "for part in 'io', 'math': opened(f'libpkg_{part}.so')"})
    assert "libgone.so" in import_error(shop, wheel, code="import pkg")
    assert verdicts(shop, wheel) == {"library/missing": "error"}


@pytest.mark.parametrize(
    ("code", "fails"),
    [
        ("", False),
        ("try:\n    use_gpu()\nexcept OSError:\n    pass", False),
        ("use_gpu()", True),
        ("try:\n    use_gpu()\nexcept OSError as error:\n    raise ImportError(error)", True),
        ("class Session:\n    def __init__(self): use_gpu()\nSESSION = Session()", True),
        ("from .start import start\nstart()", True),
    ],
)
def test_a_provider_that_is_loaded_on_request(shop, code, fails):
    files = backends(shop, gpu=["run", "libgone.so"]) | {
        MODULE: module(shop),
        "pkg/__init__.py": OPENS + "def use_gpu(): opened('libpkg_gpu.so')\nfrom . import native\n" + code,
        "pkg/start.py": "import pkg\ndef start(): pkg.use_gpu()",
    }
    wheel = shop.wheel(files)
    assert bool(import_error(shop, wheel)) == fails
    assert verdicts(shop, wheel) == {"library/missing": "error" if fails else "warning"}


def test_the_only_binary_is_no_plug_in_even_if_it_is_loaded_late(shop):
    files = backends(shop, gpu=["run", "libgone.so"])
    wheel = shop.wheel(files | {"pkg/__init__.py": OPENS + "def use_gpu(): opened('libpkg_gpu.so')"})
    assert verdicts(shop, wheel) == {"library/missing": "error"}


def test_a_library_that_is_opened_first_under_a_computed_name(shop):
    core = shop.library("libcore4.so")
    files = {"pkg/libcore4.so": core, "pkg/libops4.so": shop.library("libops4.so", calls("one", "two"), core)}
    wheel = shop.wheel(files | {"pkg/__init__.py": OPENS + "n = 4\nopened(f'libcore{n}.so'), opened(f'libops{n}.so')"})
    assert (import_error(shop, wheel, code="import pkg"), verdicts(shop, wheel)) == ("", {})


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("ENV = {'LD_PRELOAD': __path__[0] + '/libpool.so'}", {}),
        (
            "import ctypes, os\nos.getenv('LD_PRELOAD')\nctypes.CDLL(__path__[0] + '/libpool.so')",
            {"elf/static-tls": "error"},
        ),
    ],
)
def test_a_library_for_ld_preload_may_have_large_static_tls(shop, use, expected):
    code = '__thread char pool[4096] __attribute__((tls_model("initial-exec"))); char* get(void) { return pool; }'
    library = shop.library("libpool.so", code)
    wheel = shop.wheel({"pkg/libpool.so": library, "pkg/__init__.py": use})
    assert shop.run(sys.executable, "-Sc", "pass", LD_PRELOAD=str(library)).stderr == ""
    assert ("static TLS" in import_error(shop, wheel, code="import pkg")) == bool(expected)
    assert verdicts(shop, wheel) == expected


@pytest.mark.parametrize(("init", "expected"), [("", {}), ("from . import _bridge", {"symbols/undefined": "error"})])
def test_a_private_bridge_to_a_framework_that_users_may_have(shop, init, expected):
    bridge = module(shop, calls("aoti_torch_get_dim", "use"), name="_bridge")
    wheel = shop.wheel({MODULE: module(shop), f"pkg/_bridge{SUFFIX}": bridge, "pkg/__init__.py": init})
    assert bool(import_error(shop, wheel)) == bool(expected)
    assert verdicts(shop, wheel) == expected


def test_an_undeclared_framework_is_one_finding(shop):
    needs = [shop.library(name) for name in ("libc10.so", "libtorch_cuda.so", "libcudart.so.13")]
    wheel = shop.wheel({MODULE: module(shop, "", *needs), "pkg/ops.so": shop.library("ops.so", "", needs[0])})
    finding = shop.only_finding("library/missing", wheel)
    assert (finding["hint"], finding["paths"]) == ("add torch to the dependencies", [MODULE, "pkg/ops.so"])
    assert finding["files"][1] == {"path": "pkg/ops.so", "about": ["libc10.so"]}
