import pytest

RST = {"Description-Content-Type": "text/x-rst"}
PAGE = "https://github.com/team/pkg/blob/main/logo.png"


@pytest.mark.parametrize(
    ("readme", "check"),
    [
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
    assert finding["message"].startswith("line 3 ")
    assert finding["hint"] == "use https://github.com/team/pkg/raw/HEAD/docs/a.png"
