"""The workflows for GitHub Actions, as `init --workflow` writes them."""

import json
import os
import re
import shutil

import pytest
from actions import stand_in_options, with_loopback_only
from mock_github import TOKEN, mock_github
from project import BACKEND
from test_sdist import SDIST_HOOK
from workshop import BINARY, CACHE, REPOSITORY, TOOLS

NAMED = 'project = { name = "pkg", version = "1.0" }\n'


def written(shop, tools, kind, *options):
    said = shop.wheelsmith("init", "--workflow", kind, *options).stderr
    file = shop.folder / f".github/workflows/{kind}.yml"
    shop.run(tools / "actionlint", "-shellcheck", TOOLS / "shellcheck", file)
    shop.run(tools / "zizmor", "--offline", file)
    return file.read_text(), said


def matrices(shop, *options):
    lines = shop.wheelsmith("plan", "--format=workflow", *options).stdout.splitlines()
    return [json.loads(line.partition("=")[2]) for line in lines]


@pytest.mark.parametrize("kind", ["nightly", "release"])
def test_it_is_fitted_to_the_recipe(shop, outside_tools, kind):
    recipe = NAMED + 'publish.require_attestations = true\nvariant = [{ name = "mi300", targets = ["gfx942"] }]'
    recipe += "\noutput.sdist = true"
    text, said = written(shop, outside_tools, kind, "-r", shop.write("ci/it's: @REF@.toml", recipe))
    for expected in ('RECIPE: "./ci/it\'s: @REF@.toml"', "attestations sign", "cpu: [X64]", '{"gfx942": "LABEL"}'):
        assert expected in text
    assert "the variant mi300 cannot be built there" in said
    assert "is there already" in shop.wheelsmith("init", "--workflow", kind, "-r", "example", expect=2).stderr

    shutil.rmtree(shop.folder / ".github")
    text, _ = written(shop, outside_tools, kind, "-r", "example")
    assert "cpu: [X64, ARM64]" in text
    assert "attestations sign" not in text


def test_a_recipe_that_the_runners_would_not_have(shop):
    assert "outside" in shop.wheelsmith("init", "--workflow", "-r", REPOSITORY / "examples/ember", expect=2).stderr
    shop.wheelsmith("init", "--workflow", expect=2)
    shop.write(".git/HEAD", "")
    inside = shop.write("part/setup.py", "").parent
    assert "repository's root" in shop.wheelsmith("init", "--workflow", expect=2, cwd=inside).stderr
    assert not (shop.folder / ".github").exists()


def test_the_jobs_follow_the_plan(shop):
    variants = [
        f'{{ name = "{it}", machine = "{it}", targets = ["9.0"], local_version = "cu" }}'
        for it in ("x86_64", "aarch64")
    ]
    recipe = f'{NAMED}variant = [{", ".join(variants)}]\nmatrix.python = ["3.12", "3.13"]\n'
    shop.write("wheelsmith.toml", recipe)
    compiles, tests = matrices(shop)
    assert [(it["cells"], it["runner"]) for it in compiles] == [
        ("x86_64-cp312,x86_64-cp313", "ubuntu-24.04"),
        ("aarch64-cp312,aarch64-cp313", "ubuntu-24.04"),
    ]
    assert [it["runner"] for it in tests] == ["ubuntu-24.04", "ubuntu-24.04-arm"]

    shop.write("wheelsmith.toml", recipe + "build.cross = false\nworkflow.shards = 200")
    compiles, _ = matrices(shop)
    assert (len(compiles), compiles[-1]["shard"], compiles[-1]["runner"]) == (256, "128/128", "ubuntu-24.04-arm")

    many = ", ".join(f'{{ name = "v{number}", local_version = "v{number}" }}' for number in range(257))
    shop.write("wheelsmith.toml", f'{NAMED}matrix.python = ["3.12"]\nvariant = [{many}]')
    assert "needs 257 jobs" in shop.wheelsmith("init", "--workflow").stderr
    assert (shop.folder / ".github/workflows/nightly.yml").is_file()


def test_the_lock_sizes_the_shards_and_installs_no_requirement(project, runner_wheels):
    for number in range(900):
        project.write(f"src/{number}.c", "")
        project.write(f"tests/{number}.c", "")
    project.recipe(f'[build]\nrequires = ["pytest"]\n[indexes]\nfind_links = ["{runner_wheels}"]')
    project.shop.wheelsmith("lock", "--config-dir=configs", PIP_NO_INDEX="1")
    compiles, _ = matrices(project.shop, "--lock=wheelsmith.lock", "--config-dir=configs")
    assert [it["shard"] for it in compiles] == ["1/2", "2/2"]
    (cell,) = json.loads((project.shop.folder / "wheelsmith.lock").read_text())["cells"].values()
    assert {"pluggy", "pytest"} <= {it.partition("==")[0] for it in cell["build_packages"]}
    assert not list(project.shop.folder.glob("cache/**/pluggy*"))


class Repository:
    """The tiny project on a GitHub that is a folder and a mock. Each job starts with an empty cache."""

    runner_variables = "WHEELSMITH_CACHE=$RUNNER_TEMP/cache"

    def __init__(self, project, tools, github):
        self.project, self.shop, self.tools, self.github = project, project.shop, tools, github
        self.site = self.shop.folder / "github"
        self.shop.write("github/us/wheelsmith/bin/wheelsmith", self.launcher()).chmod(0o755)
        pack = f'#!/bin/sh\necho >>{self.shop.folder}/tool-compiles\ncp bin/wheelsmith "$1/bin"\n'
        self.shop.write("github/us/wheelsmith/scripts/pack", pack).chmod(0o755)
        self.commit(self.site / "us/wheelsmith")
        self.shop.write("bin/micromamba", "#!/bin/sh\nexit 1\n").chmod(0o755)
        (self.shop.folder / "bin/jq").symlink_to(tools / "jq")
        self.git(self.site, "init", "--bare", "--initial-branch=main", "us/frame")

    def launcher(self):
        return f"""#!/bin/sh
echo "$*" >>{self.shop.folder}/commands
exec {BINARY} "$@" --config-dir={self.shop.folder}/configs
"""

    def git(self, folder, *arguments):
        return self.shop.run(
            "git", "-C", folder, "-c", "user.name=us", "-c", "user.email=us@invalid", *arguments
        ).stdout

    def commit(self, folder):
        self.git(folder, "init", "--initial-branch=main")
        self.git(folder, "add", "--all")
        self.git(folder, "commit", "--message=Change")

    def push(self, tag=None):
        self.commit(self.project.folder)
        if tag:
            self.git(self.project.folder, "tag", tag)
            self.github.tags.add(tag)
        self.git(self.project.folder, "push", "--tags", self.site / "us/frame", "main")

    def run(self, kind, event, ref="refs/heads/main", *options, expect=0, **variables):
        folder, workflow = self.shop.folder, self.project.folder / f".github/workflows/{kind}.yml"
        shutil.rmtree(folder / "store/artifacts", ignore_errors=True)
        (folder / "commands").write_text("")
        variables |= {
            "ACTIONS_STORE": folder / "store",
            "GITHUB_SERVER_URL": self.site,
            "GITHUB_REPOSITORY": "us/frame",
        }
        variables |= {"GITHUB_API_URL": self.github.url, "GITHUB_REF": ref, "GITHUB_REPOSITORY_OWNER": "us"}
        variables["BASH_ENV"] = self.shop.write("runner.sh", f"export {self.runner_variables}\n")
        return self.shop.run(
            self.tools / "act", event, "-C", self.project.folder, "-W", workflow, "-Pubuntu-24.04=-self-hosted",
            "--action-offline-mode", "--no-cache-server", "--container-daemon-socket=-", "--no-skip-checkout",
            f"--secret=GITHUB_TOKEN={TOKEN}", "--var=WHEELSMITH_REF=main", "--var=WHEELSMITH_REPOSITORY=us/wheelsmith",
            *(f"--env={name}={value}" for name, value in variables.items()),
            *stand_in_options(workflow, folder / "actions", self.site), *options,
            ACT_DISABLE_VERSION_CHECK="1", expect=expect,
        ).text  # fmt: skip

    def commands(self):
        return [line.split()[0] for line in (self.shop.folder / "commands").read_text().splitlines()]

    def artifact_files(self):
        return sorted(it.name for it in self.shop.folder.glob("store/artifacts/*/*"))

    def install(self, index, *requirement):
        pages = self.shop.folder / "pages"
        shutil.rmtree(pages, ignore_errors=True)
        self.git(self.site, "clone", "--branch=gh-pages", "us/frame", pages)
        pip = [TOOLS / "python", "-m", "pip", "install", "--upgrade", "--target=site", *requirement]
        return self.shop.run(*pip, "--index-url", (pages / index).as_uri()).stdout


RECIPE = """project = { name = "tiny", version = "1.0" }
workflow.shards = 2
variant = [{ name = "cpu", local_version = "cpu" }]
"""


def test_a_tag_becomes_a_release_that_pip_installs(request, project, outside_tools):
    if not with_loopback_only(request):
        return
    with mock_github() as github:
        repository = Repository(project, outside_tools, github)
        project.write("wheelsmith.toml", RECIPE + 'matrix.python = ["3.11"]\noutput.sdist = true')
        project.write("backend.py", BACKEND + SDIST_HOOK)
        project.shop.wheelsmith("init", "--workflow", "release", cwd=project.folder)
        repository.push(tag="v1.0")
        repository.run("release", "push", "refs/tags/v1.0", "--var=PYTHONS=3.12")
        commands = ["lock", *3 * ["plan"], *3 * ["build"], "sdist", "test", "publish"]
        assert sorted(repository.commands()) == sorted(commands)
        assert "tiny-1.0.tar.gz" in [asset["name"] for asset in github.assets.values()]
        assert len(set(repository.artifact_files())) == len(repository.artifact_files())
        assert "tiny-1.0+cpu" in repository.install("whl/cpu", "tiny")

        project.write("answer.c", "not for this release")
        repository.push()
        repository.run("release", "schedule", "refs/heads/main", "--var=PYTHONS=3.12")
        assert repository.commands() == ["lock", "plan", "plan", "plan"]

        # A run that uploads and then fails to push leaves the assets without an index.
        repository.git(repository.site / "us/frame", "branch", "--delete", "--force", "gh-pages")
        repository.run("release", "schedule", "refs/heads/main", "--var=PYTHONS=3.12")
        assert "tiny-1.0+cpu" in repository.install("whl/cpu", "tiny")
        assert (project.shop.folder / "tool-compiles").read_text() == "\n"


@pytest.mark.slow
def test_nightlies_go_on_after_a_deadline_share_objects_and_keep_logs(request, project, outside_tools):
    if not with_loopback_only(request):
        return
    with mock_github() as github:
        repository = Repository(project, outside_tools, github)
        once = project.shop.folder / "once"
        steps = f'build.steps = ["test -e {once} || {{ touch {once}; sleep 600; }}"]'
        project.write("wheelsmith.toml", RECIPE.replace("workflow.shards = 2", steps))
        project.shop.wheelsmith("init", "--workflow", cwd=project.folder)
        repository.push()
        repository.run("nightly", "schedule", "refs/heads/main", "--var=DEADLINE=20", SOURCE_DATE_EPOCH=1780358400)
        assert repository.commands().count("build") == 2
        assert "tiny-1.0.dev20260602+cpu" in repository.install("nightly/cpu", "--pre", "tiny")

        output = repository.run("nightly", "schedule", SOURCE_DATE_EPOCH=1780444800)
        assert re.search(r"1 of 1|1 hit", output), output
        assert "tiny-1.0.dev20260603+cpu" in repository.install("nightly/cpu", "--pre", "tiny")

        project.write("answer.c", "this does not compile")
        repository.push()
        repository.run("nightly", "schedule", expect=1, SOURCE_DATE_EPOCH=1780531200)
        (logs,) = project.shop.folder.glob("store/artifacts/logs@compile-1@*/*")
        assert b"this does not compile" in logs.read_bytes()
        assert "tiny-1.0.dev20260603+cpu" in repository.install("nightly/cpu", "--pre", "tiny")


@pytest.mark.slow
@pytest.mark.toolchains
@pytest.mark.parametrize("shards", [1, 2])
def test_five_pythons_compile_a_kernel_once(request, project, outside_tools, shards):
    phases = project.shop.folder / "phases.csv"
    headers = "$(python -c 'import sysconfig; print(sysconfig.get_path(\"include\"))')"
    step = f"nvcc -c $PWD/kernel.cu -I{headers} --time={phases}"
    project.write("kernel.cu", "__global__ void one(int* x) { *x = 1; }")
    project.write(
        "wheelsmith.toml",
        f'project = {{ name = "tiny", version = "1.0" }}\nworkflow.shards = {shards}\nmatrix.python = ["3.10-3.14"]\n'
        f"build.steps = [{json.dumps(step)}]\naudit.ignore = ['gpu']\n"
        'variant = [{ name = "cuda", targets = ["9.0"], local_version = "cu130" }]',
    )
    # The jobs cannot download, so they share the provisioned tools, but not their compiled objects.
    if not os.environ.get("HAS_LOOPBACK_ONLY"):
        options = ["-rproject", "--config-dir=configs"]
        path = f"{project.shop.environment['PATH']}:{os.environ['PATH']}"
        project.shop.wheelsmith("build", *options, **os.environ | {"WHEELSMITH_CACHE": str(CACHE), "PATH": path})
    if not with_loopback_only(request):
        return
    with mock_github() as github:
        repository = Repository(project, outside_tools, github)
        repository.runner_variables = f"WHEELSMITH_CACHE={CACHE} CCACHE_DIR=$RUNNER_TEMP/ccache"
        project.shop.wheelsmith("init", "--workflow", "release", cwd=project.folder)
        repository.push(tag="v1.0")
        repository.run("release", "push", "refs/tags/v1.0")
        assert sum(asset["name"].endswith(".whl") for asset in github.assets.values()) == 5
        # A dry run has a row too, but with other files.
        assert phases.read_text().count("ptxas , .nvcc-") == 1
