import os
import zipfile

import pytest
from workshop import INFO, PORTABLE, add_member, record_hash, sha256

PURE = "py3-none-any"


def test_a_sound_wheel(shop):
    wheel = shop.wheel({"pkg/a,b é.txt": "text"}, tag=PURE)
    report = shop.audit(wheel)
    assert (report["schema"], report["ok"], report["findings"]) == (1, True, [])
    assert report["wheels"][0].items() >= {"file": wheel.name, "sha256": sha256(wheel), "platform": None}.items()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda whole: whole[:-30], "cut short"),
        (lambda _: b"", "empty"),
        (lambda _: b"<!DOCTYPE html><title>404</title>", "HTML"),
        (lambda _: b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ],
)
def test_what_is_no_archive_gives_one_error_and_blocks_the_rest(shop, content, message):
    wheel = shop.wheel()
    wheel.write_bytes(content(wheel.read_bytes()))
    assert message in shop.only_finding("archive/unreadable", wheel)["message"]
    report = shop.audit(wheel, "--ignore=archive")
    assert not report["ok"]
    assert "record/content-mismatch" in report["wheels"][0]["blocked"]


@pytest.mark.parametrize(("offset", "check"), [(30, "archive/ambiguous-member"), (60, "archive/damaged-member")])
def test_a_flipped_bit(shop, offset, check):
    wheel = shop.wheel({"pkg/__init__.py": "".join(map(str, range(999)))})
    data = bytearray(wheel.read_bytes())
    data[offset] ^= 1
    wheel.write_bytes(data)
    assert shop.only_finding(check, wheel)["path"] == "pkg/__init__.py"


def test_a_member_that_is_there_twice(shop):
    wheel = shop.wheel()
    with zipfile.ZipFile(wheel, "a") as archive:
        add_member(archive, "pkg/__init__.py", b"")
    assert shop.checks(wheel) == {"archive/duplicate-member"}


@pytest.mark.parametrize("name", ["/etc/x", "pkg/../../x", "pkg\\x", "C:/x"])
def test_unsafe_paths(shop, name):
    assert shop.checks(shop.wheel({name: ""})) == {"archive/unsafe-path"}


@pytest.mark.parametrize(
    ("tamper", "check"),
    [
        ({"pkg/__init__.py": "changed"}, "record/content-mismatch"),
        ({"pkg/__init__.py": None}, "record/listing-mismatch"),
        ({"pkg/new.py": ""}, "record/listing-mismatch"),
        ({f"{INFO}/RECORD": None}, "record/unreadable"),
        ({f"{INFO}/RECORD": "a,b\n"}, "record/unreadable"),
    ],
)
def test_record(shop, tamper, check):
    assert shop.checks(shop.wheel(tamper=tamper)) == {check}


@pytest.mark.parametrize(("algorithm", "checks"), [("sha512", set()), ("md5", {"record/content-mismatch"})])
def test_record_with_another_hash(shop, algorithm, checks):
    with zipfile.ZipFile(shop.wheel()) as archive:
        record = archive.read(f"{INFO}/RECORD").decode().replace(record_hash(b""), record_hash(b"", algorithm))
    assert shop.checks(shop.wheel(tamper={f"{INFO}/RECORD": record})) == checks


@pytest.mark.parametrize(
    ("tag", "requires", "check"),
    [
        ("cp312-cp312", None, "metadata/requires-python-missing"),
        ("cp312-cp312", "3.10+", "metadata/requires-python-missing"),
        ("cp312-cp312", ">=3.10,!=3.12.*", "metadata/requires-python-excludes-tag"),
        ("cp314-cp314t", "<3.14", "metadata/requires-python-excludes-tag"),
        ("cp312-abi3", "<3.12", "metadata/requires-python-excludes-tag"),
        ("cp312-cp312", ">=3.12.4", None),
        ("cp39-abi3", ">=3.11", None),
    ],
)
def test_requires_python(shop, tag, requires, check):
    wheel = shop.wheel(tag=PORTABLE.replace("cp312-cp312", tag), fields={"Requires-Python": requires})
    assert shop.checks(wheel) == {check} - {None}


@pytest.mark.parametrize("fields", [{"Version": "1.1"}, {"Name": "other"}])
def test_metadata_must_be_for_this_file(shop, fields):
    assert shop.checks(shop.wheel(fields=fields)) == {"metadata/identity-mismatch"}


def test_missing_metadata(shop):
    assert shop.checks(shop.wheel({f"{INFO}/METADATA": None})) == {"metadata/unreadable"}


@pytest.mark.parametrize(
    ("tag", "severity"),
    [("cp312-manylinux_2_34", "warning"), ("none-manylinux_2_28", "warning"), ("cp312-manylinux_2_17", "error")],
)
def test_a_wheel_file_with_a_wider_tag_only_warns(shop, tag, severity):
    wheel = shop.wheel()
    retagged = wheel.rename(wheel.with_name(wheel.name.replace("cp312-manylinux_2_28", tag)))
    assert shop.only_finding("tag/wheel-file-mismatch", retagged)["severity"] == severity


def test_a_small_copy_in_a_large_wheel_is_only_noted(shop):
    (finding,) = shop.audit(shop.wheel({"pkg/a": "x" * 70000, "pkg/b": "x" * 70000, "pkg/c": "x" * 700000}))["findings"]
    assert (finding["check"], finding["severity"]) == ("archive/duplicate-content", "note")


def test_a_renamed_wheel(shop):
    wheel = shop.wheel()
    retagged = wheel.rename(wheel.with_name(wheel.name.replace("2_28", "2_34")))
    assert shop.checks(retagged) == {"tag/wheel-file-mismatch"}
    copy = retagged.rename(wheel.with_stem(wheel.stem + " (1)"))
    assert "browser" in shop.only_finding("tag/invalid-file-name", copy)["message"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["absent.whl"],
        ["."],
        ["dist", "--select=recrod"],
        ["dist", "--format=xml"],
        ["dist", "--expect-version", ""],
        ["dist", "--select=index"],
        [],
    ],
)
def test_usage_errors(shop, arguments):
    shop.wheel()
    assert shop.wheelsmith("audit", *arguments, expect=2).stdout == ""


def test_text_from_a_wheel_cannot_steer_the_terminal(shop):
    output = shop.wheelsmith("audit", shop.wheel(tamper={"pkg/\x1b[2Jx": ""}), expect=1).stdout
    assert "\x1b" not in output
    assert "pkg/\\x1b[2Jx" in output


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ({"pkg/a.py": "", "pkg/A.py": ""}, "archive/case-collision"),
        ({"pkg/a": "", "pkg/a/b": ""}, "archive/path-conflict"),
        ({"pkg-1.0.data/platlib/pkg/__init__.py": ""}, "archive/path-conflict"),
        ({"pkg-1.0.data/other/a": ""}, "archive/path-conflict"),
        ({"pkg/__pycache__/a.pyc": ""}, "archive/litter"),
        ({"tests/test_a.py": ""}, "archive/stray-top-level"),
        ({"pkg/m.abi3.so": ""}, "tag/module-not-binary"),
        ({f"{INFO}/WHEEL": ""}, "metadata/invalid-wheel-file"),
        *(
            ({f"{INFO}/entry_points.txt": f"[gui_scripts]\n{text}"}, "metadata/broken-entry-point")
            for text in ("../a = pkg:f", "a = pkg:f\na = pkg:g", "a = pkg:1", "a = pgk:f", "[x")
        ),
        ({"README.md": ""}, "archive/stray-top-level"),
        ({"pkg/a": "x" * 70000, "pkg/b": "x" * 70000}, "archive/duplicate-content"),
        ({f"{INFO}/WHEEL": f"Wheel-Version: 2.0\nTag: {PORTABLE}"}, "metadata/invalid-wheel-file"),
        ({f"{INFO}/entry_points.txt": "[console_scripts]\na = pkg.gone:main"}, "metadata/broken-entry-point"),
        ({f"{INFO}/entry_points.txt": "[console_scripts]\na = pkg"}, "metadata/broken-entry-point"),
        ({f"{INFO}/entry_points.txt": "[x]\na = other:b [c]\nd = pkg.data", "pkg/data/a.pc": "", "a.pth": ""}, None),
    ],
)
def test_members(shop, files, check):
    assert shop.checks(shop.wheel(files)) == {check} - {None}


@pytest.mark.parametrize(("mode", "check"), [(0o100644, "archive/not-executable"), (0o120777, "archive/symbolic-link")])
def test_modes(shop, mode, check):
    wheel = shop.wheel()
    with zipfile.ZipFile(wheel, "a") as archive:
        add_member(archive, "pkg/tool", shop.compile("tool", "int main(void) {}").read_bytes(), mode)
    assert shop.checks(wheel, "--select=archive") == {check}


def test_bytes_before_the_archive(shop):
    wheel = shop.wheel()
    wheel.write_bytes(b"#!/bin/sh\n" + wheel.read_bytes())
    assert "10 bytes before" in shop.only_finding("archive/stray-bytes", wheel)["message"]


def test_the_size_budget_lists_the_largest(shop):
    wheel = shop.wheel({"pkg/large": os.urandom(3000)})
    assert shop.checks(wheel, "--max-size=1MiB") == set()
    assert (
        "largest members are pkg/large (3.0 kB)"
        in shop.only_finding("archive/too-large", wheel, "--max-size=2kB")["message"]
    )


@pytest.mark.parametrize(
    ("fields", "check"),
    [
        ({"Metadata-Version": "3.0"}, "invalid-field"),
        ({"Summary": ["one", "two"]}, "invalid-field"),
        ({"Summary": "one\nno field here"}, "unreadable"),
        ({"Metadata-Version": None}, "unreadable"),
        ({"Dynamic": "banana"}, "invalid-field"),
        ({"License-File": "../LICENSE"}, "invalid-field"),
        *(
            ({"License-Expression": text}, "invalid-license-expression")
            for text in ("MIT WITH MIT", "LLVM-exception", "MIT+a", "LicenseRef-a!")
        ),
        ({"Metadata-Version": "2.5", "Import-Name": "not-a-name"}, "invalid-field"),
        ({"Requires-Dist": "a >= 1.*"}, "invalid-requirement"),
        ({"Requires-Dist": "a; extra == 'gpus'", "Provides-Extra": "gpu"}, "undeclared-extra"),
        ({"License-File": "COPYING"}, "license-file-missing"),
        ({"License-Expression": "BSD"}, "invalid-license-expression"),
        ({"License-Expression": "(MIT OR"}, "invalid-license-expression"),
        ({"Classifier": "Programming Language :: Python :: 3.11"}, "classifiers-omit-python"),
        ({"License-Expression": "(MIT OR Apache-2.0 WITH LLVM-exception) AND LicenseRef-Own"}, None),
    ],
)
def test_fields(shop, fields, check):
    assert shop.checks(shop.wheel(fields=fields)) == ({f"metadata/{check}"} if check else set())


def test_a_byte_order_mark_is_one_error(shop):
    wheel = shop.wheel(
        {f"{INFO}/METADATA": "\ufeffMetadata-Version: 2.4\nName: pkg\nVersion: 1.0\nRequires-Python: >=3\n"}
    )
    assert "byte order mark" in shop.only_finding("metadata/unreadable", wheel)["message"]


@pytest.mark.parametrize(
    "tag",
    [
        "cp312-cp311-win32",
        "cp312-cp312-any",
        "py3-none-manylinux_x86_64",
        "py3-none-manylinux_2_28_amd64",
        "py3-none-banana",
    ],
)
def test_tags_that_no_python_takes(shop, tag):
    assert shop.checks(shop.wheel(tag=tag)) == {"tag/not-installable"}
