"""Files that are missing from a wheel, or in the way of another's."""

import pytest
from loading import MODULE, import_error, module, verdicts
from workshop import MACHINE

PURE = "py3-none-any"


@pytest.mark.parametrize(
    ("init", "fails"),
    [
        ("from .core import gone", True),
        ("from . import native", True),
        ("import pkg.here, pkg.gone.deep as x", True),
        ("try:\n    from .gone import x\nexcept ImportError as error:\n    raise RuntimeError(error)", True),
        ("try: from .gone import x\nexcept ImportError: x = 1\nfrom . import x", False),
        ("import contextlib\nwith contextlib.suppress(ImportError):\n    import pkg.gone", False),
        ('def later():\n    import pkg.gone\ntext = """\nimport pkg.gone\n"""', False),
        ("import os, sys\nsys.modules['pkg.gone'] = os\nimport pkg.gone", False),
        ("from .here import *\nfrom . import name", False),
        ("from .here import *\nfrom . import _native", True),
        ("from . import native as core\nadd = core.add", True),
        ("from pkg import native\nadd = native.add", True),
        ("from .here import name\nfrom pkg import name", False),
        ("import sys\nfrom .gone import x\nTESTING = 'pytest' in sys.modules", True),
        ("from .stubs import x", True),
    ],
)
def test_a_module_that_the_package_imports(shop, init, fails):
    wheel = shop.wheel({"pkg/__init__.py": init, "pkg/here.py": "name = 1", "pkg/stubs/x.pyi": ""}, tag=PURE)
    assert bool(import_error(shop, wheel, code="import pkg")) == fails
    assert verdicts(shop, wheel) == ({"archive/module-missing": "error"} if fails else {})


def test_a_name_that_another_module_sets_on_the_package(shop):
    files = {
        "pkg/__init__.py": "from . import start\nconfig.update(a=1)\nfrom . import user",
        "pkg/start.py": "import pkg\npkg.config = {}",
        "pkg/user.py": "from pkg import config",
    }
    wheel = shop.wheel(files, tag=PURE)
    assert (import_error(shop, wheel, code="import pkg"), verdicts(shop, wheel)) == ("", {})


def test_a_module_that_only_a_side_module_imports(shop):
    files = {"pkg/side.py": "from .gone import main", "pkg/tests/test_it.py": "import pkg.helpers"}
    assert shop.only_finding("archive/module-missing", shop.wheel(files, tag=PURE))["severity"] == "warning"
    files["pkg-1.0.dist-info/entry_points.txt"] = "[console_scripts]\nside = pkg.side:main"
    assert verdicts(shop, shop.wheel(files, tag=PURE)) == {"archive/module-missing": "error"}


@pytest.mark.parametrize(("side", "severity"), [("", "note"), ("from . import _windows", "warning")])
def test_a_private_module_counts_if_a_public_one_imports_it(shop, side, severity):
    wheel = shop.wheel({"pkg/_windows.py": "from . import _native", "pkg/side.py": side}, tag=PURE)
    assert bool(import_error(shop, wheel, code="import pkg.side")) == (severity == "warning")
    assert [it["severity"] for it in shop.audit(wheel)["findings"]] == [severity]


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ({"space/a.py": "a = 1"}, {"space/a.py": "a = 2"}, {"archive/overwrites-dependency": "error"}),
        ({"space/a.txt": "1"}, {"space/a.txt": "2"}, {"archive/overwrites-dependency": "warning"}),
        ({"space/__init__.py": ""}, {"space/__init__.py": "", "space/b.py": ""}, {}),
        ({"space/a.py": "a = 1"}, {"space/a.py": "a = 1"}, {"archive/overwrites-dependency": "warning"}),
        ({"space/__init__.py": ""}, {"space/b/__init__.py": ""}, {"archive/closes-namespace": "warning"}),
    ],
)
def test_two_wheels_in_one_folder(shop, ours, theirs, expected):
    base = shop.wheel(theirs, name="base", tag=PURE)
    assert verdicts(shop, shop.wheel(ours, tag=PURE), base) == {}
    wheel = shop.wheel(ours, tag=PURE, fields={"Requires-Dist": "base"})
    assert verdicts(shop, wheel, "--with", base) == verdicts(shop, wheel, base) == expected


@pytest.mark.parametrize(
    ("line", "severity"),
    [("/ci/venv/bin/python", "error"), ("/usr/bin/python3", "warning"), ("python", None), ("/usr/bin/env bash", None)],
)
def test_a_scripts_first_line(shop, line, severity):
    wheel = shop.wheel({"pkg-1.0.data/scripts/tool": f"#!{line}\n", "pkg/old.py": "#!/opt/bin/python\n"}, tag=PURE)
    assert verdicts(shop, wheel) == ({"archive/build-path-in-script": severity} if severity else {})


@pytest.mark.parametrize(
    ("name", "text", "path"),
    [
        ("a.pc", "prefix=/ci/out\nURL: https://example.org\nLibs: -L${prefix}/lib", "/ci/out"),
        ("a.pc", "prefix=${pcfiledir}/..\nCflags: -I/ci/include", "/ci/include"),
        ("aTargets.cmake", '  INTERFACE_LINK_LIBRARIES "m;\\$<LINK_ONLY:/ci/libb.so>"', "/ci/libb.so"),
        ("aConfig.cmake", 'set_property(TARGET a PROPERTY INTERFACE_COMPILE_OPTIONS "/std:c++20")', None),
        ("aConfig.cmake", '# /ci\nfind_path(B b.h HINTS /opt/b)\nset(A_INCLUDE_DIR "${HERE}/include")', None),
    ],
)
def test_paths_in_cmake_and_pkg_config_files(shop, name, text, path):
    findings = shop.audit(shop.wheel({f"pkg/lib/{name}": text}, tag=PURE))["findings"]
    assert [(it["check"], it["about"]) for it in findings] == [("headers/build-path", [path])] * bool(path)


def test_what_a_sibling_or_the_baseline_has(shop):
    whole = {MODULE: module(shop), "pkg/templates/a.jinja": ""}
    sibling = shop.wheel({"pkg/other.txt": ""}, tag=f"cp313-cp313-manylinux_2_28_{MACHINE}")
    message = shop.only_finding("release/contents-differ", shop.wheel(whole | {"pkg/other.txt": ""}), sibling)[
        "message"
    ]
    assert "lacks pkg.native, pkg/templates/*.jinja" in message
    before = shop.wheel(whole, version="0.9")
    assert (
        "pkg/templates/*.jinja"
        in shop.only_finding("release/contents-dropped", shop.wheel({MODULE: whole[MODULE]}), "--baseline", before)[
            "message"
        ]
    )
    assert shop.checks(shop.wheel({MODULE: whole[MODULE], "pkg/moved/a.jinja": ""}), "--baseline", before) == set()
