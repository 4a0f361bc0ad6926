"""The manual's examples, run as they are written but for the names of things that a reader would have."""

import json
import re

import pytest
from fat_binaries import cuda_container, library_with
from mock_github import TOKEN, mock_github
from stand_in_torch import add_to_index, make_extension
from workshop import BINARY, MACHINE, REPOSITORY, TOOLS, sha256

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
OF_THE_TINY_PROJECT = {
    "frame": "tiny",
    "2.1.0": "1.0",
    "gfx950-cp312": "cpu-cp312",
    "cu130": "cpu",
    "s3://wheels/nightly": "./nightly",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (REPOSITORY / page).read_text(), re.S | re.M)


def run(shop, script, replacements, options=""):
    for written, meant in replacements.items():
        script = script.replace(written, meant)
    functions = f'wheelsmith() {{ "{BINARY}" "$@" {options}; }}; pip() {{ python3.12 -m pip "$@" --target=site; }}'
    return shop.run("bash", "-ec", f"{functions}\n{script}").stdout


def run_on(project, script):
    options = f"--config-dir={project.shop.folder}/configs"
    return run(project.shop, script, OF_THE_TINY_PROJECT, options)


@pytest.mark.toolchains
@pytest.mark.skipif(MACHINE != "x86_64", reason="ROCm is for x86_64")
def test_the_readme_and_building_on_another_project(builder):
    one_python = {"--arch gfx950": "--arch gfx950 --python 3.12"}
    first_command = blocks("README.md", "sh")[0].splitlines()[0]
    # The launcher finds this recipe in the clone's root.
    output = run(builder, first_command, one_python | {"scripts/wheelsmith build": "wheelsmith build -r example"})
    for line in blocks("README.md", "text")[0].splitlines():
        # Its words, without those that the run decides.
        assert all(word in output for word in re.findall(r"(?<!\S)[a-z]+(?<!s)(?!\S)", line)), line
    run(builder, blocks("docs/recipes.md", "sh")[0], one_python | {"base": "wheelhouse"})
    assert len(list(builder.folder.glob("wheelhouse/ember*+gfx950-*.whl"))) == 2

    # Nothing but the wheel itself is left to tell the gate of the stand-in.
    manifests = list(builder.folder.glob("wheelhouse/*.manifest.json"))
    is_stand_in = json.loads(manifests[0].read_text())["stand_in_rocm"]
    for manifest in manifests:
        manifest.unlink()
    (wheel,) = builder.folder.glob("wheelhouse/ember-*.whl")
    gate = builder.wheelsmith("publish", wheel, "-r", "example", "--to=./index", "--dry-run", expect=None)
    assert ("--allow-stand-in" in gate.stdout) == is_stand_in
    for wheel in builder.folder.glob("wheelhouse/*.whl"):
        wheel.unlink()


def test_the_readmes_first_audit(shop):
    shop.wheel({"pkg/one.so": shop.library("one.so")})
    output = run(shop, blocks("README.md", "sh")[1].splitlines()[-1], {"downloads": "dist"})
    assert output.splitlines()[-1] == blocks("README.md", "text")[1].splitlines()[-1]


def test_auditing(shop):
    shop.wheel({"pkg/one.so": shop.library("one.so", "", "-Wl,-rpath,/ci/lib")})
    first, adopt, in_ci = blocks("docs/auditing.md", "sh")
    names = {"wheelhouse": "dist", "--arch sm_80,sm_90": "--arch cpu", "3.10-3.14": "3.12", "$GITHUB_REF_NAME": "v1.0"}
    assert "error rpath/absolute" in run(shop, first.strip() + " || true", names)
    assert run(shop, adopt + in_ci, names).endswith("passed: 1 wheel, 0 errors, 0 warnings\n")
    shop.write("example.toml", blocks("docs/auditing.md", "toml")[0])
    assert len(shop.audit("dist", "--waivers=example.toml")["unused_waivers"]) == 1


def test_small_wheels(shop):
    bundled = shop.library("libone-1a2b3c4d.so")
    files = {
        "pkg/kernels.so": library_with(shop, cuda_container("sm_80", "sm_90")),
        "pkg.libs/libone-1a2b3c4d.so": bundled,
    }
    shop.wheel(files)
    run(shop, blocks("docs/small-wheels.md", "sh")[0], {"wheelhouse": "dist"})
    assert len(list(shop.folder.glob("variants/pkg-1.0-*_sm[89]0.whl"))) == 2
    assert len(list(shop.folder.glob("variants/pkg_libs-*.whl"))) == 2


def test_the_guide(project):
    *here, on_github, _ = blocks("docs/guide.md", "sh")
    run_on(project, "cd project\n" + "".join(here) + on_github.splitlines()[0])
    assert (project.folder / ".github/workflows/release.yml").is_file()
    assert len(list(project.folder.glob("index/cpu/tiny/*.whl"))) == 1


def test_the_guides_recipe_at_each_step(project):
    recipe = ""
    for block in blocks("docs/guide.md", "toml"):
        project.recipe(recipe := recipe + block)
        assert "cu130-x86_64-cp312" in project.shop.wheelsmith("plan").stdout


def test_the_page_of_torch_extensions(project, runner_wheels):
    against, toolkits, tests, stable_abi, jax = blocks("docs/torch-extensions.md", "toml")
    make_extension(project)
    for wheel in runner_wheels.iterdir():
        add_to_index(project.shop.folder / "packages", project.shop.write(wheel.name, wheel.read_bytes()))
    project.write("tests/test_a.py", "def test_a(): import tiny")
    project.recipe('[indexes]\nmain = "packages"\n' + against + tests)
    run_on(project, "".join(blocks("docs/torch-extensions.md", "sh")))
    assert len(list(project.shop.folder.glob("index/cputorch2.1[12]/tiny/*.whl"))) == 2

    project.recipe(against + toolkits)
    assert blocks("docs/torch-extensions.md", "text")[0].strip() in project.shop.wheelsmith("plan").stdout
    project.recipe(stable_abi + against)
    assert '"build": "cpu-cp312"' in project.shop.wheelsmith("plan", "--format=json").stdout
    project.recipe(jax)
    assert '"jax": "0.12"' in project.shop.wheelsmith("plan", "--format=json").stdout


def test_repairing_and_testing(bench):
    bench.shop.write("tests/test_a.py", "def test_a(): pass")
    bench.shop.write("skips.toml", blocks("docs/testing.md", "toml")[0])
    bench.shop.wheel({"pkg/one.so": bench.shop.library("one.so")}, tag=f"cp312-cp312-linux_{MACHINE}", version="2")
    run(bench.shop, blocks("docs/repair.md", "sh")[0], {"dist/*": "dist/pkg-2-*"})
    run(bench.shop, blocks("docs/testing.md", "sh")[0], {}, " ".join(map(str, [*bench.options, "--no-oldest-glibc"])))
    assert 'name="test_a"' in (bench.shop.folder / "results.xml").read_text()


def test_releasing(project):
    publish, retag = blocks("docs/releasing.md", "sh")
    project.build()
    run_on(project, publish)
    assert (project.shop.folder / "site/tiny").is_dir()
    run(project.shop, retag, {"candidates": "release/cpu/tiny"})
    assert project.wheels()[-1].name.startswith("tiny-2.1.0-")


def test_hosting(project):
    (project.shop.folder / "bin/uv").symlink_to(TOOLS / "uv")
    project.build("--until=audit")
    on_github, staged = blocks("docs/hosting.md", "sh")
    project.shop.environment["PIP_INDEX_URL"] = project.folder.as_uri()
    run_on(project, staged)
    with mock_github() as github:
        project.shop.environment |= {"GITHUB_API_URL": github.url, "GH_TOKEN": TOKEN}
        project.shop.wheelsmith("test", "wheelhouse", "-r.", "--config-dir=configs")
        run(project.shop, on_github, {"//OWNER/REPO": "//us/frame"}, "--config-dir=configs")
        assert len(github.assets) == 3


def test_nightlies(project):
    run_on(project, blocks("docs/nightlies.md", "sh")[0])
    assert len(list(project.shop.folder.glob("nightly/cpu/tiny/tiny-1.0.dev*.whl"))) == 1


def test_long_builds(project):
    run_on(project, blocks("docs/long-builds.md", "sh")[0])
    assert project.answer() == 41


def test_releasing_a_framework_and_what_the_release_changes(project):
    (project.shop.folder / "bin/uv").symlink_to(TOOLS / "uv")
    project.shop.environment["PIP_INDEX_URL"] = project.folder.as_uri()
    output = run_on(project, "".join(blocks("docs/frameworks.md", "sh") + blocks("docs/diff.md", "sh")))
    assert "Every file is the same" in output
    project.shop.write("patches/our-kernels.patch", "")
    project.shop.write("skips.toml", "")
    with_hash = f'.patch"\nsha256 = "{sha256("")}"'
    project.shop.write("wheelsmith.toml", blocks("docs/frameworks.md", "toml")[0].replace('.patch"', with_hash))
    assert "gfx950-cp313" in project.shop.wheelsmith("plan").stdout


def test_completion(shop):
    assert "wheelsmith" in run(shop, blocks("docs/installing.md", "sh")[0] + "complete -p wheelsmith", {})


def test_the_recipe_in_the_manual_resolves(shop):
    shop.write("wheelsmith.toml", blocks("docs/recipes.md", "toml")[0])
    assert '"CUDA_ARCH_LIST": "8.0;9.0;12.0+PTX"' in shop.wheelsmith("plan", "--format=json").stdout


@pytest.mark.parametrize(("page", "first"), [("testing", 1), ("nightlies", 0), ("rocm", 0), ("small-wheels", 0)])
def test_other_settings_resolve(project, page, first):
    project.recipe("".join(blocks(f"docs/{page}.md", "toml")[first:]))
    assert ("gfx950" if page == "rocm" else "cpu") + "-cp312" in project.shop.wheelsmith("plan").stdout


def test_commands_within_sentences_have_those_options(shop):
    for page in PAGES:
        for command, rest in re.findall(r"`wheelsmith ([a-z-]+)([^`]*)`", page.read_text()):
            manual = shop.wheelsmith(command, "--help").stdout
            assert all(option in manual for option in re.findall(r"--[a-z-]+", rest)), (page.name, command, rest)


def test_the_page_of_checks_is_current(shop):
    page = shop.wheelsmith("explain", "--format=markdown").stdout
    assert (REPOSITORY / "docs/checks.md").read_text() == page, "write it again with: explain --format markdown"


def test_explain_prints_one_manual(shop):
    assert shop.wheelsmith("explain", "rpath/absolute").stdout.count("Why it matters") == 1
    assert "the nearest is 'rpath/absolute'" in shop.wheelsmith("explain", "rpath/absolut", expect=2).stderr


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings], page.name
