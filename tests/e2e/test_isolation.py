"""Builds without the network, in containers, and as a user who may write almost nowhere."""

import json
import subprocess
import sys

import pytest
from workshop import BINARY, TOOLS, sha256

FETCH = "python -c 'import urllib.request as r; r.urlopen(\"{}\")'"

# Stands in for podman and docker. The "image" is this system's /usr and the tests' Python; of all else, the command
# sees only what it is told to mount.
ENGINE = """#!{python}
import json, os, sys
image = "sha256:" + os.environ.get("IMAGE_ID", "1")
if sys.argv[1] in ("image", "pull") and sys.argv[-1] != "manylinux:test":
    sys.exit(f"no image {{sys.argv[-1]}}")
answers = {{"--version": {kind!r}, "info": {kind!r}, "image": json.dumps([{{"Id": image, "RepoDigests": ["a@b"]}}])}}
if sys.argv[1] in answers:
    sys.exit(print(answers[sys.argv[1]]))
json.dump(sys.argv[1:], open({record!r}, "w"))
words, variables = sys.argv[2:], {{"PATH": {path!r}}}
options = ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
for folder in ["/usr", "/etc", "/bin", "/lib", "/lib64", {tools!r}]:
    options += ["--ro-bind", folder, folder]
while words[0].startswith("-"):
    option = words.pop(0)
    if option == "--volume":
        source, target, mode = words.pop(0).split(":")
        options += ["--bind" if mode == "rw" else "--ro-bind", source, target]
    elif option == "--workdir":
        options += ["--chdir", words.pop(0)]
    elif option == "--env":
        name, _, value = words.pop(0).partition("=")
        variables[name] = value or os.environ[name]
if words[0] != image:
    sys.exit(f"no image {{words[0]}}")
os.execve("/usr/bin/bwrap", ["bwrap", *options, *words[1:]], variables)
"""


def test_a_hidden_download_fails_at_once_and_by_name(project, server):
    server.files["/data"] = b"data"
    project.recipe(f"[build]\nsteps = [{json.dumps(FETCH.format(server.url + '/data'))}]")
    project.build()
    (cell,) = project.cells("--no-network", expect=1)
    assert ("with the network cut" in cell["error"], len(server.requests)) == (True, 1)
    assert cell["cause"] == "hidden_download"

    project.recipe(f"[build]\nnetwork = false\nsteps = [{json.dumps(FETCH.format('https://models.invalid/big.bin'))}]")
    (cell,) = project.cells(expect=1)
    assert "after asking the network for models.invalid" in cell["error"]
    assert (cell["cause"], cell["retry_can_help"]) == ("hidden_download", False)


def test_a_download_that_the_build_does_without_is_a_warning(project):
    project.recipe('[build]\nnetwork = false\nsteps = ["curl -f http://me:secret@data.invalid/a?key=b || true"]')
    (cell,) = project.cells()
    assert cell["warnings"] == ["the build asked for http://data.invalid/a, and went on without it"]
    project.recipe('[build]\nnetwork = false\nsteps = ["curl -f http://data.invalid/a || true", "false"]')
    assert project.cells(expect=1)[0]["cause"] is None


def test_a_manifest_holds_no_password_or_query(project):
    address = "https://me:secret@files.invalid/simple?token=secret"
    project.recipe(f'[env]\nMIRROR = "{address}"\n[rocm]\nindex = "{address}"\n[build]\nsteps = ["true {address} -q"]')
    (cell,) = project.cells()
    manifest = (project.shop.folder / f"{cell['wheel']}.manifest.json").read_text()
    assert "secret" not in manifest
    assert "true https://files.invalid/simple -q" in manifest


def engine(project, name, kind=None):
    shop = project.shop
    script = ENGINE.format(
        kind=kind or name,
        python=sys.executable,
        record=str(shop.folder / "asked"),
        path=shop.environment["PATH"],
        tools=str(TOOLS.parent),
    )
    shop.write(f"bin/{name}", script).chmod(0o755)
    # A real engine on this machine would ask a registry for the image.
    shop.environment["WHEELSMITH_CONTAINER_ENGINE"] = str(shop.folder / "bin" / name)
    return lambda: json.loads((shop.folder / "asked").read_text())


@pytest.mark.unsanitized
def test_a_cell_in_a_container(project, tmp_path_factory):
    asked = engine(project, "docker")
    elsewhere = tmp_path_factory.mktemp("with a space")
    (elsewhere / "note").write_text("from elsewhere")
    project.recipe(
        f'[[extra_source]]\npath = "{elsewhere}/note"\ninto = "tiny"\nunpack = false\n[env]\nA = "${{TOKEN}}"\n'
        f'[build]\nsteps = [\'test "$A" = secret\', "! touch {project.folder}/written"]'
    )
    (cell,) = project.cells("--container=manylinux:test", TOKEN="secret", UNRELATED="1")
    assert (cell["status"], cell["tests"], project.answer()) == ("built", "imports", 41)
    assert project.member("tiny/note") == b"from elsewhere"
    words = asked()
    assert words[:2] == ["run", "--rm"]
    assert f"{TOOLS.parent}/lib:{TOOLS.parent}/lib:ro" in words
    assert ("TOKEN" in words, "UNRELATED" in words, "secret" in " ".join(words)) == (True, False, False)
    assert project.cells("--container=manylinux:test", TOKEN="secret")[0]["status"] == "unchanged"

    (cell,) = project.cells("--container=manylinux:test", TOKEN="secret", IMAGE_ID="2")
    manifest = json.loads((project.shop.folder / f"{cell['wheel']}.manifest.json").read_text())
    assert cell["status"] == "built"
    assert manifest["made_from"]["container"] == {"image": "manylinux:test", "id": "sha256:2", "digests": ["a@b"]}


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("name", "kind", "expected"),
    [
        ("podman", "podman version 4", {"--userns=keep-id", "--device=nvidia.com/gpu=all"}),
        ("docker", "podman version 4", {"--userns=keep-id", "--device=nvidia.com/gpu=all"}),
        ("docker", "[name=seccomp]", {"--user=4321:4321", "--gpus=all"}),
        ("docker", "[name=seccomp name=rootless]", {"--user=0:0", "--gpus=all"}),
    ],
)
def test_each_engine_gets_the_user_and_the_gpu(project, name, kind, expected):
    asked = engine(project, name, kind)
    project.shop.write("bin/nvidia-smi", "#!/bin/sh\necho 'H100, 9.0, 580.1'").chmod(0o755)
    project.recipe('[[variant]]\nname = "cu130"\ntargets = ["9.0"]')

    def options(*more, **variables):
        arguments = project.arguments("--container=manylinux:test", "--offline", "--from=audit", *more)
        as_a_user = ["unshare", "--map-user=4321", "--map-group=4321", BINARY]
        project.shop.run(*as_a_user, *arguments, expect=2, **variables)
        return expected & set(asked())

    assert options() == expected
    assert len(options("--until=audit")) == len(options(CUDA_VISIBLE_DEVICES="")) == 1


@pytest.mark.unsanitized
def test_a_container_gets_what_the_recipe_and_pip_name(project, tmp_path_factory):
    asked = engine(project, "podman")
    prefix, downloads = tmp_path_factory.mktemp("prefix"), tmp_path_factory.mktemp("down loads")
    (prefix / "marker").touch()
    (downloads / "note").write_text("a")
    settings = project.shop.write(".config/pip/pip.conf", "")
    project.recipe(
        f'[[extra_source]]\nurl = "{downloads.as_uri()}/note"\nsha256 = "{sha256("a")}"\n'
        'into = "tiny"\nunpack = false\n'
        '[[dependency]]\nname = "one"\nversion = "*"\nprovider = "system"\nvariable = "ONE_ROOT"\n'
        "[build]\nsteps = ['test -f $ONE_ROOT/marker']"
    )
    project.build("--container=manylinux:test", ONE_ROOT=str(prefix))
    assert (project.member("tiny/note"), f"PIP_CONFIG_FILE={settings}" in asked()) == (b"a", True)


def test_a_container_that_cannot_start(project):
    done = project.build("--container=other", expect=2, WHEELSMITH_CONTAINER_ENGINE="absent-engine")
    assert "needs absent-engine" in done.stderr
    engine(project, "podman")
    assert "no image other" in project.cells("--container=other", expect=2)[0]["error"]


def test_two_runs_at_once_by_a_user_with_a_read_only_home(project):
    shop = project.shop
    del shop.environment["WHEELSMITH_CACHE"]
    (shop.folder / "home").mkdir(mode=0o555)
    (shop.folder / "tmp").mkdir()
    shop.environment |= {"HOME": str(shop.folder / "home"), "TMPDIR": str(shop.folder / "tmp")}
    # In a namespace where it is not root, it has none of root's powers either.
    as_a_user = ["unshare", "--map-user=4321", "--map-group=4321", BINARY]
    runs = [
        subprocess.Popen(
            [*as_a_user, *project.arguments("--no-network", "-w", name)], cwd=shop.folder, env=shop.environment
        )
        for name in ("one", "two")
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert len({wheel.read_bytes() for wheel in shop.folder.glob("[ot]*/*.whl")}) == 1
    assert len(list(shop.folder.glob("[ot]*/*.whl"))) == 2
    assert list((shop.folder / "home").iterdir()) == []

    (shop.folder / "tmp/wheelsmith-4321").chmod(0o777)
    assert "set WHEELSMITH_CACHE" in shop.run(*as_a_user, *project.arguments(), expect=2).stderr
    shop.run(*as_a_user, "audit", "one")
