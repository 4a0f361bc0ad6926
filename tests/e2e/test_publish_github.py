"""A static index whose files are release assets, against a mock of GitHub."""

import json
import time

import pytest
from mock_github import TOKEN, add_asset, add_release, hold_to_description, mock_github
from publishing import UNTESTED, installed_version, kill_again_and_again, publish, release, results, start
from workshop import sha256

FILES_TO = "--files-to=github://us/frame"


@pytest.fixture
def github(shop):
    with mock_github() as server:
        shop.environment |= {"GITHUB_API_URL": server.url, "GITHUB_TOKEN": TOKEN}
        yield server
        assert not any(server.downloads.requests), "the token went to the host of the downloads"


def wheels_by_tag(github):
    found = {release["tag_name"]: [] for release in github.releases.values()}
    for asset in github.assets.values():
        if asset["name"].endswith(".whl"):
            found[github.releases[asset["release"]]["tag_name"]].append(asset["name"].split("-")[1])
    return found


def assert_links_hold(shop, github, index="pages"):
    whole = {sha256(it["data"]) for it in github.assets.values() if not github.releases[it["release"]]["draft"]}
    for page in shop.folder.glob(f"{index}/*/pkg/index.json"):
        assert {file["hashes"]["sha256"] for file in json.loads(page.read_text())["files"]} <= whole


def test_installers_follow_the_links_and_the_traffic_is_as_github_describes_it(shop, github):
    github.tags.add("v1.1")
    add_release(github, tag_name="v1.2", draft=True)
    github.faults += [("POST /repos", 403, {"Retry-After": "1"}), (".whl&", 502, {})]
    wheels = [wheel for version in ("1.0", "1.1", "1.2") for wheel in release(shop, [12], version + "+cu130")]
    index = publish(shop, *wheels, "--to=./pages", FILES_TO)["wheels"][0]["index_url"]
    assert wheels_by_tag(github) == {
        "pkg-1.0": ["1.0+cu130"],
        "v1.1": ["1.1+cu130"],
        "v1.2": [],
        "pkg-1.2": ["1.2+cu130"],
    }
    assert (github.faults, list(shop.folder.glob("pages/**/*.whl"))) == ([], [])
    shop.wheelsmith("yank", "pkg", "1.2", "--from=pages", GITHUB_TOKEN="")
    for installer in ("pip", "uv"):
        github.requests.clear()
        assert installed_version(shop, installer, index) == "1.1+cu130"
        assert any(request.endswith(".whl.metadata") for request in github.requests)
    hold_to_description(github.documents)


@pytest.mark.parametrize("has_digests", [True, False])
def test_no_asset_is_replaced_even_if_only_another_index_lists_it(shop, github, has_digests):
    github.has_digests = has_digests
    (wheel,) = release(shop, [12], "1.0+cu130")
    publish(shop, wheel, "--to=./pages", FILES_TO)
    assert results(publish(shop, wheel, "--to=./other", FILES_TO)) == ["already_there"]
    release(shop, [12], "1.0+cu130", size=1)
    for index in ("./pages", "./third"):
        assert publish(shop, wheel, "--to", index, FILES_TO, expect=1)["refusal_kinds"] == ["conflict"]
    assert_links_hold(shop, github)


def test_the_same_command_finishes_after_a_kill_and_rivals_lose_nothing(shop, github):
    wheels = release(shop, [11, 12], "1.0+cu130", size=300_000)
    kill_again_and_again(shop, *wheels, "--to=./pages", FILES_TO, check=lambda: assert_links_hold(shop, github))
    assert wheels_by_tag(github) == {"pkg-1.0": ["1.0+cu130"] * 2}
    rivals = [start(shop, *release(shop, [12], f"2.0+cu1{it}0"), f"--to=./index{it}", FILES_TO) for it in range(3)]
    assert [rival.wait() for rival in rivals] == [0] * 3
    for number in range(3):
        assert installed_version(shop, "uv", f"file://{shop.folder}/index{number}/cu1{number}0") == f"2.0+cu1{number}0"


def test_an_asset_stays_for_as_long_as_an_index_links_to_it(shop, github):
    nights = [f"1.dev2026010{day}" for day in (1, 2, 3)]
    publish(shop, *[release(shop, [12], night + "+cu130")[0] for night in nights], "--to=./pages", FILES_TO)
    shop.wheelsmith("promote", UNTESTED, "pkg", nights[0], "--from=pages", "--to=./final", FILES_TO)
    assert "set GH_TOKEN" in shop.wheelsmith("prune", "pages", "--keep=1", expect=2, GITHUB_TOKEN="").stderr
    assert "another index links to it" in shop.wheelsmith("prune", "pages", "--keep=1").stderr
    assert wheels_by_tag(github) == {f"pkg-{night}": [night + "+cu130"] for night in (nights[0], nights[2])}
    assert_links_hold(shop, github, "final")
    shop.wheelsmith("promote", UNTESTED, "pkg", nights[0], "--from=final", "--to=./local", "--remove")
    assert (list(wheels_by_tag(github)), len(list(shop.folder.glob("local/**/*.whl")))) == ([f"pkg-{nights[2]}"], 1)


@pytest.mark.parametrize("obstacle", ["immutable", "full"])
def test_further_files_get_another_release(shop, github, obstacle, monkeypatch):
    github.is_immutable = obstacle == "immutable"
    first, second = release(shop, [11, 12], "1.0+cu130")
    publish(shop, first, "--to=./pages", FILES_TO)
    if obstacle == "full":
        monkeypatch.setattr("mock_github.PAGE_SIZE", 500)
        for number in range(990):
            add_asset(github, 1, str(number))
    index = publish(shop, first, second, "--to=./pages")["wheels"][0]["index_url"]
    assert wheels_by_tag(github) == {"pkg-1.0": ["1.0+cu130"], "pkg-1.0-part2": ["1.0+cu130"]}
    assert installed_version(shop, "pip", index) == "1.0+cu130"


def test_a_renamed_asset_is_linked_only_if_it_is_still_that_wheel(shop, github):
    github.rename = lambda name: name.replace("+gfx", ".gfx").replace("pkg", "Pkg")
    index = publish(shop, *release(shop, [12], "1.0+cu130"), "--to=./pages", FILES_TO)["wheels"][0]["index_url"]
    assert "/Pkg-1.0" in (shop.folder / "pages/cu130/pkg/index.html").read_text()
    assert installed_version(shop, "pip", index) == "1.0+cu130"
    done = shop.wheelsmith("publish", UNTESTED, *release(shop, [12], "1.0+gfx950"), "--to=./pages", expect=1)
    assert ("has renamed" in done.stderr, list(shop.folder.glob("pages/gfx950/*/index.*"))) == (True, [])


def test_the_token_goes_nowhere_else_and_errors_say_what_to_do(shop, github):
    def error(*more, **variables):
        done = shop.wheelsmith("publish", UNTESTED, *release(shop, [12]), "--to=./pages", *more, expect=2, **variables)
        assert "secret" not in done.text
        return done.stderr

    assert "write it as github://OWNER/REPO" in error("--files-to=github://us/../x")
    assert "The token is wrong" in error(FILES_TO, GH_TOKEN="old-secret")
    assert "Check the repository's name" in error("--files-to=github://us/typo")
    github.faults.append(("GET", 403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3000}))
    assert "rate limit lasts until" in error(FILES_TO)
    github.uploads = github.downloads.url.replace("127.0.0.1", "localhost")
    assert "none of its own hosts" in error(FILES_TO)
    assert github.downloads.requests == []
