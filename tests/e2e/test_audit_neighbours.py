"""Wheels that are sound one by one, and fail when they are installed or released together."""

import pytest
from loading import MODULE, defines, import_error, module, verdicts
from workshop import MACHINE, calls

PURE = "py3-none-any"
LIBRARIES = f"py3-none-manylinux_2_28_{MACHINE}"


@pytest.mark.parametrize("has_versions", [False, True])
@pytest.mark.parametrize("pinned", ["1", "2"])
def test_dependencies_that_need_newer_symbols_of_one_another(shop, pinned, has_versions):
    def linker(version):
        flags = [f"-Wl,--version-script={shop.write('map', 'LINK { global: *; };')}"] * has_versions
        return shop.library("liblink.so", defines(*["create_1", "create_2"][: int(version)]), *flags)

    sparse = shop.library("libsparse.so", calls("create_2", "solve"), linker("2"), "-Wl,-rpath,$ORIGIN/../link")
    others = [
        shop.wheel({"sparse/libsparse.so": sparse}, name="sparse", tag=LIBRARIES, fields={"Requires-Dist": "link"}),
        shop.wheel({"link/liblink.so": linker(pinned)}, name="link", version=pinned, tag=LIBRARIES),
    ]
    native = module(shop, calls("solve", "use"), sparse, "-Wl,-rpath,$ORIGIN/../sparse")
    pins = {"Requires-Dist": ["sparse==1.0", f"link=={pinned}"]}
    wheel, given = shop.wheel({MODULE: native}, fields=pins), [f"--with={each}" for each in others]
    assert ("undefined symbol: create_2" in import_error(shop, wheel, *others)) == (pinned == "1")
    assert verdicts(shop, wheel, *given) == ({"symbols/dependency-mismatch": "error"} if pinned == "1" else {})
    assert shop.checks(shop.wheel(tag=PURE, fields=pins), *given) == shop.checks(wheel, *given)


@pytest.mark.parametrize(
    ("ours", "theirs", "code", "fails"),
    [
        ("space.py", "space/part/__init__.py", "import space.part", True),
        ("space/part.py", "space.py", "import space.part", True),
        ("space/__init__.py", "space.py", "from space import theirs", True),
        ("space/a.py", "space/b.py", "import space.a, space.b", False),
        ("space.py", "space/data.txt", "import space", False),
    ],
)
def test_a_module_that_hides_a_dependencys(shop, ours, theirs, code, fails):
    base = shop.wheel({theirs: "theirs = 1"}, name="base", tag=PURE)
    wheel = shop.wheel({ours: "ours = 1"}, tag=PURE, fields={"Requires-Dist": "base"})
    assert bool(import_error(shop, wheel, base, code=code)) == fails
    assert verdicts(shop, wheel, "--with", base) == ({"archive/shadows-dependency": "error"} if fails else {})


@pytest.mark.parametrize(
    ("markers", "severity"),
    [(["", ""], "error"), (["", "; extra == 'b'"], "warning"), (["; extra == 'a'", "; extra == 'b'"], None)],
)
def test_two_dependencies_that_share_a_module(shop, markers, severity):
    others = [shop.wheel({"engine/core.py": f"{name} = 1"}, name=name, tag=PURE) for name in ("cpu", "gpu")]
    wheel = shop.wheel(
        tag=PURE, fields={"Requires-Dist": ["cpu" + markers[0], "gpu" + markers[1]], "Provides-Extra": ["a", "b"]}
    )
    assert import_error(shop, *others, code="from engine.core import cpu, gpu") != ""
    assert verdicts(shop, wheel, *(f"--with={each}" for each in others)) == (
        {"archive/dependencies-collide": severity} if severity else {}
    )


@pytest.mark.parametrize(("requirement", "severity"), [("pkg", "error"), ("other", "warning")])
def test_a_given_wheel_that_shares_a_module_and_is_not_required(shop, requirement, severity):
    addon = shop.wheel({"pkg/a.py": "b = 1"}, name="addon", tag=PURE, fields={"Requires-Dist": requirement})
    wheel = shop.wheel({"pkg/a.py": "a = 1"}, tag=PURE)
    assert verdicts(shop, wheel, "--with", addon) == {"archive/overwrites-dependency": severity}


def test_pythons_of_one_release_on_different_cuda_majors(shop):
    def built(python, major, version="1.0"):
        library = shop.library("ops.so", "", shop.library(f"libcudart.so.{major}"))
        tag = f"cp3{python}-cp3{python}-manylinux_2_28_{MACHINE}"
        return shop.wheel({"pkg/ops.so": library}, tag=tag, version=version)

    built(12, 13), built(13, 13), built(11, 12, version="1.0+cu128")
    assert shop.checks("dist", "--external=libcudart*") == set()
    odd = built(10, 12)
    finding = shop.only_finding("release/toolkits-differ", "dist", "--external=libcudart*")
    assert (finding["wheel"], finding["about"]) == (odd.name, ["CUDA 12"])
