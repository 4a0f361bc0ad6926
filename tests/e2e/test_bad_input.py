"""Files as people really save them."""

import json

import pytest
from repairing import repair
from workshop import INFO, RAW, sha256

RECIPE = '# Caf\u00e9\n[project]\nname = "a"\nversion = "1"\n\n[matrix]\npython = ["3.10"]\n'
PATCH = "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-old\n+new\n"
HARMLESS = {
    "bom": lambda text: b"\xef\xbb\xbf" + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "both": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
}
PLACEHOLDERS = {
    "HTML page": b"\n<!DOCTYPE html><h1>404</h1>",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\n",
}


@pytest.mark.parametrize("save", [*HARMLESS.values(), lambda text: text.replace(" = ", "\t=  ").rstrip().encode()])
def test_a_recipe_and_a_skip_list_however_saved(shop, save):
    skips = '[[skip]]\ntest = "a.py"\nreason = "b"\nversions = "<1"\n'

    def plan(encode):
        shop.write("wheelsmith.toml", encode(RECIPE + '[test]\nskips = "skips.toml"\n'))
        shop.write("skips.toml", encode(skips))
        return shop.wheelsmith("plan", "--format=json").text

    assert plan(save) == plan(str.encode)
    assert "end just short of 1" in plan(save)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (RECIPE.encode("utf-16"), "UTF-16"),
        (RECIPE.encode("utf-16-le"), "UTF-16"),
        (RECIPE.encode("latin-1"), "not UTF-8"),
        (RECIPE.replace("\n", "\r").encode(), "CR alone"),
        (RECIPE.replace("name = ", "name\u00a0= ").encode(), "no-break space"),
        (RECIPE.replace('"a"', "\u201ca\u201d").encode(), "curly quotes"),
        (RECIPE.replace('"3.10"', "3.10").encode(), "3.10 would be 3.1"),
        (RECIPE.replace('["3.10"]', "3.10").encode(), "3.10 would be 3.1"),
        (b"a." * 200_000 + b"a = 1", "nested deeper"),
        (b"a = [" + b"1," * 200 + b"{" + b"a." * 200_000 + b"a = 1}]", "nested deeper"),
        (b"a = " + b"[" * 200_000, "nested"),
        *((content, cause) for cause, content in PLACEHOLDERS.items()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_recipe_that_cannot_be_read_says_why(shop, content, cause):
    shop.write("wheelsmith.toml", content)
    error = shop.wheelsmith("plan", expect=2).stderr
    assert ("wheelsmith.toml" in error, cause in error) == (True, True), error


@pytest.mark.parametrize("save", HARMLESS.values())
def test_a_patch_however_saved(shop, save):
    assert "applies" in try_patch(shop, save(PATCH))
    assert "but for its line ends" in try_patch(shop, save(PATCH), checksum=sha256(PATCH), expect=2)


def try_patch(shop, patch, source=b"old\n", checksum=None, expect=0):
    shop.write("project/a.txt", source)
    checksum = checksum or sha256(patch)
    shop.write("a.patch", patch)
    shop.write("wheelsmith.toml", f'source.path = "project"\npatch = [{{ file = "a.patch", sha256 = "{checksum}" }}]')
    return shop.wheelsmith("patches", expect=expect).text


def test_patches_from_other_editors_and_checkouts(shop):
    assert "applies" in try_patch(shop, PATCH.rstrip())
    assert "applies" in try_patch(shop, HARMLESS["crlf"](PATCH), source=b"old\r\n")
    assert "CR alone" in try_patch(shop, PATCH.replace("\n", "\r"), expect=1)
    assert "no-break space" in try_patch(shop, PATCH.replace("-old", "\u00a0old"), expect=1)
    assert "is empty" in try_patch(shop, "\n", expect=1)


def test_dots_in_strings_are_no_nesting(shop):
    shop.write("wheelsmith.toml", f"{RECIPE}[test]\nimports = {json.dumps(['a.b.c.d'] * 4000)}")
    assert "cpu-cp310" in shop.wheelsmith("plan").stdout


@pytest.mark.usefixtures("with_python")
def test_what_an_editor_hides_is_named(shop):
    files = {f"{INFO}/entry_points.txt": "\ufeff[console_scripts]\na = pkg:main\n"}
    report = shop.wheelsmith("audit", shop.wheel(files, fields={"Requires-Python": ">=\u00a03.10"}), expect=1).stdout
    assert ("byte order mark" in report, "no-break space" in report) == (True, True)
    shop.write(".pypirc", "[mine]\nrepository = \u201chttp://127.0.0.1/\u201d")
    assert "curly quotes" in shop.wheelsmith("publish", "dist", "--to=mine", expect=2).stderr
    shop.write(".pypirc", "[mine]\nrepository = http://127.0.0.1/  # ours")
    assert "or a comment" in shop.wheelsmith("publish", "dist", "--to=mine", expect=2).stderr
    for line, cause in [("name =\u00a0'a'", "no-break space"), ("\nname = = 1", "a.eb:2: invalid syntax")]:
        assert cause in shop.wheelsmith("import-easyconfig", shop.write("a.eb", line), expect=2).stderr


def test_a_git_lfs_pointer_within_a_wheel(shop):
    pointer = PLACEHOLDERS["Git LFS"] + f"oid sha256:{'0' * 64}\nsize 12345\n".encode()
    assert shop.checks(shop.wheel({"pkg/weights.bin": pointer}, tag="py3-none-any")) == {"archive/lfs-pointer"}


@pytest.mark.parametrize("save", [*HARMLESS.values(), lambda text: text.replace("\n", "\r").encode()])
def test_a_pypirc_however_saved(shop, server, save):
    shop.write(".pypirc", save(f"[mine]\nrepository\t:  {server.url}/  \npassword=a#b\n"))
    assert (
        server.url
        in shop.wheelsmith(
            "publish", shop.wheel(tag="py3-none-any"), "--to=mine", "--allow-untested", "--dry-run"
        ).stdout
    )


def test_metadata_with_crlf_and_odd_spacing(shop):
    text = "Metadata-Version:2.4\r\nname:   pkg  \r\nVersion:\t1.0\r\nRequires-Python: >= 3.10\r\n\r\n"
    wheel = shop.wheel({f"{INFO}/METADATA": text, "pkg/one.so": shop.library("one.so")}, tag=RAW)
    assert shop.checks(repair(shop, wheel, "--require=six")) == set()


@pytest.mark.parametrize("command", [["audit"], ["inspect"], ["repair"], ["test"], ["publish", "--to=./index"]])
def test_a_wheel_that_a_download_spoilt(shop, command):
    wheel = shop.wheel(version="1.0+cu130")
    renamed = [(".whl", f"{copy}.whl", "browser") for copy in (" (1)", "(1)", "-1")]
    for old, new, cause in [*renamed, ("+", "%2B", "%2B back"), ("pkg", "pk\u00e9", "accents")]:
        done = shop.wheelsmith(*command, shop.write(wheel.name.replace(old, new), wheel), expect=None)
        assert (done.returncode in (1, 2), cause in done.text) == (True, True), done.text
    for cause, content in PLACEHOLDERS.items():
        done = shop.wheelsmith(*command, shop.write(wheel.name, content), expect=None)
        assert (done.returncode in (1, 2), cause in done.text) == (True, True), done.text


@pytest.mark.parametrize(("cause", "content"), PLACEHOLDERS.items())
def test_a_placeholder_for_a_source(project, cause, content):
    for checksum in ("0" * 64, sha256(project.shop.write("a.tar.gz", content))):
        project.recipe(source=f'path = "a.tar.gz"\nsha256 = "{checksum}"')
        assert cause in project.build(expect=2).text
