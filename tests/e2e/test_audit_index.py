import io
import zipfile
from contextlib import nullcontext

import pytest
from packaging.metadata import Metadata
from workshop import INFO, MACHINE, RAW

PYPI = "--index=pypi"


@pytest.mark.parametrize(
    "fields",
    [
        {"Requires-Dist": "other @ https://example.org/other.whl"},
        {"Classifier": "Private :: Do Not Upload"},
        {"Summary": "é" * 513},
        {"Project-URL": "x" * 33 + ", https://example.org"},
        {"Project-URL": ["Docs, https://example.org/a", "Docs, https://example.org/b"]},
        {"Project-URL": ", https://example.org"},
        {"Project-URL": "Docs, https://example.org/?page[]=1"},
        {"Project-URL": "Docs, https://example.org:80800/"},
        {"Project-URL": "Source, git+https://example.org/a.git"},
        {"Home-page": "example.org"},
        {"Author-email": "nobody"},
        {"Author-email": "Team <team@build.local>"},
        {"Maintainer-email": "team@example..org"},
        {"Metadata-Version": "2.6"},
        {"Metadata-Version": "1.2"},
        {"Description-Content-Type": "text/markdown; charset=utf-8"},
        {"Description-Content-Type": "text/markdown; variant=gfm"},
        {"Provides-Dist": "other @ https://example.org/other.whl"},
        {"License": "MIT", "License-Expression": "MIT"},
        {"Metadata-Version": "2.1", "License-Expression": "MIT"},
    ],
)
def test_metadata_that_only_the_index_refuses(shop, fields):
    wheel = shop.wheel(fields=fields)
    assert (shop.checks(wheel), shop.checks(wheel, PYPI)) == (set(), {"index/metadata-refused"})


@pytest.mark.parametrize(
    ("names", "namespaces", "is_valid"),
    [
        (["pkg", "space.pkg ; private"], ["space"], True),
        ([""], [], True),
        (["pkg.class"], [], False),
        (["pkg;"], [], False),
        (["", "pkg"], [], False),
        ([], [""], False),
    ],
)
def test_import_names_as_packaging_judges_them(shop, names, namespaces, is_valid):
    wheel = shop.wheel(fields={"Metadata-Version": "2.5", "Import-Name": names, "Import-Namespace": namespaces})
    with nullcontext() if is_valid else pytest.raises(ExceptionGroup):
        Metadata.from_email(zipfile.ZipFile(wheel).read(f"{INFO}/METADATA"))
    assert shop.checks(wheel, PYPI) == (set() if is_valid else {"metadata/invalid-field"})


def test_a_name_cannot_be_both_a_module_and_a_namespace(shop):
    wheel = shop.wheel(fields={"Metadata-Version": "2.5", "Import-Name": "pkg; private", "Import-Namespace": "pkg"})
    assert "'pkg' is both" in shop.only_finding("metadata/invalid-field", wheel)["message"]


def test_metadata_at_the_limits(shop):
    fields = {"Summary": "é" * 512, "Classifier": "Environment :: GPU", "Author-email": "Team <team@example.org>"}
    fields["Project-URL"] = ["Docs, HTTPS://example.org:65535/a b#[c]", "Mirror, https://[2001:db8::1]/"]
    assert shop.checks(shop.wheel(fields=fields), PYPI) == set()


@pytest.mark.parametrize("options", [{"version": "1.0+cu130"}, {"name": "Pkg"}, {"version": "1.0RC1"}, {"tag": RAW}])
def test_file_names(shop, options):
    assert shop.checks(shop.wheel(**options), PYPI, "--select=index") == {"index/file-name-refused"}


@pytest.mark.parametrize(
    ("platform", "is_taken"),
    [
        ("manylinux_2_39_riscv64", True),
        ("manylinux2014_riscv64", False),
        ("musllinux_1_2_ppc64", False),
        ("macosx_14_0_arm64", True),
        ("macosx_14_1_arm64", False),
    ],
)
def test_platforms(shop, platform, is_taken):
    assert shop.audit(shop.wheel(tag=f"py3-none-{platform}"), PYPI, "--select=index")["ok"] == is_taken


@pytest.mark.parametrize(
    ("text", "is_taken"),
    [
        ("[a]\nx y = pkg\n[b]\nx y = pkg\n[console_scripts]\nrun-it.2 = pkg:main", True),
        ("[a]\nx = pkg\n[a]\ny = pkg", False),
        ("[a]\nx = pkg\nx = pkg:other", False),
        ("[console_scripts]\nrun it = pkg:main", False),
    ],
)
def test_entry_points(shop, text, is_taken):
    wheel = shop.wheel({f"{INFO}/entry_points.txt": text})
    assert shop.checks(wheel, PYPI) == (set() if is_taken else {"index/entry-points-refused"})


@pytest.mark.parametrize(("version", "is_taken"), [("2.1", True), ("2.4", False)])
def test_a_license_file_that_is_no_plain_path(shop, version, is_taken):
    wheel = shop.wheel(
        {f"{INFO}/licenses/COPYING": ""}, fields={"Metadata-Version": version, "License-File": "./COPYING"}
    )
    assert shop.audit(wheel, PYPI, "--select=index")["ok"] == is_taken


def test_a_dist_info_folder_that_is_spelled_unlike_the_file_name(shop):
    wheel = shop.wheel(name="Pkg")
    renamed = wheel.rename(wheel.with_name(wheel.name.lower()))
    assert "pkg-1.0.dist-info" in shop.only_finding("index/archive-refused", renamed, PYPI)["message"]


def test_a_zip_written_as_a_stream(shop):
    class Unseekable(io.BytesIO):
        def tell(self):
            raise OSError

    wheel, stream = shop.wheel(), Unseekable()
    with zipfile.ZipFile(wheel) as source, zipfile.ZipFile(stream, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name))
    wheel.write_bytes(stream.getvalue())
    assert (shop.checks(wheel), shop.checks(wheel, PYPI)) == (set(), {"index/archive-refused"})


def test_a_zip_that_expands_too_far(shop):
    assert (
        "expansion"
        in shop.only_finding("index/archive-refused", shop.wheel({"pkg/zeros": bytes(65 << 20)}), PYPI)["message"]
    )


def test_the_limits_of_an_index_of_your_own(shop):
    rules = f'largest_file = 100\nlargest_project = "0.2kB"\ntakes_local_versions = true\nplatforms = ["*_{MACHINE}"]'
    shop.write("configs/indexes/inhouse.toml", rules)
    arguments = [shop.wheel(version="1.0+cu130"), "--config-dir=configs", "--index=inhouse"]
    assert shop.checks(*arguments) == {"index/file-too-large", "index/release-too-large"}
    assert shop.checks(*arguments, "--max-size=1MB") == {"index/release-too-large"}
    assert "did you mean 'pypi'?" in shop.wheelsmith("audit", "dist", "--index=pipy", expect=2).stderr
