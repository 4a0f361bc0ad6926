"""The front page of a static index, tests of a staged release, and builds of what an index lacks."""

import functools
import html
import json
import re
import shutil
from http.server import SimpleHTTPRequestHandler

import pytest
from gate_project import GateProject
from mock_github import TOKEN, mock_github
from publishing import UNTESTED, publish, release
from servers import mock
from stand_in_torch import add_to_index, add_torch, make_extension
from workshop import TOOLS


class Site(SimpleHTTPRequestHandler):
    """Like a bucket that may not be listed, it answers 403 for a missing page if `server.forbids` is set."""

    def send_error(self, code, *more):
        super().send_error(403 if getattr(self.server, "forbids", False) else code, *more)

    def log_message(self, *_):
        pass


def site(folder):
    return mock(functools.partial(Site, directory=folder))


@pytest.fixture
def gate(project):
    (project.shop.folder / "bin/uv").symlink_to(TOOLS / "uv")
    project.shop.environment["PIP_INDEX_URL"] = project.shop.write("main/README", "").parent.as_uri()
    return GateProject(project)


def commands_on(page):
    return [html.unescape(text) for text in re.findall("<code>(.*?)</code>", page.read_text())]


def test_a_release_is_staged_untested_then_tested_and_promoted(gate):
    def run(*arguments, expect=0):
        return gate.shop.wheelsmith(*arguments, "-r.", "--config-dir=configs", expect=expect).text

    test, promote = (
        ["test", "--from=staging", "tiny==1.0"],
        ["promote", "tiny", "1.0", "--from=staging", "--to=./final"],
    )
    gate.project.build("--until=audit")
    run("publish", "wheelhouse", "--to=./staging", UNTESTED)
    assert "install with uv from a" in run(*test, "--variant=a", "--format=json")
    assert re.findall(r"refused: \S+(\+\w)", run(*promote, expect=1)) == ["+b"]
    gate.set_own_suite(passes=False)
    run(*test, "--variant=b", expect=1)
    run("publish", "wheelhouse", "--to=./staging", UNTESTED)
    assert "has not passed its tests" in run(*promote, UNTESTED, expect=1)
    assert "A test run has failed" in (gate.shop.folder / "staging/index.html").read_text()
    assert not any("test_own" in it.read_text() for it in gate.shop.folder.glob("staging/**/*.manifest.json"))
    gate.set_own_suite(passes=True)
    run(*test, "--variant=b")
    run(*promote)


def test_a_wheel_that_installers_pass_over_fails_until_that_is_dismissed(gate):
    shop, options = gate.shop, ["--from=staging", "--config-dir=configs"]
    publish(shop, *release(shop, [12], "1.0+cpu"), "--to=./staging")
    publish(shop, *release(shop, [12], "1.0+cu130"), "--to=./staging", "--channel=cpu")
    report = json.loads(shop.wheelsmith("test", "pkg==1.0", *options, "--format=json", expect=1).stdout)
    failures = [[it["message"] for it in wheel["checks"] if it["outcome"] == "failed"] for wheel in report["wheels"]]
    assert failures == [["it installed another wheel, of version 1.0+cu130"] * 2, []]
    promote = ["promote", "pkg", "1.0+cpu", "--from=staging", "--to=./final", UNTESTED]
    assert "install with pip" in shop.wheelsmith(*promote, expect=1).stdout
    shop.wheelsmith("test", "pkg==1.0", *options, "--dismiss=the other one is gone")
    shop.wheelsmith(*promote)
    assert "NAME==VERSION" in shop.wheelsmith("test", "pkg", *options, expect=2).stderr


def test_the_front_page_names_the_frameworks_index_and_a_wrong_framework_fails(gate):
    shop = gate.shop
    add_torch(shop, "2.12.0", "main", cuda="12.8")
    add_torch(shop, "2.12.0+cu130", "site/torch", cuda="13.0")
    wheels = release(shop, [12], "1.0+cu130torch2.12", fields={"Requires-Dist": "torch==2.12.*"})
    test = ["test", "--from=site/index", "pkg==1.0", "--config-dir=configs"]
    with site(shop.folder / "site") as server:
        publish(shop, *wheels, "--to=site/index", f"--public-url={server.url}/index")
        assert "built for CUDA 12.8, but the wheel is for CUDA 13" in " ".join(
            shop.wheelsmith(*test, expect=1).stdout.split()
        )
        shop.write(f"{wheels[0]}.manifest.json", json.dumps({"schema": 2, "user_indexes": [f"{server.url}/torch"]}))
        publish(shop, *wheels, "--to=site/index")
        shop.wheelsmith(*test)
        for command in commands_on(shop.folder / "site/index/index.html"):
            shop.run("sh", "-c", f"{command} --target=installed", UV_PYTHON="python3.12", UV_INDEX_URL="file:///none")
            assert (shop.folder / "installed/torch-2.12.0+cu130.dist-info").is_dir()
            shutil.rmtree(shop.folder / "installed")


def test_only_public_addresses_are_offered_to_users(project):
    make_extension(project)
    head = '[matrix.against]\ntorch = ["2.12"]\n[indexes]\nmain = "packages"\n'
    project.recipe(head + '[publish]\nindexes = ["https://me:secret@127.0.0.1/"]')
    assert "without a login" in project.shop.wheelsmith("plan", expect=2).stderr
    with site(project.shop.folder) as server:
        project.recipe(f'{head}base.torch = "{server.url}/torch"')
        project.build("--until=audit")
        publish(project.shop, "wheelhouse", "--to=./index")
        project.recipe(f'{head}base.torch = "{server.url.replace("//", "//me:secret@")}/torch"')
        project.build("--until=audit", "-w", "private")
        publish(project.shop, "private", "--to=./other")
    assert commands_on(project.shop.folder / "index/index.html")[0].endswith(f"{server.url}/torch/cpu")
    assert "127.0.0.1" not in (project.shop.folder / "other/index.json").read_text()


def test_the_front_page_offers_each_channels_newest_release(shop):
    def offered():
        return [command.split()[3].strip("'") for command in commands_on(shop.folder / "index/index.html")[1::2]]

    versions = ["1.0+cpu", "1.0+cu130", "1.1+cu130", "2.0rc1+cu130", "2.0rc1+gfx950"]
    publish(shop, *[wheel for version in versions for wheel in release(shop, [12], version)], "--to=./index")
    assert offered() == ["pkg==1.0+cpu", "pkg==1.1+cu130", "pkg==2.0rc1+gfx950"]
    shop.wheelsmith("yank", "pkg", "1.1", "--from=index")
    shop.wheelsmith("promote", "pkg", "2.0rc1", "--from=index", "--to=./other", "--remove", UNTESTED)
    assert offered() == ["pkg==1.0+cpu", "pkg==1.0+cu130"]


@pytest.mark.parametrize("options", [[], ["--files-to=github://us/frame"]])
def test_the_front_page_links_a_wheel_that_another_index_could_replace(gate, options):
    shop = gate.shop
    add_to_index(shop.folder / "main", shop.wheel(tag="py312-none-any"))
    main = (shop.folder / "main").as_uri()
    with mock_github() as github, site(shop.folder) as server:
        shop.environment |= {"GITHUB_API_URL": github.url, "GH_TOKEN": TOKEN, "UV_PYTHON": "python3.12"}
        wheel = shop.wheel({"pkg/ours.py": ""}, tag="py3-none-any")
        publish(shop, wheel, "--to=./index", f"--public-url={server.url}/index", *options)
        for command in commands_on(shop.folder / "index/index.html"):
            command = command.replace("python3 ", "python3.12 ")
            shop.run("sh", "-c", f"{command} --target=site", UV_INDEX_URL=main, PIP_INDEX_URL=main)
            assert (shop.folder / "site/pkg/ours.py").is_file()
            shutil.rmtree(shop.folder / "site")


def test_only_what_an_index_lacks_is_built(gate):
    shop = gate.shop

    def missing(index):
        plan = shop.wheelsmith("plan", "--config-dir=configs", "--format=github", "--missing-from", index)
        return [job["id"] for job in json.loads(plan.stdout)["include"]]

    assert "no such folder" in shop.wheelsmith("plan", "--missing-from=./pages", expect=2).stderr
    (shop.folder / "pages").mkdir()
    assert missing("pages") == ["a-cp312", "b-cp312"]
    gate.project.build("--variant=a", "--until=audit")
    publish(shop, "wheelhouse", "--to=./pages")
    with site(shop.folder / "pages") as server:
        for server.forbids in (False, True):
            assert missing(server.url) == missing("pages") == ["b-cp312"]
            assert "HTTP 40" in shop.wheelsmith("plan", f"--missing-from={server.url}/typo", expect=2).stderr
            for wrong in (f"{server.url}/a/tiny", "pages/a/tiny", ".", "wheelhouse"):
                shop.wheelsmith("plan", f"--missing-from={wrong}", expect=2)
    publish(shop, "wheelhouse", "--to=./one", "--channel=all")
    with site(shop.folder / "one") as server:
        assert missing(server.url) == missing("one") == ["b-cp312"]
    mistyped = shop.wheelsmith("promote", "tiny", "1.0", "--from=./pagse", "--to=one", "--remove", expect=2)
    assert "there is no index there" in mistyped.stderr
    options = ["--missing-from=pages", "--until=audit", "-w", "more"]
    assert [cell["id"] for cell in gate.project.cells(*options)] == ["b-cp312"]
    publish(shop, "more", "--to=./pages", "-r.", "--config-dir=configs")
    assert (missing("pages"), gate.project.build(*options).stdout) == ([], "there is nothing to build\n")


def test_a_lock_fixes_the_newest_releases(project):
    def releases(*more):
        plan = project.shop.wheelsmith("plan", "--config-dir=configs", "--format=json", *more).stdout
        return [cell["against"]["torch"] for cell in json.loads(plan)["cells"]]

    make_extension(project)
    add_torch(project.shop, "2.14.0rc1")
    project.recipe('[matrix.against]\ntorch = "newest 2"\n[indexes]\nmain = "packages"')
    project.shop.wheelsmith("lock", "--config-dir=configs")
    add_torch(project.shop, "2.14.0")
    assert releases("--lock=wheelsmith.lock") == ["2.12", "2.13"] != releases()
    project.build("--lock=wheelsmith.lock", "--until=audit")
    release = ["wheelhouse", "--to=./index", "-r.", "--config-dir=configs"]
    assert publish(project.shop, *release, expect=1)["refusal_kinds"] == ["incomplete"]
    publish(project.shop, *release, "--lock=wheelsmith.lock")
    project.shop.wheelsmith("lock", "--config-dir=configs")
    assert releases("--lock=wheelsmith.lock", "--missing-from=index") == ["2.14"]
