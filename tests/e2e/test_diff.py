"""`diff`, and the same comparison in `audit --baseline` and `publish`."""

import json
import os
import shutil

import pytest
from conftest import serving_files
from fat_binaries import cuda_container, library_with
from publishing import publish
from workshop import MACHINE, calls, sha256


def make(shop, version, images=("sm_80", "sm_90"), minor=12, files=None, level="2_28", **options):
    files = {"pkg/kernels.so": library_with(shop, cuda_container(*images))} | (files or {})
    return shop.wheel(files, tag=f"cp3{minor}-cp3{minor}-manylinux_{level}_{MACHINE}", version=version, **options)


def diff(shop, *arguments):
    return json.loads(shop.wheelsmith("diff", "--format=json", *arguments).stdout)


def pairs_of(report):
    return [tuple(it[side].split("-")[1] for side in ("old", "new")) for it in report["pairs"]]


def serve(server, folder):
    for file in folder.rglob("*"):
        if file.is_file():
            server.files["/" + str(file.relative_to(folder)).removesuffix("index.html").replace("+", "%2B")] = (
                file.read_bytes()
            )


def test_what_a_wheel_needs_and_holds(shop):
    def with_library(name):
        return {f"pkg.libs/{name}": shop.library(name)}

    old = make(
        shop, "1.0", ("sm_80", "sm_90", "compute_90"),
        files=with_library("libz2-0a1b2c3d.so.1.2") | {"pkg/a/table.txt": "same", "pkg/gone.py": "x = 1"},
        fields={"Requires-Dist": ["numpy>=1.24", "Six >=1.0", "tqdm"]},
    )  # fmt: skip
    new = make(
        shop, "2.0+cu130", ("sm_90", "sm_120"), level="2_34",
        files=with_library("libz2-ffffffff.so.1.3") | {"pkg/b/table.txt": "same", "pkg/big.bin": os.urandom(300_000)},
        fields={"Requires-Dist": ["numpy>=2", "six>=1", "rich"]},
    )  # fmt: skip
    (pair,) = diff(shop, old, new)["pairs"]
    assert (pair["old"], pair["new"]) == (old.name, new.name)
    assert pair["lost_gpus"][:2] + pair["lost_gpus"][-1:] == ["sm_80", "sm_86", "later GPUs (PTX)"]
    assert "sm_90" not in pair["lost_gpus"]
    assert [(it["name"], it["old"], it["new"]) for it in pair["requirements"]] == [
        ("numpy", "numpy>=1.24", "numpy>=2"),
        ("rich", None, "rich"),
        ("tqdm", "tqdm", None),
    ]
    assert pair["libraries"] == [{"name": "libz2", "old": "1.2", "new": "1.3"}]
    changes = {it["path"]: it["change"] for it in pair["files"]}
    assert next(iter(changes.items())) == ("pkg/big.bin", "added")
    assert (changes["pkg/b/table.txt"], changes["pkg/gone.py"]) == ("moved", "removed")
    assert not any(path.endswith("__init__.py") for path in changes)
    assert (pair["new_facts"]["oldest_driver"], pair["new_facts"]["oldest_system"]) == ("13.0", "2.34")

    first_screen = " ".join(" ".join(shop.wheelsmith("diff", old, new).stdout.splitlines()[:20]).split())
    for words in ("no longer has code for: sm_80", "needs glibc 2.34, where 2.28", "pkg/big.bin +300."):
        assert words in first_screen
    assert "Every file is the same" in shop.wheelsmith("diff", old, old).stdout


def test_removed_exports_and_who_needs_them(shop):
    def define(*names):
        return "".join(f"int {name}(void) {{ return 1; }}" for name in names)

    core = shop.library("libcore.so", define("kept", "moved", "used", "unused"))
    extra = shop.library("libextra.so.1", define("more"))
    old = shop.wheel({"pkg/libcore.so": core, "pkg/libextra.so.1": extra})
    users = {
        "broken": shop.library("broken.so", calls("used", "a") + calls("moved", "b"), core),
        "sound": shop.library("sound.so", calls("kept", "a") + calls("moved", "b"), core),
        "stranded": shop.library("stranded.so", calls("more", "a"), extra),
    }
    options = [f"--with={shop.wheel({f'{name}/m.so': file}, name=name)}" for name, file in users.items()]
    base = shop.library("libbase.so", define("moved"))
    files = {"pkg/libcore.so": shop.library("libcore.so", define("kept"), base), "pkg/libbase.so": base}
    new = shop.wheel(files | {"pkg/libextra.so.2": shop.library("libextra.so.2", define("more"))}, version="2")

    (pair,) = diff(shop, old, new, *options)["pairs"]
    assert [(it["name"], [user.split(": ")[1] for user in it["needed_by"]]) for it in pair["removed_exports"]] == [
        ("used", ["broken/m.so"]),
        ("unused", []),
    ]
    assert [it["name"] for it in pair["removed_libraries"]] == ["libextra.so.1"]
    assert [it["change"] for it in pair["files"] if "libextra" in it["path"]] == ["changed"]
    # The loader agrees.
    site = shop.install(new)
    assert shop.call(users["sound"], "b", LD_LIBRARY_PATH=str(site / "pkg")) == 2
    with pytest.raises(AssertionError, match="undefined symbol: used"):
        shop.call(users["broken"], "b", LD_LIBRARY_PATH=str(site / "pkg"))


def test_folders_are_paired_by_variant_and_python(shop):
    for minor in (11, 12):
        for local in ("cpu", "cu126"):
            make(shop, f"1+{local}", minor=minor)
    shutil.move(shop.folder / "dist", shop.folder / "old")
    for minor in (12, 13):
        make(shop, "2+cu130", ["sm_90"], minor)
    report = diff(shop, "old", "dist")
    assert pairs_of(report) == [("1+cu126", "2+cu130")]
    assert (len(report["only_old"]), len(report["only_new"])) == (3, 1)
    assert [it["pythons"] for it in report["lost_pythons"]] == [["3.11"]]


def test_releases_in_an_index_on_disk_and_on_a_server(shop, server):
    for version in ("1.0+cu128", "1.1+cu128", "1.2+cu128", "2.0rc1+cu128"):
        publish(shop, make(shop, version), "--to=./index")
    shop.wheelsmith("yank", "pkg", "1.2", "--from=index", "--reason=broken")
    new = make(shop, "2.0+cu130", ["sm_90"])
    serve(server, shop.folder / "index")
    for index in ("index", server.url, server.url + "/cu128"):
        assert pairs_of(diff(shop, "pkg==1.0", "PKG==1.2", "--from", index)) == [("1.0+cu128", "1.2+cu128")]
        assert pairs_of(diff(shop, index, new)) == [("1.1+cu128", "2.0+cu130")]
        report = shop.audit(new, "--baseline", index, "--select=release")
        assert report["wheels"][0]["compared_with"].startswith("pkg-1.1+cu128-")
        assert [it["check"] for it in report["findings"]] == ["release/gpu-dropped"]
    assert not any("rc1" in path for path, _ in server.requests)

    # A wheel that is in the index already is compared with the release before it.
    (listed,) = shop.folder.glob("dist/pkg-1.1*")
    assert "compared with: pkg-1.0+cu128" in shop.wheelsmith("audit", listed, "--baseline=index", expect=None).stdout
    assert "no version 3" in shop.wheelsmith("diff", "pkg==3", new, "--from=index", expect=2).stderr
    assert "--from" in shop.wheelsmith("diff", "pkg==1.0", new, expect=2).stderr
    other = shop.wheel(name="other")
    assert "no wheel of other" in shop.wheelsmith("audit", other, "--baseline=index", expect=2).stderr


def test_a_damaged_wheel_is_an_error(shop):
    cut = shop.write("cut/" + (wheel := shop.wheel()).name, wheel.read_bytes()[:100])
    done = shop.wheelsmith("diff", cut, wheel, expect=2)
    assert (done.stdout, wheel.name in done.stderr) == ("", True)


def test_foreign_text_stays_text(shop):
    new = shop.wheel({"pkg/<script>@all|`\x1b[2J.txt": os.urandom(5000)}, version="2")
    text, markdown, html = (
        shop.wheelsmith("diff", shop.wheel(), new, f"--format={name}").stdout for name in ("text", "markdown", "html")
    )
    assert "\x1b" not in text + markdown + html
    assert "`pkg/<script>@all\u2223'\\x1b[2J.txt`" in markdown
    assert ("<script>" in html, "&lt;script&gt;" in html) == (False, True)


def refusals(shop, *arguments):
    report = publish(shop, *arguments, "--to=./index", "--dry-run", expect=None)
    return " ".join(report["refusals"]) if report["refusal_kinds"] in ([], ["dropped"]) else report["refusal_kinds"]


def test_publish_refuses_a_dropped_gpu_or_python(shop):
    publish(shop, make(shop, "1.0", minor=11), make(shop, "1.0"), "--to=./index")
    publish(shop, make(shop, "1.5", ["sm_100"]), "--to=./index", "--channel=other")
    assert refusals(shop, make(shop, "1.1", minor=11), make(shop, "1.1")) == ""
    assert "no wheel for Python 3.11" in refusals(shop, make(shop, "1.1"))
    assert refusals(shop, make(shop, "1.1"), "--allow-partial") == ""
    fewer = make(shop, "2.0", minor=11), make(shop, "2.0", ["sm_90"])
    assert f"{fewer[1].name} has no code for sm_80" in refusals(shop, *fewer, "--allow-partial")

    report = publish(shop, *fewer, "--to=./index", "--allow-dropped")
    assert (report["compared_with"], "--allow-dropped" in report["notes"][0]) == (["pkg 1.0"], True)
    # It is said once: not when the command is repeated, nor for the next release, nor for a fix of an older one.
    assert refusals(shop, *fewer) == ""
    assert refusals(shop, make(shop, "2.1", minor=11), make(shop, "2.1", ["sm_90"])) == ""
    assert "unlike version 1.0" in refusals(shop, make(shop, "1.0.1", minor=11), make(shop, "1.0.1", ["sm_90"]))


def test_publish_sees_through_new_names_and_build_tags(shop):
    publish(shop, make(shop, "1+sm80.sm90"), "--to=./index", "--channel=all")
    assert "no code for sm_80" in refusals(shop, make(shop, "2+sm90", ["sm_90"]), "--channel=all")
    assert refusals(shop, make(shop, "2+sm90", ["sm_90"]), make(shop, "2+sm80", ["sm_80"]), "--channel=all") == ""

    publish(shop, make(shop, "1"), "--to=./index")
    shop.wheelsmith("retag", make(shop, "1", ["sm_90"]), "--build-tag=1", "-w", "rebuilt")
    assert "no code for sm_80" in refusals(shop, "rebuilt")


def test_publish_counts_the_code_in_shared_libraries(shop):
    def split(version, images):
        shop.wheelsmith("split", *(make(shop, version, images, minor) for minor in (11, 12)), "-w", version)
        assert len(list(shop.folder.glob(f"{version}/pkg_libs-*.whl"))) == 1
        return version

    publish(shop, *(make(shop, "1", minor=minor) for minor in (11, 12)), "--to=./index")
    assert publish(shop, split("2", ["sm_80", "sm_90"]), "--to=./index")["compared_with"] == ["pkg 1"]
    assert "no code for sm_80" in refusals(shop, split("3", ["sm_90"]))
    assert [it["lost_gpus"][0] for it in diff(shop, "index", "3")["pairs"]] == ["sm_80", "sm_80"]


def test_publish_reads_an_old_wheel_only_if_the_index_has_no_record(shop):
    publish(shop, old := make(shop, "1"), "--to=./index")
    new = make(shop, "2", ["sm_90"])
    stored = shop.write(f"index/pkg/{old.name}", "damaged")
    assert "no code for sm_80" in refusals(shop, new)
    page = json.loads((shop.folder / "index/pkg/index.json").read_text())
    del page["files"][0]["_gpu_code"]
    shop.write("index/pkg/index.json", json.dumps(page))
    assert "cannot be compared" in refusals(shop, new)
    shop.write(stored, old)
    assert "no code for sm_80" in refusals(shop, new)


def test_publish_compares_with_files_that_a_server_keeps_elsewhere(shop, server):
    old = make(shop, "1")
    with serving_files() as files:
        files.files[f"/{old.name}"] = old.read_bytes()
        server.files["/simple/pkg/"] = f'<a href="{files.url}/{old.name}#sha256={sha256(old)}">a</a>'.encode()
        report = publish(shop, make(shop, "2", ["sm_90"]), "--to", server.url, "--dry-run", expect=1)
    assert "no code for sm_80" in report["refusals"][0]

    server.files["/simple/pkg/"] = f'<a href="{old.as_uri()}">a</a>'.encode()
    report = publish(shop, make(shop, "2"), "--to", server.url, "--dry-run", expect=None)
    assert report["compared_with"] == []
