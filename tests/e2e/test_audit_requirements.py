"""Whether a wheel's requirements match its binaries, with and without the dependencies at hand."""

import pytest
from loading import MODULE, defines, import_error, module, verdicts
from stand_in_torch import make_extension
from workshop import MACHINE, calls

LIBRARIES = f"py3-none-manylinux_2_28_{MACHINE}"
UNSTABLE, STABLE, NEW_STABLE = "_ZN3c106Tensor4sizeEi", "aoti_torch_get_size", "torch_call_dispatcher"


def requiring(shop, native, *requirements, files=None, **options):
    return shop.wheel(
        {MODULE: native} | (files or {}),
        fields={"Requires-Dist": list(requirements), "Provides-Extra": "gpu"},
        **options,
    )


def torch_extension(shop, symbol, *requirements, init="import torch\nfrom . import native"):
    native = module(shop, calls(symbol, "use"), shop.library("libc10.so", defines(symbol)))
    return requiring(shop, native, *requirements, files={"pkg/__init__.py": init})


@pytest.mark.parametrize(
    ("symbol", "requirements", "expected"),
    [
        (UNSTABLE, ["torch"], {"metadata/framework-unpinned": "warning"}),
        (UNSTABLE, ["torch>=2.9,<2.11"], {"metadata/framework-unpinned": "warning"}),
        (UNSTABLE, ["torch>=2.9", "torch<2.10"], {}),
        (UNSTABLE, ["torch==2.9.*"], {}),
        ("_ZN5torch6stable6Tensor4sizeEi", ["torch>=2.9"], {}),
        (STABLE, ["torch>=2.9"], {}),
        (NEW_STABLE, ["torch>=2.9"], {"metadata/floor-too-low": "error"}),
        (NEW_STABLE, ["torch>=2.10"], {}),
    ],
)
def test_a_torch_extensions_requirement(shop, symbol, requirements, expected):
    assert verdicts(shop, torch_extension(shop, symbol, *requirements)) == expected


def test_torch_must_be_imported_first(shop):
    late = torch_extension(shop, STABLE, "torch", init="from . import native\nimport torch")
    assert verdicts(shop, late) == {"library/unreachable": "warning"}


@pytest.mark.parametrize(("mode", "severity"), [("RTLD_LOCAL", "warning"), ("RTLD_GLOBAL", "note")])
def test_a_dependencys_library_that_the_package_may_open_first(shop, mode, severity):
    native = module(shop, "", shop.library("libcudart.so.13"))
    wheel = requiring(shop, native, "nvidia-cuda-runtime", files={"pkg/__init__.py": f"CDLL(path, {mode})"})
    assert [(it["check"], it["severity"]) for it in shop.audit(wheel)["findings"]] == [
        ("library/unreachable", severity)
    ]


def claiming_libfoo(shop):
    shop.write("source/setup.py", "")
    recipe = 'project = { name = "pkg", version = "1.0" }\nsource.path = "source"\nmatrix.python = ["3.12"]\n'
    return "-r" + str(shop.write("pkg.toml", recipe + 'repair.from_dependencies = ["libfoo.so.1"]'))


@pytest.mark.parametrize(
    ("requirements", "of_dependency", "is_believed"),
    [
        ([], [], False),
        (["dep"], [], False),
        (["dep", "other; python_full_version < '3.11.0a7'"], [], False),
        (["dep"], ["pkg"], False),
        (["dep", "other"], [], True),
        (["dep", "other; python_full_version >= '3.12.2'"], [], True),
        (["dep"], ["other"], True),
    ],
)
def test_from_dependencies_is_believed_only_while_one_is_not_at_hand(shop, requirements, of_dependency, is_believed):
    wheel = requiring(shop, module(shop, "", shop.library("libfoo.so.1")), *requirements)
    dependency = shop.wheel(name="dep", tag="py3-none-any", fields={"Requires-Dist": of_dependency})
    assert ("library/missing" not in shop.checks(wheel, claiming_libfoo(shop), "--with", dependency)) == is_believed


@pytest.mark.parametrize("requirements", [[], ["other; extra == 'gpu'"]])
def test_from_dependencies_does_not_cover_a_wheel_that_nothing_installs(shop, requirements):
    library = shop.library("libfoo.so.1")
    wheel = requiring(shop, module(shop, "", library), *requirements)
    other = shop.wheel({"other/libfoo.so.1": library}, name="other")
    assert "library/not-required" in shop.checks(wheel, claiming_libfoo(shop), "--with", other)


def test_a_private_copy_of_a_required_framework(shop):
    copy = shop.library("libc10-0a1b2c3d.so")
    files = {f"pkg/{copy.name}": copy, "pkg/libtorchaudio.so": shop.library("libtorchaudio.so")}
    assert shop.only_finding("library/private-framework", requiring(shop, module(shop), "torch", files=files))[
        "paths"
    ] == [f"pkg/{copy.name}"]
    assert verdicts(shop, requiring(shop, module(shop), files=files)) == {}


@pytest.mark.parametrize(
    ("requirement", "fits"),
    [("nvidia-nvjitlink>=13", False), ("cuda-toolkit[nvjitlink]==13.0.*", False), ("nvidia-nvjitlink>=13.1.80", True)],
)
def test_symbols_newer_than_a_vendors_floor(shop, requirement, fits):
    name = "__nvJitLinkCreate_13_1"
    native = module(
        shop,
        calls(name, "use"),
        shop.library("libnvJitLink.so.13", defines(name)),
        "-Wl,-rpath,$ORIGIN/../nvidia/cu13/lib",
    )
    assert verdicts(shop, requiring(shop, native, requirement)) == ({} if fits else {"metadata/floor-too-low": "error"})


@pytest.mark.parametrize(
    ("homes", "requirement", "severity"),
    [
        ("core", "numpy>=1.26", "error"),
        ("core", "six", "warning"),
        ("core", "numpy<2", None),
        ("core _core", "numpy", None),
    ],
)
def test_a_module_for_numpy_1(shop, homes, requirement, severity):
    body = "".join(
        f'PyObject_GetAttrString(PyImport_ImportModule("numpy.{home}._multiarray_umath"), "_ARRAY_API");'
        for home in homes.split()
    )
    assert verdicts(shop, requiring(shop, module(shop, body=body), requirement)) == (
        {"metadata/numpy-2-admitted": severity} if severity else {}
    )


@pytest.mark.parametrize(
    ("version", "requirement", "expected"),
    [
        ("1.0+cu130", "six", {}),
        ("1.0+cu128torch2.9", "six", {"gpu/toolkit-mismatch": "error"}),
        ("1.0", "engine-cu12", {"gpu/toolkit-mismatch": "warning"}),
        ("1.0+cu130", "engine==2+cu126", {"gpu/toolkit-mismatch": "warning"}),
    ],
)
def test_another_cuda_major(shop, version, requirement, expected):
    wheel = requiring(shop, module(shop, "", shop.library("libcudart.so.13")), requirement, version=version)
    assert verdicts(shop, wheel, "--external=libcu*") == expected


@pytest.mark.parametrize(
    ("blas", "checks"), [("libcublas.so.13", {"gpu/mixed-toolkits"}), ("libcusparse.so.12", set())]
)
def test_two_cuda_majors_at_once(shop, blas, checks):
    wheel = shop.wheel({MODULE: module(shop, "", shop.library("libcudart.so.12"), shop.library(blas))})
    assert shop.checks(wheel, "--external=libcu*") == checks


@pytest.mark.parametrize(
    ("requirement", "flag", "check"),
    [
        ("pyengine", "-g0", "library/not-inspected"),
        ("other", "-Wl,-rpath,$ORIGIN/../somewhere/lib", "library/not-inspected"),
        ("other", "-Wl,-rpath,$ORIGIN/lib", "library/missing"),
        ("other", "-Wl,-rpath,$ORIGIN/../nvidia/cu13/lib", "library/missing"),
        ("numpy", "-Wl,-rpath,$ORIGIN/../somewhere/lib", "library/missing"),
    ],
)
def test_a_dependency_excuses_a_library_only_on_some_sign(shop, requirement, flag, check):
    finding = shop.only_finding(
        check, requiring(shop, module(shop, "", shop.library("libengine.so"), flag), requirement)
    )
    assert (requirement in finding["message"]) == (check == "library/not-inspected")


def engine(shop, version, *symbols):
    library = shop.library("libengine.so", defines(*symbols))
    return shop.wheel({"engine/libengine.so": library}, name="engine", version=version, tag=LIBRARIES)


def on_engine(shop, *requirements):
    library = shop.library("libengine.so", defines("one"))
    return requiring(shop, module(shop, calls("one", "two"), library, "-Wl,-rpath,$ORIGIN/../engine"), *requirements)


@pytest.mark.parametrize("front_imports", ["engine", "os"])
def test_a_dependency_may_have_another_load_its_library_first(shop, front_imports):
    library = shop.library("libengine.so")
    opens = "import ctypes\nctypes.CDLL(__path__[0] + '/libengine.so')"
    base = shop.wheel({"engine/__init__.py": opens, "engine/libengine.so": library}, name="engine", tag=LIBRARIES)
    front = shop.wheel(
        {"front/__init__.py": f"import {front_imports}"}, name="front", fields={"Requires-Dist": "engine"}
    )
    wheel = requiring(shop, module(shop, "", library), "front", files={"pkg/__init__.py": "import front"})
    fails = bool(import_error(shop, wheel, front, base))
    assert fails == (front_imports == "os")
    assert shop.checks(wheel, "--with", front, "--with", base) == ({"library/unreachable"} if fails else set())


def test_resolve_judges_against_both_ends_of_an_indirect_dependency(project):
    shop = project.shop
    old, fitting, new = engine(shop, "1", "zero"), engine(shop, "2", "one"), engine(shop, "3", "three")
    shop.wheel(
        name="front", tag="py3-none-any", fields={"Requires-Dist": "engine<4; extra == 'all'", "Provides-Extra": "all"}
    )
    shop.environment |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(shop.folder / "dist")}
    wheel = on_engine(shop, "front[all]")
    assert [bool(import_error(shop, wheel, each)) for each in (old, fitting, new)] == [True, False, True]
    assert shop.only_finding("symbols/undefined", wheel, "--resolve")["message"] == "nothing defines one"
    message = shop.only_finding("symbols/undefined", on_engine(shop, "front[all]", "engine<3"), "--resolve")["message"]
    assert message.endswith("with the lowest versions that it allows")
    wheel = on_engine(shop, "engine==2; extra == 'gpu'", "absent")
    assert shop.checks(wheel, "--resolve") == {"library/not-required", "metadata/unresolved-requirement"}


def test_a_dependency_that_is_audited_by_a_slip_is_pointed_out(shop):
    wheel, base = on_engine(shop, "engine"), engine(shop, "2", "one")
    other = shop.wheel(name="other", tag="py3-none-any")
    assert "give it a --with of its own" in shop.wheelsmith("audit", wheel, "--with", other, base).stderr
    assert shop.wheelsmith("audit", wheel, base).stderr == ""


def test_build_judges_against_the_torch_that_it_compiled_with(project):
    make_extension(project)
    project.write("answer.c", calls("aoti_torch_absent", "answer"))
    project.recipe(
        '[indexes]\nmain = "packages"\n[matrix.against]\ntorch = ["2.12"]\n[env]\nTINY_FLAGS = "-Wl,--no-as-needed"'
    )
    assert "aoti_torch_absent" in project.build("--until=audit", expect=1).stdout
