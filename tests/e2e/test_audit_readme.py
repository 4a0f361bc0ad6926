import socket
import time

import pytest

RST = {"Description-Content-Type": "text/x-rst"}
PAGE = "https://github.com/team/pkg/blob/main/logo.png"


@pytest.mark.parametrize(
    ("readme", "check"),
    [
        ("![a](data:image/png;base64,AAAA)", "readme/relative-image"),
        (f"![a]({PAGE}?raw=false)", "readme/page-as-image"),
        ("![a](logo.png)", "readme/relative-image"),
        ("![a][b]\n\n[b]: /docs/logo.png", "readme/relative-image"),
        ("Text <IMG alt='a > b'\nSRC=logo.png> text", "readme/relative-image"),
        ("[a](docs/guide.md#top)", "readme/relative-link"),
        ('<a href="LICENSE">a</a>', "readme/relative-link"),
        (f"![a]({PAGE})", "readme/page-as-image"),
        ("![a](https://git.example.org/team/pkg/-/blob/main/logo.png)", "readme/page-as-image"),
        (f"![a]({PAGE}?raw=true) [b]({PAGE}) [c](mailto:a@example.org) ![d](//example.org/d.png)", None),
        ("`![a](b.png)`\n\n    ![a](b.png)\n\n<!-- <img src=b.png> -->", None),
        ("A footnote[^1].\n\n[^1]: Text", None),
    ],
)
def test_markdown(shop, readme, check):
    assert shop.checks(shop.wheel(readme=readme)) == {check} - {None}


@pytest.mark.parametrize(
    ("readme", "check"),
    [
        (".. |a| image::\n   logo.png", "readme/relative-image"),
        (f".. figure:: {PAGE}", "readme/page-as-image"),
        ("See `the guide <guide.rst>`_.", "readme/relative-link"),
        (".. _guide: guide.rst", "readme/relative-link"),
        ("Code::\n\n  .. image:: a.png\n\n.. code:: rst\n\n   `a <b>`_\n\n``<b>`_``", None),
    ],
)
def test_restructured_text(shop, readme, check):
    assert shop.checks(shop.wheel(readme=readme, fields=RST)) == {check} - {None}


def test_the_working_address_is_suggested(shop):
    wheel = shop.wheel(
        readme="# Title\n\n![a](./docs/a.png)", fields={"Project-URL": "Bugs, https://github.com/team/pkg/issues"}
    )
    finding = shop.only_finding("readme/relative-image", wheel)
    assert finding["message"].endswith("'./docs/a.png' (line 3)")
    assert finding["hint"] == "use https://github.com/team/pkg/raw/HEAD/docs/a.png"


@pytest.mark.parametrize(
    ("link", "sound"),
    [
        ("#how-to-use-it", True),
        ("#notes-1", True),
        ("#Own", True),
        ("#-emoji", True),
        ("#usage", False),
        ("#notes-2", False),
    ],
)
def test_anchors(shop, link, sound):
    readme = f'# How to *use* `it`?\n# Notes\n# Notes\n# 🔥 Emoji\n<a name="own"></a>\n\n[a]({link})'
    assert shop.checks(shop.wheel(readme=readme)) == (set() if sound else {"readme/dead-anchor"})


@pytest.mark.parametrize(
    ("content_type", "readme", "check"),
    [
        (None, "Text.", None),
        (None, "# Title\n\n[a](https://example.org)", "readme/wrong-content-type"),
        ("text/x-rst", "# Title\n\n[a](https://example.org)", "readme/wrong-content-type"),
        ("text/markdown", ".. image:: https://example.org/a.png", "readme/wrong-content-type"),
        ("text/md", "Text.", "readme/does-not-render"),
        ("text/markdown; charset=latin-1", "Text.", "readme/does-not-render"),
        ("text/x-rst", ".. toctree::\n\n   guide", "readme/does-not-render"),
        ("text/x-rst", "See :ref:`guide`.", "readme/does-not-render"),
        ("text/x-rst", "A long title\n====", "readme/does-not-render"),
        ("text/x-rst", "See `the guide`_.", "readme/does-not-render"),
        ("text/x-rst", "See guide_.", "readme/does-not-render"),
        ("text/x-rst", "A |badge|", "readme/does-not-render"),
        ("text/x-rst", "Pass *args.", "readme/does-not-render"),
        ("text/x-rst", "Run ``it.", "readme/does-not-render"),
        ("text/x-rst", "Use\n===\n\n`Use`_, :pep:`8`, `The\nguide`_.\n\n.. _the guide: https://example.org", None),
    ],
)
def test_content_types(shop, content_type, readme, check):
    assert shop.checks(shop.wheel(readme=readme, fields={"Description-Content-Type": content_type})) == {check} - {None}


def test_online(shop, server):
    server.files |= {"/page": b"<html>" * 999, "/a.png": b"\x89PNG"}
    links = ["[a]({}/page#top)", "![a]({}/a.png)", "![a]({}/page)", "bare: {}/gone"]
    wheel = shop.wheel(readme="\n\n".join(link.format(server.url) for link in links))
    assert (shop.checks(wheel), server.requests) == (set(), [])
    findings = shop.audit(wheel, "--online")["findings"]
    assert [finding["message"].partition(server.url)[2] for finding in findings] == [
        "/page serves 'text/html', not an image",
        "/gone gives HTTP status 404",
    ]
    assert ({finding["check"] for finding in findings}, len(server.requests)) == ({"readme/broken-link"}, 3)


def test_a_silent_host_gets_two_requests_at_a_time_and_a_time_limit(shop):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        wheel = shop.wheel(readme=" ".join(f"[a](http://127.0.0.1:{silent.getsockname()[1]}/{n})" for n in range(4)))
        start = time.monotonic()
        assert shop.checks(wheel, "--online", "--link-timeout=1") == {"readme/unverified-link"}
        assert time.monotonic() - start > 1.9


def test_relative_links_are_one_finding(shop):
    message = shop.only_finding("readme/relative-link", shop.wheel(readme="[a](A.md)\n\n[b](B.md)"))["message"]
    assert message.endswith("A.md (line 1), B.md (line 3)")
