import io
import tarfile

import pytest
from project import FILES
from workshop import sha256

PATCH = "--- a/answer.c\n+++ b/answer.c\n@@ -1,3 +1,3 @@\n int answer(void) {{\n-  return {};\n+  return {};\n }}\n"


def tarball(files, top="tiny-1.0/", links=()):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, kind, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, str(target)
            archive.addfile(link)
        for name, text in files.items():
            entry = tarfile.TarInfo(top + name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


def serve(project, server, archive=None, urls=("/tiny.tgz",), checksum=None):
    archive = server.files["/tiny.tgz"] = archive or tarball(FILES)
    project.recipe(source=f'url = {[server.url + url for url in urls]}\nsha256 = "{checksum or sha256(archive)}"')
    return archive


def patch_entry(shop, name, text):
    return f'[[patch]]\nfile = "{name}"\nsha256 = "{sha256(shop.write(name, text))}"\n'


def test_a_download_survives_a_dead_mirror_an_error_and_a_cut(project, server):
    archive = serve(project, server, urls=["/gone.tgz", "/tiny.tgz"])
    server.faults += [None, 503, "cut"]
    project.build("--until=compile")
    assert server.requests[1:] == [
        ("/tiny.tgz", None),
        ("/tiny.tgz", None),
        ("/tiny.tgz", f"bytes={len(archive) // 2}-"),
    ]


def test_a_server_without_ranges_is_read_from_the_start(project, server):
    serve(project, server)
    server.faults += ["cut", "no ranges"]
    project.build("--until=compile")
    assert server.requests[-1] == ("/tiny.tgz", None)


def test_a_wrong_checksum_shows_both_and_keeps_nothing(project, server, shop):
    archive = serve(project, server, checksum="0" * 64)
    output = project.build(expect=2).stdout
    assert "0" * 64 in output
    assert sha256(archive) in output
    assert list(shop.folder.glob("cache/downloads/*")) == []


def test_offline_uses_the_cache_or_the_sources_folder(project, server, shop):
    archive = serve(project, server)
    assert "--offline" in project.build("--offline", expect=2).stdout
    shop.write("fetched/tiny.tgz", archive)
    project.build("--offline", "--sources=fetched", "--until=compile")
    assert server.requests == []
    project.build("--until=compile")
    project.build("--offline", "--from=compile", "--until=compile")
    assert len(server.requests) == 1


def test_secrets_in_an_address_reach_no_output(project, server, shop):
    server.url = server.url.replace("//", "//user:hunter2@")
    serve(project, server, urls=["/gone.tgz?key=hunter2", "/tiny.tgz?key=hunter2"])
    assert "hunter2" not in project.build("--until=audit").text
    assert "hunter2" not in next(shop.folder.glob("wheelhouse/*.json")).read_text()


@pytest.mark.parametrize("way", ["dots", "absolute", "symlink", "hardlink"])
def test_an_archive_cannot_write_outside_its_folder(project, server, shop, way):
    victim = shop.write("outside/victim", "safe")
    name, links = {
        "dots": ("../" * 20 + str(victim), []),
        "absolute": (str(victim), []),
        "symlink": ("door/victim", [("door", tarfile.SYMTYPE, victim.parent)]),
        "hardlink": ("twin", [("twin", tarfile.LNKTYPE, victim)]),
    }[way]
    serve(project, server, tarball({name: "changed"}, top="", links=links))
    assert "cannot unpack tiny.tgz" in project.build(expect=2).stdout
    assert victim.read_text() == "safe"


def test_extra_sources_are_unpacked_or_copied(project, server, shop):
    server.files |= {"/six.tgz": tarball({"größe.txt": "unpacked"}), "/raw.tgz": b"as it is"}
    shop.write("local/note.txt", "local")
    project.recipe(f"""
[[extra_source]]\nurl = "{server.url}/six.tgz"\nsha256 = "{sha256(server.files["/six.tgz"])}"\ninto = "tiny/six"
[[extra_source]]\nurl = "{server.url}/raw.tgz"\nsha256 = "{sha256("as it is")}"\ninto = "tiny"
unpack = false\nfile_name = "renamed.bin"
[[extra_source]]\npath = "local"\ninto = "tiny"
[[extra_source]]\npath = "absent"\nwhen.family = "rocm"
""")
    project.build("--until=audit")
    contents = [project.member(f"tiny/{name}") for name in ("six/größe.txt", "renamed.bin", "note.txt")]
    assert contents == [b"unpacked", b"as it is", b"local"]


@pytest.mark.parametrize(("kind", "after_a_new_commit"), [("commit", 41), ("tag", 41), ("branch", 50)])
def test_git_sources_with_submodules(project, shop, kind, after_a_new_commit):
    def git(folder, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "protocol.file.allow=always"]
        return shop.run("git", "-C", folder, *identity, *arguments).stdout.strip()

    def commit(folder):
        git(folder, "init", "--initial-branch=main")
        git(folder, "add", ".")
        git(folder, "commit", "-m", "change")

    shop.write("module/inner.txt", "inner")
    commit("module")
    commit("project")
    git("project", "submodule", "add", shop.folder / "module", "tiny/module")
    commit("project")
    git("project", "tag", "-a", "v1", "-m", "release")
    reference = {"commit": git("project", "rev-parse", "--short", "HEAD"), "tag": "v1", "branch": "main"}[kind]
    project.recipe('[build]\nsteps = ["git describe | grep ^v1"]', source=f'git = "project"\n{kind} = "{reference}"')
    project.build("--until=audit")
    assert project.member("tiny/module/inner.txt") == b"inner"

    project.write("answer.c", "int answer(void) { return 50; }")
    commit("project")
    project.build("--until=audit")
    assert project.answer() == after_a_new_commit


def test_patches_apply_in_order_to_a_copy(project, shop):
    windows = "\ufeff" + PATCH.format(42, 43).replace("\n", "\r\n")
    project.recipe(patch_entry(shop, "z.patch", PATCH.format(41, 42)) + patch_entry(shop, "a.patch", windows))
    project.build("--until=audit")
    assert project.answer() == 43
    files = {
        str(path.relative_to(project.folder)): path.read_text() for path in project.folder.rglob("*") if path.is_file()
    }
    assert files == FILES


def test_a_build_cannot_write_to_the_sources_through_a_link(project, shop):
    (project.folder / "link.c").symlink_to(project.folder / "answer.c")
    project.recipe('[build]\nsteps = ["echo changed > link.c"]')
    project.build("--until=compile")
    assert (project.folder / "answer.c").read_text() == FILES["answer.c"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PATCH.format(7, 8), "answer.c: Hunk #1 FAILED at 1"),
        (PATCH.format(40, 41), "is already applied"),
        (PATCH.format(41, 42).replace("answer.c", "other.c"), "other.c: there is no such file"),
    ],
)
def test_a_patch_that_does_not_apply_says_why(project, shop, text, message):
    project.recipe(patch_entry(shop, "fix.patch", text))
    output = project.build(expect=1).stdout
    assert "fix.patch" in output
    assert message in output


def test_a_changed_patch_is_refused(project, shop):
    project.recipe(patch_entry(shop, "fix.patch", PATCH.format(41, 42)))
    changed = shop.write("fix.patch", PATCH.format(41, 43))
    assert sha256(changed) in project.build(expect=2).stdout


def test_a_patch_may_change_one_file_twice(project, shop):
    project.recipe(patch_entry(shop, "two.patch", PATCH.format(41, 42) + PATCH.format(42, 43)))
    project.build("--until=audit")
    assert project.answer() == 43


def test_a_worktrees_repository_is_out_of_reach(project):
    project.write(".git", "gitdir: /somewhere/else\n")
    project.recipe('[build]\nsteps = ["test ! -e .git"]')
    assert project.cells("--until=compile")[0]["ok"]


def test_an_archive_of_a_debian_source_package_comes_through_apt_and_is_held_to_its_hash(project, server):
    shop = project.shop
    with tarfile.open(shop.folder / "archive", "w:xz") as archive:
        archive.add(project.folder, "tiny-1.0")
    content = (shop.folder / "archive").read_bytes()
    for spelling in ("+", "%2b"):
        server.files[f"/debian/pool/contrib/libt/libtiny/libtiny_1.0{spelling}dfsg.orig.tar.xz"] = content
    sources = shop.write("sources.list", f"deb {server.url}/debian stable main\n")
    settings = f'Dir::Etc::SourceList "{sources}";\nDir::Etc::SourceParts "none";\nDir::Etc::Parts "none";\n'
    shop.environment["APT_CONFIG"] = str(shop.write("apt.conf", settings + 'APT::Sandbox::User "root";\n'))
    source = 'debian = "libtiny_1.0+dfsg.orig.tar.xz"'
    project.recipe(source=f'{source}\nsha256 = "{"0" * 64}"')
    error = project.build(expect=2).stdout
    assert ("wrong checksum" in error, "superseded" in error) == (True, False)
    shop.wheelsmith("checksums", "--update")
    project.build()
    assert project.answer() == 41
    project.recipe(source=f'debian = "../libtiny"\nsha256 = "{"0" * 64}"')
    assert "not an archive of a Debian source package" in project.build(expect=2).stderr
