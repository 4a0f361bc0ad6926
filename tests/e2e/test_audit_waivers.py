"""Adopting the audit: today's findings are written as waivers, and only new ones fail."""

import tomllib

import pytest
from loading import MODULE, SUFFIX, module
from workshop import MACHINE

WAIVERS = "--waivers=waivers.toml"


def faulty(shop, version="1.0", python="312", needs=("libgone.so",), readme="![a](a.png)", more=None):
    libraries = [shop.library(f"host/{name}") for name in needs]
    files = {
        f"pkg/ops.cpython-{python}-{MACHINE}-linux-gnu.so": shop.library("ops.so", "", *libraries),
        f"pkg.libs/libone-{python}abcde.so.1": shop.library("libone.so.1", "", "-Wl,-rpath,/ci/[1]*"),
        'pkg/odd [name] "é".orig': "",
    }
    tag = f"cp{python}-cp{python}-manylinux_2_28_{MACHINE}"
    return shop.wheel(files | (more or {}), tag=tag, version=version, readme=readme, fields={"Requires-Python": None})


def new_findings(shop, wheel):
    return [(it["check"], it["about"]) for it in shop.audit(wheel, WAIVERS)["findings"]]


def test_only_new_findings_fail(shop):
    wheel = faulty(shop)
    assert not shop.audit(wheel)["ok"]
    assert "added 5 waivers" in shop.wheelsmith("audit", wheel, "--write-waivers=waivers.toml").stderr
    report = shop.audit(faulty(shop, "2.1+cpu", "313", readme="Hi.\n\n![a](a.png)"), WAIVERS, "--strict")
    assert (report["findings"], report["unused_waivers"], len(report["waived"])) == ([], [], 5)
    assert new_findings(shop, faulty(shop, needs=["libgone.so", "libnew.so"])) == [("library/missing", ["libnew.so"])]
    another_file = {"pkg/new.so": shop.library("new.so", "", "host/libgone.so")}
    assert new_findings(shop, faulty(shop, more=another_file)) == [("library/missing", ["libgone.so"])]
    assert [it["check"] for it in shop.audit(faulty(shop, needs=[]), WAIVERS)["unused_waivers"]] == ["library/missing"]
    shop.wheelsmith("publish", faulty(shop), "--to=./index", "--allow-untested", expect=1)
    shop.wheelsmith("publish", faulty(shop), "--to=./index", "--allow-untested", WAIVERS)


def test_a_second_run_adds_only_what_is_new(shop):
    shop.wheelsmith("audit", faulty(shop), faulty(shop, python="313"), "--write-waivers=waivers.toml")
    before = (shop.folder / "waivers.toml").read_text()
    assert before.count("[[audit.waiver]]") == 5
    shop.wheelsmith("audit", faulty(shop, readme="![a](a.png) ![b](b.png)"), "--write-waivers=waivers.toml")
    added = (shop.folder / "waivers.toml").read_text().removeprefix(before)
    assert [it["about"] for it in tomllib.loads(added)["audit"]["waiver"]] == ["'b.png'"]


def test_a_warning_that_becomes_an_error_is_new(shop):
    fast = module(shop, "", shop.library("host/libgone.so"), name="fast")
    files = {MODULE: module(shop), f"pkg/fast{SUFFIX}": fast}
    guarded = shop.wheel(files | {"pkg/__init__.py": "try: from . import fast\nexcept ImportError: pass"})
    shop.wheelsmith("audit", guarded, "--write-waivers=waivers.toml")
    assert new_findings(shop, guarded) == []
    assert not shop.audit(shop.wheel(files | {"pkg/__init__.py": "from . import fast"}), WAIVERS)["ok"]


def test_a_waived_message_hides_no_other(shop):
    options = ["--index=pypi"]
    first = shop.wheel(fields={"Classifier": "No :: Such"})
    shop.wheelsmith("audit", first, *options, "--write-waivers=waivers.toml")
    later = shop.wheel({"pkg/a.txt": str(list(range(999)))}, fields={"Classifier": "No :: Such", "Home-page": "a"})
    assert "'a'" in shop.only_finding("index/metadata-refused", later, *options, WAIVERS)["message"]


@pytest.mark.parametrize(
    ("name", "text"), [("wheelsmith.toml", "# Ours.\r\n[audit]\r\nstrict = true"), ("pyproject.toml", "[project]\n")]
)
def test_waivers_are_added_to_a_recipe(shop, name, text):
    wheel, recipe = shop.wheel(readme="![a](a.png)"), shop.write(name, text)
    shop.wheelsmith("audit", wheel, "--write-waivers", name)
    assert recipe.read_bytes().startswith(text.encode())
    assert len(shop.audit(wheel, "-r", name)["waived"]) == len(shop.audit(wheel, "--waivers", name)["waived"]) == 1


def test_what_must_be_fixed_is_never_written(shop):
    wheel = shop.wheel({"pkg/.pypirc": ""})
    done = shop.wheelsmith("audit", wheel, "--expect-version=2", "--write-waivers=waivers.toml", expect=1)
    assert "added 0 waivers" in done.stderr


@pytest.mark.parametrize(
    ("option", "text", "said"),
    [
        ("--write-waivers", "audit.waiver = []", "waivers.toml is unchanged"),
        ("--write-waivers", "[[audit.waver]]", "waivers.toml:1"),
        ("--waivers", "[[audit.waiver]]\ncheck = 'rpth'\nreason = 'a'", "waivers.toml:2"),
        ("--waivers", "[[audit.waiver]]\ncheck = 'rpath'\nreason = 'a'\nwhen.python = '3.12'", "with -r"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_alone(shop, option, text, said):
    file = shop.write("waivers.toml", text)
    assert said in shop.wheelsmith("audit", shop.wheel(readme="![a](a.png)"), option, file.name, expect=2).stderr
    assert file.read_text() == text


def test_a_waiver_by_path_alone_takes_its_files_out_of_a_finding(shop):
    files = {f"pkg/{name}.so": shop.library(f"{name}.so", "", f"-Wl,-rpath,/{name}") for name in "abc"}
    shop.write("waivers.toml", "[[audit.waiver]]\ncheck = 'rpath'\npath = 'pkg/a*'\nreason = 'old'")
    finding = shop.only_finding("rpath/absolute", shop.wheel(files), WAIVERS)
    assert (finding["paths"], finding["about"]) == (["pkg/b.so", "pkg/c.so"], ["/b", "/c"])


def test_the_same_findings_are_printed_once_for_a_release(shop):
    for python in ("312", "313"):
        shop.wheel(tag=f"cp{python}-cp{python}-manylinux_2_28_{MACHINE}", readme="![a](a.png)")
    text = shop.wheelsmith("audit", "dist", expect=1).stdout
    assert (text.count("readme/relative-image"), text.count("the same findings as pkg-1.0-cp312")) == (1, 1)


def test_no_written_waiver_lifts_a_size_limit(shop):
    shop.wheelsmith("audit", shop.wheel(), "--max-size=100B", "--write-waivers=waivers.toml", expect=1)
    assert "too-large" not in (shop.folder / "waivers.toml").read_text()
