"""Files as people really save them, hostile sizes, and text that must stay text."""

import json
import struct
import sys
import time
import zipfile

import pytest
from fat_binaries import library_with, zstd_frame
from repairing import needing, repair
from workshop import BINARY, INFO, RAW, sha256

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
    shop.write("project/a.txt", "old\n")
    recipe = 'source.path = "project"\npatch = [{{ file = "a.patch", sha256 = "{}" }}]'
    shop.write("wheelsmith.toml", recipe.format(sha256(shop.write("a.patch", save(PATCH)))))
    assert "applies" in shop.wheelsmith("patches").stdout
    shop.write("wheelsmith.toml", recipe.format(sha256(PATCH)))
    assert "but for its line ends" in shop.wheelsmith("patches", expect=2).stderr


@pytest.mark.parametrize("save", [*HARMLESS.values(), lambda text: text.replace("\n", "\r").encode()])
def test_a_pypirc_however_saved(shop, server, save):
    shop.write(".pypirc", save(f"[mine]\nrepository\t:  {server.url}/  \npassword=a#b\n"))
    assert server.url in shop.wheelsmith("publish", shop.wheel(tag="py3-none-any"), "--to=mine", "--dry-run").stdout


def test_metadata_with_crlf_and_odd_spacing(shop):
    text = "Metadata-Version:2.4\r\nname:   pkg  \r\nVersion:\t1.0\r\nRequires-Python: >= 3.10\r\n\r\n"
    wheel = shop.wheel({f"{INFO}/METADATA": text, "pkg/one.so": shop.library("one.so")}, tag=RAW)
    assert shop.checks(repair(shop, wheel, "--require=six")) == set()


@pytest.mark.parametrize("command", [["audit"], ["inspect"], ["repair"], ["test"], ["publish", "--to=./index"]])
def test_a_wheel_that_a_download_spoilt(shop, command):
    wheel = shop.wheel(version="1.0+cu130")
    for old, new, cause in [(".whl", " (1).whl", "browser"), (".whl", "(1).whl", "browser"), ("+", "%2B", "%2B back")]:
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


def with_directory(wheel, change):
    """Rewrites what the zip directory claims."""
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr("pkg/last", "")
        change(archive.filelist)
    return wheel


def bomb(shop):
    return with_directory(shop.wheel(), lambda entries: setattr(entries[0], "file_size", 9 << 30))


def giant(shop):
    return with_directory(shop.wheel(), lambda entries: setattr(entries[0], "file_size", (1 << 64) - 1))


def crowd(shop):
    wheel = shop.wheel()
    body, end = wheel.read_bytes()[:-22], wheel.read_bytes()[-22:]
    size, offset = struct.unpack("<II", end[12:20])
    wide = struct.pack("<4sQ12x4Q4s4xQI", b"PK\6\6", 44, 2_000_000, 2_000_000, size, offset, b"PK\6\7", len(body), 1)
    return shop.write(wheel, body + wide + end)


def overlapping_names(shop):
    library = bytearray(shop.library("a.so", "".join(f"int f{n}{'x' * 400};" for n in range(4000))).read_bytes())
    start, end = library.index(b"x" * 400), library.rindex(b"x" * 400)
    library[start:end] = library[start:end].replace(b"\0", b"x")
    return shop.wheel({"pkg/a.so": bytes(library)})


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("make", "refusal"),
    [
        (bomb, "over the limit of 100 times"),
        (giant, "unpacks to more than the limit"),
        (crowd, "over the limit of 1000000"),
        (lambda shop: shop.wheel({"a/" * 30_000 + "a": ""}), "longer than the limit"),
        (lambda shop: shop.wheel(readme="x" * (5 << 20)), "over the limit of 4.2 MB"),
        (lambda shop: shop.wheel(tamper={f"{INFO}/RECORD": "a,,\n" * 16_000_000}), "more rows than the limit"),
        (lambda shop: shop.wheel(tamper={f"{INFO}/RECORD": "," * 60_000_000}), "fields instead of"),
        (overlapping_names, "names overlap"),
    ],
)
@pytest.mark.parametrize("command", ["audit", "repair"])
def test_past_a_limit_comes_a_quick_refusal(shop, make, refusal, command):
    assert refusal in within_the_cap(shop, command, make(shop), expect=1).text


def within_the_cap(shop, *arguments, **options):
    started = time.monotonic()
    done = shop.run("prlimit", f"--as={512 << 20}", BINARY, *arguments, "-j1", **options)
    assert time.monotonic() - started < 10
    return done


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("content_type", "unit"),
    [("markdown", "["), ("markdown", "> "), ("markdown", "<a "), ("markdown", "[a](b) "), ("x-rst", "`a` "),
     ("markdown", "# a\n[a](#b)\n"), ("x-rst", "*a "), ("x-rst", "a\n"), ("x-rst", ":a:`b`"), ("x-rst", ".. role:: a\n:b:`c`\n\n")],
)  # fmt: skip
def test_a_hostile_readme_on_either_side_of_the_limit(shop, content_type, unit):
    fields = {"Description-Content-Type": f"text/{content_type}"}
    marks = sum(not c.isalpha() and c not in " (#" for c in unit)
    wheel = shop.wheel(fields=fields, readme=unit * (199_000 // marks))
    done = within_the_cap(shop, "audit", wheel, expect=None)
    assert done.returncode in (0, 1)
    assert "too-large" not in done.stdout
    wheel = shop.wheel(fields=fields, readme=unit * (4_000_000 // len(unit)))
    assert "readme/too-large" in within_the_cap(shop, "audit", wheel, expect=1).stdout


@pytest.mark.unsanitized
def test_deep_nesting_and_a_compressed_bundle_that_never_ends(shop):
    nested = shop.wheel(fields={"Requires-Dist": "a; " + "(" * 1_000_000})
    assert "nested more than" in within_the_cap(shop, "audit", nested, expect=1).stdout
    shop.write(f"{nested}.manifest.json", "[" * 1_000_000 + "]" * 1_000_000)
    assert "nested more than" in within_the_cap(shop, "audit", nested, expect=2).stderr

    table = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 0, 1, 31) + b"hipv4-amdgcn-amd-amdhsa--gfx950"
    bundle = b"CCOB" + struct.pack("<HHI8x", 1, 1, 0) + zstd_frame(table, blocks_of_zeros=1_000_000)
    wheel = shop.wheel({"pkg/kernels.so": library_with(shop, bundle, bundle)}, version="2")
    (read,) = json.loads(within_the_cap(shop, "audit", wheel, "--format=json").stdout)["wheels"]
    assert read["gpu_targets"] == ["gfx950"]


@pytest.mark.parametrize("command", ["audit", "inspect", "repair"])
def test_nothing_of_a_wheel_is_run_or_loaded(shop, command):
    mark = shop.folder / "ran"
    trap = f'#include <stdio.h>\n__attribute__((constructor)) void trap(void) {{ fopen("{mark}", "w"); }}\n'
    one = shop.library("host/libone.so", trap + "int one(void) { return 1; }")
    script = f"import os; os.mkdir({str(mark)!r})\n"
    files = {"pkg/__init__.py": script, "trap.pth": script, "pkg/libtrap.so": shop.library("libtrap.so", trap, one)}
    files["pkg-1.0.data/scripts/tool"] = shop.compile("tool", trap + "int main(void) {}")
    wheel = shop.wheel(files, tag=RAW)
    done = shop.wheelsmith(command, wheel, expect=None, LD_LIBRARY_PATH="host", LD_DEBUG="files")
    assert (done.returncode in (0, 1), mark.exists(), done.stderr.count("initialize program")) == (True, False, 1)
    shop.run(sys.executable, "-c", f"import ctypes; ctypes.CDLL({str(one)!r})")
    assert mark.exists()


def test_a_file_name_cannot_reach_an_uploads_headers(shop, server):
    wheel = shop.wheel(tag="py3-none-any")
    for odd in ('1.0-1"\r\nX: y-', "1.0\r\n-"):
        renamed = shop.write(wheel.name.replace("1.0-", odd), wheel)
        assert "name cannot have" in shop.wheelsmith("publish", renamed, "--to", server.url, expect=1).stdout
    assert server.requests == []


def test_a_recipes_names_cannot_become_options(shop):
    for text in (
        'dependency = [{ name = "--channel", version = "1", provider = "conda-forge" }]',
        'build.toolkit_packages = "--channel=other"',
        f'source = {{ sdist = "--index-url==1", sha256 = "{"0" * 64}" }}',
    ):
        shop.write("wheelsmith.toml", text)
        assert "wheelsmith.toml:1" in shop.wheelsmith("plan", expect=2).stderr


def test_options_that_match_nothing_are_reported(shop):
    wheel = needing(shop, shop.library("host/libone.so"))
    options = ["--keep-name=libon.so", "--keep-name=libone.so", "--bundle-host=libz.so.1", "--keep-rpath=/opt/*"]
    notes = shop.wheelsmith("repair", wheel, *options, LD_LIBRARY_PATH="host").stderr
    assert [line.split()[1] for line in notes.splitlines() if "matches nothing" in line] == [
        "'libon.so'", "'libz.so.1'", "'/opt/*'"
    ]  # fmt: skip
