"""Uploads and S3, against servers on loopback."""

import base64
import hashlib
import json
import sys
import urllib.request
from datetime import UTC, datetime, timedelta

import pytest
from publishing import UNTESTED, kill_again_and_again, publish, release, results, start
from servers import PASSWORD, Mock, Tunnel, free_port, job_with_identity, mock, own_authority, serving
from workshop import sha256


def fetch(url, data=None, method=None, **headers):
    request = urllib.request.Request(url, data, headers, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return response.read()


@pytest.fixture(params=["pypiserver", "pypiserver with md5", "devpi"])
def repository(request, shop, outside_tools):
    """The upload address and the simple index."""
    port = free_port()
    if request.param == "devpi":
        shop.run(outside_tools / "devpi-init", "--serverdir=data", "--no-root-pypi", "--root-passwd=admin")
        command = [
            outside_tools / "devpi-server",
            "--serverdir=data",
            "--host=127.0.0.1",
            f"--port={port}",
            "--offline-mode",
        ]
    else:
        shop.write("passwords", "me:{SHA}" + base64.b64encode(hashlib.sha1(PASSWORD.encode()).digest()).decode())
        shop.write("data/README", "")
        algorithm = "md5" if "md5" in request.param else "sha256"
        command = [
            outside_tools / "pypi-server",
            "run",
            "-i127.0.0.1",
            f"-p{port}",
            "-Ppasswords",
            "--disable-fallback",
        ]
        command += [f"--hash-algo={algorithm}", "data"]
    with serving(command, port, shop.folder / "server.log") as url:
        if request.param != "devpi":
            yield url, f"{url}/simple"
            return
        headers = {
            "Content-Type": "application/json",
            "Authorization": "Basic " + base64.b64encode(b"root:admin").decode(),
        }
        fetch(f"{url}/me", json.dumps({"password": PASSWORD}).encode(), "PUT", **headers)
        fetch(f"{url}/me/stable", json.dumps({"volatile": False, "bases": []}).encode(), "PUT", **headers)
        yield f"{url}/me/stable/", f"{url}/me/stable/+simple"


def test_uploading_to_a_real_server(shop, repository):
    url, simple = repository
    shop.write(
        ".pypirc",
        f"\ufeff[distutils]\r\nindex-servers =\r\n  ours\r\n[ours]\r\n"
        f"repository: {url}\r\nusername = me\r\npassword = {PASSWORD}\r\n",
    )
    *early, late = release(shop, range(10, 15), "1.0+cu130", size=1_000_000)
    assert (
        "did not let"
        in shop.wheelsmith("publish", UNTESTED, late, "--to=ours", expect=2, TWINE_PASSWORD="wrong").stderr
    )
    assert (
        "--check-url"
        in shop.wheelsmith("publish", UNTESTED, late, "--to=ours", f"--check-url={simple}x", expect=2).stderr
    )
    assert publish(shop, late, "--to=ours", "--dry-run")["notes"] == []
    kill_again_and_again(shop, *early, "--to=ours", f"--check-url={simple}")
    front_page = publish(shop, early[0], "--to=ours", "--dry-run", f"--check-url={url}")
    assert results(front_page) == ["already_there"] or "could not look up" in front_page["notes"][0]
    assert results(publish(shop, early[0], late, "--to", url, "--python=3.10-3.14")) == ["already_there", "sent"]
    shop.run(sys.executable, "-m", "pip", "--isolated", "download", "--index-url", simple, "--dest=back", "pkg")
    assert sha256(shop.folder / "back" / early[2].name) == sha256(early[2])
    assert "has other bytes" in publish(shop, *release(shop, [12], "1.0+cu130"), "--to=ours", expect=1)["refusals"][0]


def test_the_form_retries_and_the_rules_of_pypi(shop):
    fields = {"Classifier": ["Topic :: Utilities", "Typing :: Typed"], "Project-URL": "Home, https://example.org"}
    (wheel,) = release(shop, [12], fields=fields, readme="Caf\u00e9.")
    with mock() as index:
        options = ["--to", f"{index.url}/legacy/"]
        assert not publish(shop, *release(shop, [12], "1.0+cu130"), *options, expect=1)["audit"]["ok"]
        index.faults += [(503, {}), (429, {"Retry-After": "1"})]
        done = shop.wheelsmith("publish", UNTESTED, wheel, *options, TWINE_PASSWORD=PASSWORD + "\n")
    assert (done.stderr.count("trying again"), "secret" in done.text) == (2, False)
    assert index.forms[0].items() >= {
        ":action": [b"file_upload"], "pyversion": [b"cp312"], "name": [b"pkg"], "requires_python": [b">=3.10"],
        "classifiers": [b"Topic :: Utilities", b"Typing :: Typed"], "project_urls": [b"Home, https://example.org"],
        "description": ["Caf\u00e9.".encode()], "sha256_digest": [sha256(wheel).encode()],
        "content": [wheel.read_bytes()],
    }.items()  # fmt: skip


@pytest.mark.parametrize("metadata_version", ["2.1", "2.4", "2.5"])
def test_the_form_is_the_one_that_twine_sends(shop, outside_tools, metadata_version):
    fields = {
        "Metadata-Version": metadata_version, "Name": "My_pkg", "Keywords": "a,b ,  c d", "Summary": "Caf\u00e9 ",
        "License": "One\n        two\n        \n        three", "Project-URL": "Home ,https://example.org/a,b",
        "License-File": "LICENSE", "Import-Name": "my_pkg" if metadata_version == "2.5" else None, "Platform": "linux",
    }  # fmt: skip
    wheel = shop.wheel(
        {"my_pkg-1.0.dist-info/licenses/LICENSE": "x"}, name="my_pkg", fields=fields, readme="A\r\n\nb\n"
    )
    with mock() as index:
        shop.environment["TWINE_PASSWORD"] = PASSWORD
        publish(shop, wheel, "--to", f"{index.url}/legacy/")
        shop.run(outside_tools / "twine", "upload", "--repository-url", f"{index.url}/legacy/", "-u__token__", wheel)
    ours, twines = index.forms
    assert ours == twines


def listed(wheel, days_ago):
    time = (datetime.now(UTC) - timedelta(days=days_ago)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    hashes = {"sha256": sha256(wheel)}
    return {"filename": wheel.name, "url": wheel.name, "hashes": hashes, "yanked": False, "upload-time": time}


def test_the_simple_index_is_not_on_the_upload_host(shop):
    first, second = release(shop)
    with mock() as index:
        options = ["--to", f"http://upload.localhost:{index.server_port}/legacy/", "--python=3.11,3.12", "--dry-run"]

        def report(*wheels, expect=0):
            return publish(shop, *wheels, *options, expect=expect, TWINE_PASSWORD=PASSWORD)

        assert report(first, second)["notes"] == []
        index.files = [listed(first, 1)]
        assert (report(second)["notes"], results(report(first, second))) == ([], ["already_there", "would_be_sent"])
        assert index.requests[-1] == ("/simple/pkg/", None)
        for age, words in ((12, "ends at"), (15, "ended at")):
            index.files = [listed(first, age)]
            assert ["14 days" in note and words in note for note in report(second)["notes"]] == [True]
        index.files.append(listed(second, 1))
        assert report(second)["notes"] == []
        index.files[1]["hashes"]["sha256"] = sha256("other")
        assert "has other bytes" in report(second, expect=1)["refusals"][0]
        index.files = None
        assert "could not look up" in report(first, second)["notes"][0]
        assert "could not look up" in report(second, expect=1)["notes"][0]


@pytest.mark.parametrize(
    ("kind", "page", "notes", "result"),
    [
        ("text/html", "<h1>Sign in</h1>Quick links for staff: <a href='/help'>Help</a>", 1, "would_be_sent"),
        ("application/json", '{"error": "x"}', 1, "would_be_sent"),
        ("text/html", "<title>Links for pkg</title>", 0, "would_be_sent"),
        ("text/html", '<A\nHREF="../NAME#sha256=HASH">NAME</A>', 0, "already_there"),
    ],
)
def test_only_a_projects_page_counts_as_a_look(shop, kind, page, notes, result):
    (wheel,) = release(shop, [12])

    class OnePage(Mock):
        def do_GET(self):
            self.reply(200, page.replace("NAME", wheel.name).replace("HASH", sha256(wheel)), {"Content-Type": kind})

    with mock(OnePage) as server:
        report = publish(shop, wheel, "--to", server.url, "--dry-run")
    assert (len(report["notes"]), results(report)) == (notes, [result])


def test_the_index_is_asked_whether_an_upload_arrived(shop):
    with mock() as index:
        arguments = ["publish", UNTESTED, "--to", f"{index.url}/legacy/"]
        index.listed_hash = sha256("other")
        done = shop.wheelsmith(*arguments, *release(shop, [12]), expect=1, TWINE_PASSWORD=PASSWORD)
        assert "has other bytes" in done.text
        index.files.clear()
        index.faults.append((200, {}))
        done = shop.wheelsmith(*arguments, *release(shop, [12], "2.0"), expect=2, TWINE_PASSWORD=PASSWORD)
        assert "its index does not list it" in done.stderr


def test_credentials_go_nowhere_else(shop):
    (wheel,) = release(shop, [12])

    def error(url, **variables):
        done = shop.wheelsmith("publish", UNTESTED, wheel, "--to", url, expect=2, TWINE_PASSWORD=PASSWORD, **variables)
        assert "secret" not in done.text
        return done.stderr

    with mock() as index, mock() as other:
        index.faults.append((307, {"Location": other.url}))
        assert "follow no redirect" in error(index.url)
        assert "do not belong in an address" in error(index.url.replace("//", "//me:secret@"))
        # With this proxy, not even a faulty guard could send anything beyond loopback.
        assert "unencrypted" in error("http://index.invalid/", http_proxy=other.url)
        assert other.requests == []
    shop.write(".pypirc", "[ours]\nsecret\n")
    assert ".pypirc:2" in error("ours")


def test_trusted_publishing_renews_its_token(shop):
    with mock() as index, mock() as provider:
        done = shop.wheelsmith(
            "publish", UNTESTED, *release(shop), "--to", f"{index.url}/legacy/", **job_with_identity(provider)
        )
    assert (len(index.forms), len(provider.requests), "secret" in done.text) == (2, 2, False)


def test_a_private_authority_and_a_proxy(shop):
    tls = own_authority(shop)
    with mock(tls=tls) as index, mock(Tunnel) as proxy:
        arguments = ["publish", UNTESTED, *release(shop, [12]), "--to", index.url]
        assert "certificate" in shop.wheelsmith(*arguments, expect=2, TWINE_PASSWORD=PASSWORD).stderr
        shop.wheelsmith(*arguments, TWINE_PASSWORD=PASSWORD, TWINE_CERT="ca.pem", https_proxy=proxy.url)
    assert len(index.forms) == 1
    assert set(proxy.requests) == {index.url.removeprefix("https://")}


def test_a_real_s3_server(shop, s3):
    staging = "--to=s3://wheels/staging"
    large = release(shop, [12], "1.0+cu130", size=70_000_000)
    assert (
        "HTTP 403"
        in shop.wheelsmith("publish", UNTESTED, *large, staging, expect=2, AWS_SECRET_ACCESS_KEY="wrong").stderr
    )
    kill_again_and_again(shop, *large, staging)
    others = [wheel for minor in range(1, 6) for wheel in release(shop, [12], f"0.{minor}+cu130")]
    assert [run.wait() for run in [start(shop, wheel, staging) for wheel in others]] == [0] * 5
    assert fetch(f"{s3}/wheels/staging/cu130/pkg/index.html").count(b"<a ") == 6
    assert (
        "has other bytes" in publish(shop, *release(shop, [12], "0.1+cu130", size=1), staging, expect=1)["refusals"][0]
    )

    shop.wheelsmith(
        "promote", UNTESTED, "pkg", "1.0", "--from=s3://wheels/staging", "--to=s3://wheels/release", "--remove"
    )
    page = f"{s3}/wheels/release/cu130/pkg/index.html"
    shop.run(
        sys.executable, "-m", "pip", "--isolated", "download", "--no-index", "--find-links", page, "--dest=back", "pkg"
    )
    assert sha256(shop.folder / "back" / large[0].name) == sha256(large[0])
    assert fetch(f"{s3}/wheels/staging/cu130/pkg/index.html").count(b"<a ") == 5
