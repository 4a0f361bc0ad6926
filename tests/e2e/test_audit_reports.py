import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from fat_binaries import hip_bundle, library_with
from workshop import MACHINE, calls

HOSTILE = 'pkg/<script>&"]]>\x1b[2J\n::error::%0A##[x]{0}'


@pytest.fixture
def report(shop):
    kernels = library_with(shop, hip_bundle("gfx942"))
    wheel = shop.wheel({"pkg/kernels.so": kernels}, tamper={HOSTILE: ""}, readme="[a](b.md)")
    return lambda kind, *more: shop.wheelsmith("audit", wheel, "--format", kind, *more, expect=1).stdout


def test_junit(report):
    def outcomes(*more):
        suite = ElementTree.fromstring(report("junit", *more))[0]
        assert int(suite.get("failures")) == len(suite.findall("*/failure"))
        return {case.get("name"): [child.tag for child in case] for case in suite}

    cases = outcomes()
    assert (cases["archive/unsafe-path"], cases["readme/relative-link"], cases["rpath/absolute"]) == (
        ["failure"],
        ["system-out"],
        [],
    )
    assert "index/file-too-large" not in cases
    assert outcomes("--strict")["readme/relative-link"] == ["failure"]


def test_junit_never_shows_a_blocked_check_as_passed(shop):
    suite = ElementTree.fromstring(
        shop.wheelsmith("audit", shop.write("a-1-py3-none-any.whl", ""), "--format=junit", expect=1).stdout
    )[0]
    assert suite.find("testcase[@name='record/content-mismatch']/skipped") is not None


def test_sarif(report):
    (run,) = json.loads(report("sarif"))["runs"]
    levels = {result["ruleId"]: result["level"] for result in run["results"]}
    assert levels == {
        "archive/unsafe-path": "error",
        "record/listing-mismatch": "error",
        "readme/relative-link": "warning",
    }
    assert set(levels) < {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert "{{0}}" in run["results"][0]["message"]["text"]


def test_github(report):
    *commands, total = report("github").splitlines()
    assert [line.split("::")[1] for line in commands] == [
        "error title=archive/unsafe-path",
        "error title=record/listing-mismatch",
        "warning title=readme/relative-link",
    ]
    assert "%250A" in commands[0]
    assert not any("\x1b" in line or "##[" in line for line in commands)
    assert total == "failed: 1 wheel, 2 errors, 1 warning"


def test_html_is_self_contained_and_keeps_text_as_text(report):
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(report("html"))
    assert not [tag for tag, attributes in tags if tag in ("script", "link") or "src" in attributes]
    assert any(text.startswith("pkg/<script>&") for text in texts)
    assert {"cp312", "gfx942", "1/1", "Where the megabytes go"} < set(texts)


def test_findings_alike_are_grouped(shop):
    text = shop.wheelsmith("audit", shop.wheel({f"pkg/{n}.orig": "" for n in range(20)})).stdout
    assert (text.count("archive/litter"), text.count("why:"), text.count("and 17 more")) == (1, 1, 1)


def test_waivers_go_by_path_and_unused_ones_are_reported(shop):
    waivers = '{ check = "archive/litter", path = "pkg/a*", reason = "fixture" }, { check = "rpath", reason = "old" }'
    shop.write("recipe.toml", f"audit.waiver = [{waivers}]")
    report = shop.audit(shop.wheel({"pkg/a.orig": "", "pkg/b.orig": ""}), "-r", "recipe.toml")
    assert [[each["path"] for each in report[key]] for key in ("findings", "waived")] == [
        ["pkg/b.orig"],
        ["pkg/a.orig"],
    ]
    assert [waiver["reason"] for waiver in report["unused_waivers"]] == ["old"]


def test_inspect_shows_facts_and_does_not_judge(shop):
    one = shop.library("libone.so", "int gettid(void); int one(void) { return gettid(); }")
    two = shop.library("two.so", calls("one", "two"), one, shop.library("libgone.so"), "-Wl,-rpath,$ORIGIN/lib")
    wheel = shop.wheel(
        {"pkg/two.so": two, "pkg/lib/libone.so": one, "pkg/kernels.so": library_with(shop, hip_bundle("gfx950"))}
    )
    text = shop.wheelsmith("inspect", wheel).stdout
    for expected in (
        f"the contents allow: manylinux_2_31_{MACHINE}\n    pkg/lib/libone.so needs GLIBC_2.30 (gettid)",
        "    libone.so <- pkg/lib/libone.so, by its RUNPATH\n      libc.so.6 <- the host, by policy",
        "    libgone.so <- not found",
        "pkg/kernels.so: gfx950 1/1",
    ):
        assert expected in text
    assert json.loads(shop.wheelsmith("inspect", wheel, "--format=json").stdout)["gpu_targets"] == ["gfx950"]
