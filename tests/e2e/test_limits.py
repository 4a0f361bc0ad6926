"""Hostile sizes."""

import gzip
import json
import struct
import tarfile
import time
import zipfile

import pytest
from fat_binaries import library_with, zstd_frame
from workshop import BINARY, INFO, sha256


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
        (lambda shop: shop.wheel(readme="x" * (5 << 20)), "over the limit of 4 MiB"),
        (lambda shop: shop.wheel(fields={"Requires-Dist": ["a"] * 30_000}), "more fields than the limit"),
        (lambda shop: shop.wheel({f"{INFO}/WHEEL": "Tag: " + "-".join(["a." * 400 + "a"] * 3)}), "more tags than"),
        (lambda shop: shop.wheel(tamper={f"{INFO}/RECORD": "a,,\n" * 16_000_000}), "more rows than the limit"),
        (lambda shop: shop.wheel(tamper={f"{INFO}/RECORD": "," * 60_000_000}), "fields instead of"),
        (overlapping_names, "names overlap"),
    ],
)
@pytest.mark.parametrize("command", ["audit", "repair"])
def test_past_a_limit_comes_a_quick_refusal(shop, make, refusal, command):
    assert refusal in within_the_cap(shop, command, make(shop), expect=1).text


@pytest.mark.unsanitized
@pytest.mark.usefixtures("with_python")
def test_what_grows_without_a_large_file(shop):
    clauses = shop.wheel(fields={"Requires-Python": ">1," * 1_300_000 + ">1"})
    assert "Requires-Python" in within_the_cap(shop, "audit", clauses, expect=1).stdout
    shop.write("a.toml", 'vars.v0 = "x"\n' + "".join(f'vars.v{n + 1} = "{f"{{{{v{n}}}}}" * 2}"\n' for n in range(40)))
    assert "longer than the limit" in within_the_cap(shop, "plan", "-r", "a.toml", expect=2).stderr
    shop.write("a.eb", "".join(f"a{n} = 1\n" for n in range(100_000)))
    assert "more names than the limit" in within_the_cap(shop, "import-easyconfig", "a.eb", expect=2).stderr


@pytest.mark.unsanitized
def test_a_wheel_that_memory_is_too_small_for_is_named(shop):
    wheel = shop.wheel(tamper={f"{INFO}/RECORD": "".join(f"{n},,\n" for n in range(999_000))})
    assert f"{wheel}: memory ran out" in within_the_cap(shop, "audit", wheel, expect=2).stderr


@pytest.mark.unsanitized
def test_a_source_archive_with_too_many_members(project):
    folder = tarfile.TarInfo("a")
    folder.type = tarfile.DIRTYPE
    archive = project.shop.write("a.tgz", gzip.compress(folder.tobuf() * 1001) * 1000)
    project.recipe(source=f'path = "a.tgz"\nsha256 = "{sha256(archive)}"')
    assert "more members than the limit" in within_the_cap(project.shop, *project.arguments(), expect=2).stdout


def within_the_cap(shop, *arguments, **options):
    started = time.monotonic()
    done = shop.run("prlimit", f"--as={512 << 20}", BINARY, *arguments, **options)
    assert time.monotonic() - started < 10
    return done


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("content_type", "unit"),
    [("markdown", "["), ("markdown", "> "), ("markdown", "<a "), ("markdown", "[a](b) "), ("x-rst", "`a` "),
     ("markdown", "# a\n[a](#b)\n"), ("x-rst", "*a "), ("x-rst", "a\n"), ("x-rst", ":a:`b`"),
     ("x-rst", ".. role:: a\n:b:`c`\n\n")],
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
    bundle = b"CCOB" + struct.pack("<HHI8x", 1, 1, 2**32 - 1) + zstd_frame(table, blocks_of_zeros=1_000_000)
    wheel = shop.wheel({"pkg/kernels.so": library_with(shop, bundle, bundle)}, version="2")
    (read,) = json.loads(within_the_cap(shop, "audit", wheel, "--format=json").stdout)["wheels"]
    assert read["gpu_targets"] == ["gfx950"]
