"""The gate, the static index in a folder, promote and retag."""

import json
import re
import sys
import time
from urllib.parse import unquote

import pytest
from publishing import (
    UNTESTED,
    gate,
    installed_version,
    kill_again_and_again,
    publish,
    release,
    results,
    start,
    write_manifest,
)
from repairing import members
from workshop import MACHINE, PORTABLE, last_run, manifest_of, sha256

RECIPE = """project = { name = "pkg", version = "1.0" }
source.path = "."
matrix.python = ["3.11-3.13"]
"""


def listed(folder):
    """What a reader sees. Everything that either page lists must be there, whole."""
    page = folder / "index.html"
    links = re.findall(r'href="([^"#]+)#sha256=(\w+)"', page.read_text()) if page.exists() else []
    record = json.loads((folder / "index.json").read_text())["files"] if (folder / "index.json").exists() else []
    for url, digest in links + [(file["url"], file["hashes"]["sha256"]) for file in record]:
        assert sha256(folder / unquote(url)) == digest
        assert (folder / f"{unquote(url)}.metadata").exists()
    return [unquote(url) for url, _ in links]


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_installers_use_a_channel_and_heed_what_it_says(shop, installer):
    wheels = [*release(shop, [12], "1.0+cu130"), *release(shop, [12], "1.1+cu130"), *release(shop, [12], "1.2+gfx950")]
    wheels.append(shop.wheel(tag="py3-none-any", version="2.0+cu130", fields={"Requires-Python": ">=3.13,<4"}))
    index = publish(shop, *wheels, "--to", "./in dex")["wheels"][0]["index_url"]
    assert index.endswith("/in%20dex/cu130/")
    assert installed_version(shop, installer, index) == "1.1+cu130"
    shop.wheelsmith("yank", "Pkg", "1.1", "--from", "in dex", "--reason", 'it "<breaks>"')
    assert installed_version(shop, installer, index) == "1.0+cu130"
    assert installed_version(shop, installer, index, "pkg==1.1+cu130") == "1.1+cu130"
    shop.wheelsmith("yank", "pkg", "1.1+cu130", "--from", "in dex", "--undo")
    assert installed_version(shop, installer, index) == "1.1+cu130"


def test_uv_knows_when_a_file_was_uploaded(shop, outside_tools):
    index = publish(shop, *release(shop, [12]), "--to=./index")["wheels"][0]["index_url"]
    command = [outside_tools / "uv", "pip", "install", "--no-cache", "--target=site", "--python", sys.executable, "pkg"]
    shop.run(*command, "--index-url", index, "--exclude-newer=2020-01-01", expect=1)
    shop.run(*command, "--index-url", index, "--exclude-newer=2999-01-01")


def test_the_json_page(shop):
    (wheel,) = release(shop, [12])
    publish(shop, wheel, "--to=./index")
    page = json.loads((shop.folder / "index/pkg/index.json").read_text())
    metadata = members(wheel)["pkg-1.0.dist-info/METADATA"]
    assert (shop.folder / f"index/pkg/{wheel.name}.metadata").read_bytes() == metadata
    assert (page["name"], page["versions"], page["meta"]["api-version"]) == ("pkg", ["1.0"], "1.1")
    expected = {
        "requires-python": ">=3.10",
        "size": wheel.stat().st_size,
        "core-metadata": {"sha256": sha256(metadata)},
    }
    assert page["files"][0].items() >= expected.items()


def test_one_failure_stops_everything(shop):
    wheels = [*release(shop, [11]), shop.wheel(tamper={"pkg/new.py": ""})]
    assert "Nothing was sent" in shop.wheelsmith("publish", UNTESTED, *wheels, "--to=./index", expect=1).stdout
    assert results(publish(shop, wheels[0], "--to=./index", "--dry-run")) == ["would_be_sent"]
    assert not (shop.folder / "index").exists()
    assert "no default destination" in shop.wheelsmith("publish", UNTESTED, wheels[0], expect=2).stderr
    assert "no address for 'pypi'" in shop.wheelsmith("publish", UNTESTED, wheels[0], "--to=pypi", expect=2).stderr


def test_a_name_is_never_used_for_other_bytes(shop):
    first, second = release(shop, size=10)
    publish(shop, second, "--to=./index")
    assert results(publish(shop, second, "--to=./index")) == ["already_there"]
    release(shop, [12], size=10)
    assert "has other bytes" in publish(shop, first, second, "--to=./index", expect=1)["refusals"][0]
    assert listed(shop.folder / "index/pkg") == [second.name]
    shop.write("theirs/index.html", "made by hand")
    assert "will not overwrite" in shop.wheelsmith("publish", first, "--to=theirs", expect=2).stderr


def test_the_matrix_counts_what_is_at_the_destination(shop):
    early, late = release(shop), release(shop, [13])
    options = ["--to=./index", "-r", shop.write("wheelsmith.toml", RECIPE)]
    assert "for cpu-cp313;" in publish(shop, *early, *options, expect=1)["refusals"][0]
    assert "Python 3.13" in publish(shop, *early, "--to=./index", "--python=3.11-3.13", expect=1)["refusals"][0]
    assert publish(shop, *early, *options, "--allow-partial")["notes"][0].endswith("cpu-cp313 (--allow-partial)")
    assert publish(shop, *late, *options)["notes"] == []
    shop.write("wheelsmith.toml", RECIPE + '[[override]]\nwhen.python = "3.13"\nmatrix.optional = true')
    assert "without the optional cpu-cp313" in publish(shop, *early, *options[1:], "--to=./other")["notes"][0]


def test_tests_and_the_stand_in(shop):
    (wheel,) = release(shop, [12])
    demand = {"recipe": {"test": {"suite": "tests"}}}

    def refusal(tests, **fields):
        write_manifest(shop, wheel, tests, **fields)
        return "".join(gate(shop, wheel, "--to=./index", "--dry-run", expect=None)["refusals"])

    assert "no test result for its hash" in refusal(None, **demand)
    assert "only imported" in refusal({"ok": True}, **demand)
    assert "has not passed" in refusal({"ok": False})
    assert refusal({"ok": True, "suite": "3 passed"}, **demand) == ""
    release(shop, [12], size=1)
    assert "no test result" in gate(shop, wheel, "--to=./index", expect=1)["refusals"][0]
    assert "--allow-stand-in" in refusal(None, stand_in_rocm=True)
    assert "stand-in" in publish(shop, wheel, "--to=./index", "--allow-stand-in")["notes"][0]


def test_a_project_goes_after_what_it_requires(shop):
    wheels = [shop.wheel(name="addon", fields={"Requires-Dist": "pkg==1.0"}), shop.wheel()]
    assert [wheel["file"][:3] for wheel in publish(shop, *wheels, "--to=./index")["wheels"]] == ["pkg", "add"]


def test_publishers_at_once_lose_nothing(shop):
    wheels = [wheel for minor in range(8) for wheel in release(shop, [12], f"1.{minor}+cu13{minor % 2}")]
    assert [run.wait() for run in [start(shop, wheel, "--to=./index") for wheel in wheels]] == [0] * 8
    assert sorted(listed(shop.folder / "index/cu130/pkg") + listed(shop.folder / "index/cu131/pkg")) == [
        it.name for it in wheels
    ]
    assert re.findall(r'href="(\w+)/"', (shop.folder / "index/index.html").read_text()) == ["cu130", "cu131"]


def test_after_a_kill_readers_see_all_or_nothing_and_the_same_command_finishes(shop):
    wheels = release(shop, range(10, 15), size=3_000_000)

    def check():
        assert len(listed(shop.folder / "index/pkg")) in (0, 5)

    kill_again_and_again(shop, *wheels, "--to=./index", check=check)
    assert results(publish(shop, *wheels, "--to=./index")) == ["already_there"] * 5


def test_pruning_takes_only_old_nightlies(shop):
    today = time.strftime("%Y%m%d", time.gmtime())
    versions = ["1.0", "1.1.dev20250101", "1.1.dev20250102", f"1.1.dev{today}", "1.1a0+rocm7.14.0a20250101"]
    publish(shop, *(wheel for version in versions for wheel in release(shop, [12], version)), "--to=./index")

    def removed(*options):
        return re.findall(r"pkg-([^-]+)", shop.wheelsmith("prune", "index", *options).stdout)

    assert removed("--keep-days=30", "--dry-run") == versions[1:3]
    assert removed("--keep=2") == versions[1:2]
    assert (len(listed(shop.folder / "index/pkg")), len(listed(shop.folder / "index/rocm7.14/pkg"))) == (3, 1)
    assert not list(shop.folder.glob("index/pkg/*20250101*"))
    shop.wheelsmith("prune", "index", expect=2)


def test_promote_takes_the_same_bytes_through_the_same_gate(shop):
    wheels = release(shop, version="1.0+gfx950")
    write_manifest(shop, wheels[0], stand_in_rocm=True)
    publish(shop, *wheels, *release(shop, version="0.9"), "--to=./staging", "--allow-stand-in")
    promote = ["promote", UNTESTED, "pkg", "1.0", "--from=staging", "--to=./release", "--remove"]
    assert "stand-in" in shop.wheelsmith(*promote, expect=1).stdout
    shop.wheelsmith(*promote, "--allow-stand-in")
    assert [
        sha256(shop.folder / "release/gfx950/pkg" / name) for name in listed(shop.folder / "release/gfx950/pkg")
    ] == [*map(sha256, wheels)]
    assert listed(shop.folder / "staging/gfx950/pkg") == []
    next(shop.folder.glob("staging/pkg/*.whl")).write_text("rotten")
    assert (
        "is damaged"
        in shop.wheelsmith("promote", UNTESTED, "pkg", "0.9", "--from=staging", "--to=./release", expect=2).stderr
    )


def test_retag(shop):
    files = {"pkg/one.so": shop.library("one.so"), "pkg/version.py": "V = '1.0rc1+cu130'; OTHER = '11.0rc1'"}
    candidate = shop.wheel(files, version="1.0rc1+cu130")
    needs = ['pkg[fast] ==1.0rc1; platform_system == "Linux"', "triton>=3", "numpy==1.0rc1"]
    addon = shop.wheel(name="addon", version="1.0rc1+cu130", fields={"Requires-Dist": needs})
    write_manifest(shop, candidate, {"ok": True, "suite": "3 passed"})

    done = shop.wheelsmith("retag", candidate, addon, "--version=1.0", "--local=", "--build-tag=2", "--pin=triton==3.5")
    final, final_addon = (shop.folder / line for line in done.stdout.split())
    assert final.name == f"pkg-1.0-2-{PORTABLE}.whl"
    assert "still in pkg/version.py" in done.stderr
    assert members(final)["pkg/one.so"] == members(candidate)["pkg/one.so"]
    assert re.findall("Requires-Dist: (.*)", members(final_addon)["addon-1.0.dist-info/METADATA"].decode()) == [
        'pkg[fast]==1.0; platform_system == "Linux"', "triton==3.5", "numpy==1.0rc1",
    ]  # fmt: skip
    assert manifest_of(final)["parent"]["sha256"] == last_run(final)["carried_over_from"] == sha256(candidate)
    publish(shop, final, final_addon, "--to=./index", "--index=pypi")
    assert (shop.install(final) / "pkg-1.0.dist-info/WHEEL").read_text().count("Build: 2") == 1

    edited = (
        shop.folder
        / shop.wheelsmith("retag", candidate, "--version=1.0", "--edit-version-in=pkg/version.py").stdout.strip()
    )
    assert edited.name == f"pkg-1.0+cu130-cp312-cp312-manylinux_2_28_{MACHINE}.whl"
    assert members(edited)["pkg/version.py"] == b"V = '1.0+cu130'; OTHER = '11.0rc1'"
    assert "no test result" in gate(shop, edited, "--to=./index", expect=1)["refusals"][0]
    assert "keep its name" in shop.wheelsmith("retag", candidate, "--pin=a==1", expect=1).stderr
