"""Sequences of commands around the release gate."""

import json
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from gate_project import GateProject
from project import BACKEND
from publishing import UNTESTED, publish, write_manifest
from workshop import BINARY, TOOLS, calls, last_run, manifest_of, sha256

SAMPLES = Path(__file__).parent / "samples_v1"
PUBLISH = ["publish", "wheelhouse", "--to=./index"]


@pytest.fixture
def gate(project):
    return GateProject(project)


def terminate_once_started(shop, arguments):
    with subprocess.Popen([BINARY, *arguments], cwd=shop.folder, env=shop.environment) as run:
        while run.poll() is None and not (shop.folder / "started").exists():
            time.sleep(0.05)
        run.terminate()


def test_a_failure_outlives_builds_other_suites_and_other_bytes(gate):
    gate.project.build()
    gate.test("a", "gpu", False)
    gate.test("a", "cpu", True)
    gate.shop.wheelsmith("test", gate.wheel("a"), "--import=nothing", expect=1)
    for stamp in (1, 0):
        gate.edit(stamp)
        summary = gate.project.build("--variant=a").stdout
    assert "an earlier failure is unresolved" in summary
    assert "test_it (the suite gpu, on Python 3.12 without a GPU" in gate.refusals()
    assert "is unresolved: import" in gate.test("a", "gpu", True).stderr
    gate.shop.wheelsmith("test", "wheelhouse", "--dismiss", "a typing mistake")
    gate.project.build()
    assert gate.refusals() == ""
    assert "a typing mistake" in Path(f"{gate.wheel('a')}.manifest.json").read_text()


def test_a_failure_in_a_build_stays_with_the_delivered_wheel(gate):
    gate.project.build("--variant=a")
    gate.set_own_suite(passes=False)
    gate.project.build("--variant=a", expect=1)
    gate.project.build("--variant=a", "--until=audit")
    assert "the suite tests" in gate.refusals("--allow-untested")


def test_a_wheel_that_was_never_delivered_leaves_no_failure(gate):
    gate.set_own_suite(passes=False)
    gate.project.build("--variant=a", expect=1)
    gate.project.build("--variant=a", "--until=audit")
    assert "no test result" in gate.refusals()
    assert "No test has passed. No kernel has run" in gate.shop.wheelsmith(*PUBLISH, UNTESTED).stdout


def test_a_pass_after_staging_reaches_the_index_with_the_next_publish(gate):
    gate.project.build("--variant=a", "--until=audit")
    gate.shop.wheelsmith("publish", "wheelhouse", "--to=./staging", UNTESTED)
    promotion = ["promote", "tiny", "1.0", "--from=staging", "--to=./release"]
    assert "no test result" in gate.shop.wheelsmith(*promotion, expect=1).stdout
    gate.project.build("--variant=a")
    gate.shop.wheelsmith("publish", "wheelhouse", "--to=./staging")
    gate.shop.wheelsmith(*promotion)


def test_a_killed_run_stays_unfinished_until_it_is_repeated(gate):
    gate.project.build("--variant=a")
    arguments = gate.test_arguments("a", "gpu", True)
    gate.shop.write("gpu/suite.sh", f"touch {gate.shop.folder}/started; sleep 60")
    terminate_once_started(gate.shop, arguments)
    assert "the run did not finish (the suite gpu" in gate.refusals("--allow-untested")
    gate.test("a", "gpu", True)
    assert gate.refusals() == ""


def test_a_run_that_cannot_be_recorded_does_not_start(gate):
    gate.project.build("--variant=a")
    arguments = gate.test_arguments("a", "gpu", False)
    gate.shop.write("gpu/suite.sh", f"touch {gate.shop.folder}/started")
    # Unlike a permission, this also stops root from taking the manifest's lock.
    (gate.shop.folder / f"wheelhouse/.{gate.wheel('a').name}.lock").mkdir()
    assert "was not started" in gate.shop.wheelsmith(*arguments, expect=2).stderr
    assert not (gate.shop.folder / "started").exists()


def test_a_changed_check_needs_a_new_pass_and_its_old_failure_lapses(gate):
    check = '[[test.smoke]]\nname = "flag"\nrun = "{}"\n'
    options = ["-r.", "--config-dir=configs", "--variant=a"]
    gate.project.build("--variant=a")
    gate.project.recipe(gate.recipe + check.format("false"))
    assert "other checks than the recipe now has" in gate.refusals(*options)
    gate.shop.wheelsmith("test", "wheelhouse", *options[:2], expect=1)
    assert "smoke: flag" in gate.refusals(*options, UNTESTED)
    gate.project.recipe(gate.recipe + check.replace("flag", "fixed").format("true"))
    gate.project.build("--variant=a")
    assert gate.refusals(*options) == gate.refusals() == ""


@pytest.mark.parametrize("command", [["test", "wheelhouse"], ["build", "--variant=a"]])
def test_a_weaker_recipe_lifts_no_failure(gate, builder, command):
    gate.project.build("--variant=a")
    builder.write("weak.toml", (builder.folder / "wheelsmith.toml").read_text())
    gate.project.recipe(gate.recipe + '[[test.smoke]]\nname = "flag"\nrun = "false"')
    builder.wheelsmith("test", "wheelhouse", "-r.", "--config-dir=configs", expect=1)
    builder.wheelsmith(*command, "-r", "weak.toml", "--config-dir=configs")
    assert "smoke: flag" in gate.refusals()


def test_a_failure_under_another_recipe_stands(gate, builder):
    gate.project.build("--variant=a")
    builder.write("strict.toml", 'extends = "wheelsmith.toml"\n[[test.smoke]]\nname = "more"\nrun = "false"')
    builder.wheelsmith("test", "wheelhouse", "-r", "strict.toml", "--config-dir=configs", expect=1)
    assert "smoke: more" in gate.refusals()


def test_a_check_that_needs_a_gpu_is_awaited_and_the_reports_say_so(project):
    check = '[[test.smoke]]\nname = "kernel"\nrun = "true"\nneeds_gpu = true\n'
    project.recipe(check)
    project.build()
    assert "--allow-no-gpu" in project.shop.wheelsmith(*PUBLISH, expect=1).stdout
    for command in ([*PUBLISH, "--allow-no-gpu", "--dry-run"], ["audit", "wheelhouse", "--format=html"]):
        assert "passed on Python 3.12. No kernel has run on a GPU." in project.shop.wheelsmith(*command).stdout
    project.recipe(check + "[publish]\nallow_no_gpu = true")
    assert "(publish.allow_no_gpu)" in project.shop.wheelsmith(*PUBLISH, "-r.", "--config-dir=configs").stdout


def test_a_published_manifest_rebuilds_its_wheel_and_tells_no_secret(project):
    def commit():
        for command in ("init -qb main", "add .", "-c user.name=a -c user.email=a@b commit -qm x"):
            project.shop.run("git", "-C", "project", *command.split())

    commit()
    settings = '[env]\nDB_PASS = "s3cret"\nMIRROR = "https://me:s3cret@127.0.0.1/"\n[build]\nsteps = ["echo s3cret"]'
    project.recipe(settings, source='git = "project"\nbranch = "main"')
    project.shop.write("plain.toml", 'source.path = "project"')
    for option in ("--format=json", "--diff=plain.toml"):
        plan = project.shop.wheelsmith("plan", option).stdout
        assert ("DB_PASS" in plan, "s3cret" in plan.replace("echo s3cret", "")) == (True, False)
    project.build()
    project.shop.wheelsmith(*PUBLISH)
    (published,) = project.shop.folder.glob("index/**/*.whl")
    assert "s3cret" not in json.dumps(manifest_of(published))
    project.write("tiny/later.py", "")
    commit()
    project.build("--lock", f"{published}.manifest.json", "-w", "again", WHEELSMITH_CACHE="another-cache")
    assert sha256(project.shop.folder / "again" / published.name) == sha256(published)


def test_a_lock_holds_the_files_of_a_folder_outside_git(project):
    project.shop.wheelsmith("lock", "--config-dir=configs", "-o", "project/night.lock")
    project.write("build.log", "a new file")
    project.build("--lock=project/night.lock", "--until=audit")
    project.write("tiny/__init__.py", "edited = True")
    for lock in ("project/night.lock", f"{project.wheels()[0]}.manifest.json"):
        assert "tiny/__init__.py" in project.build("--lock", lock, expect=2).stdout
    assert "outdated" not in project.shop.wheelsmith(*PUBLISH, UNTESTED).stdout


@pytest.mark.parametrize(
    ("member", "kind"),
    [("pkg/.netrc", "audit"), ("pkg/.env", "contents"), ("pkg/.git/config", "contents"), ("pkg/w.bin", "contents")],
)
def test_private_files_and_lfs_pointers_are_refused(shop, member, kind):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    wheel = shop.wheel({member: pointer if member.endswith(".bin") else "a"}, tag="py3-none-any")
    assert publish(shop, wheel, "--to=./index", expect=1)["refusal_kinds"] == [kind]
    assert shop.checks(wheel) == {"archive/lfs-pointer" if member.endswith(".bin") else "archive/private-file"}


def test_an_optional_library_that_will_not_load_is_refused_unless_it_is_a_plug_in(shop):
    needs_gone = shop.library("libextra.so", calls("one", "two"), shop.library("gone/libgone.so"))
    module = shop.library("native.so", "void *PyInit_native(void) { return 0; }")
    wheel = shop.wheel({"pkg/native.so": module, "pkg/plugins/libextra.so": needs_gone})
    assert publish(shop, wheel, "--to=./index", expect=1)["refusal_kinds"] == ["contents"]
    write_manifest(shop, wheel, recipe={"repair": {"plug_ins": ["libextra.so"]}})
    publish(shop, wheel, "--to=./index")


def test_a_killed_rebuild_outdates_the_old_wheel(project):
    started = project.shop.folder / "started"
    project.recipe(f'[build]\nsteps = ["if [ -e slow ]; then touch {started}; sleep 60; fi"]')
    project.build()
    project.write("slow", "")
    terminate_once_started(project.shop, project.arguments())
    assert publish(project.shop, *PUBLISH[1:], expect=1)["refusal_kinds"] == ["outdated"]


def test_one_version_is_one_state_here_and_at_the_destination(gate):
    gate.project.build("--variant=a")
    gate.edit(1)
    gate.project.build("--variant=b")
    assert "different states of the sources" in gate.refusals()
    assert gate.refusals("--allow-mixed-sources") == ""
    gate.shop.wheelsmith("publish", gate.wheel("a"), "--to=./index")
    assert "at the destination" in gate.refusals("-r.", "--config-dir=configs", "--variant=b", folder=gate.wheel("b"))
    for folder in ("newer", "wheelhouse"):
        gate.project.build("--variant=a", "-w", folder)
    shutil.copy(gate.wheel("a", "index/a/tiny"), gate.wheel("a"))
    assert "is for other bytes" in gate.refusals()
    gate.shop.wheelsmith("retag", "wheelhouse", "--version=1.1", "-w", "final")
    assert "a later build gave other bytes" in gate.refusals(folder="final")
    assert "at the destination" in gate.refusals("--channel=other", folder=gate.wheel("a", "newer"))


def test_a_patch_for_one_variant_is_no_mix_but_a_forgotten_one_is(gate):
    patch = gate.shop.write("a.patch", "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+text\n")
    entry = f'[[patch]]\nfile = "a.patch"\nsha256 = "{sha256(patch)}"\n'
    gate.project.recipe(gate.recipe + entry + 'when.variant = "a"')
    gate.project.build()
    assert gate.refusals() == ""
    gate.project.recipe(gate.recipe + entry)
    gate.project.build("--variant=a")
    assert "different states of the patch a.patch" in gate.refusals()


def test_a_failed_build_outdates_its_wheel_until_one_passes(gate):
    gate.project.build("--variant=b")
    gate.edit(0, breaks_b=True)
    gate.project.build("--variant=b", expect=1)
    assert "has not replaced it" in gate.refusals()
    assert gate.refusals("--allow-outdated") == ""
    gate.edit(0)
    gate.project.build("--variant=b")
    assert gate.refusals() == ""


@pytest.mark.parametrize("promise", ["", 'abi = "abi3"'])
def test_a_stable_abi_wheel_is_compiled_once_and_must_pass_on_every_python(project, builder, promise):
    project.write("backend.py", BACKEND.replace("{python}-{python}{sys.abiflags}-", "cp311-abi3-"))
    head = f'[matrix]\npython = ["3.11", "3.12"]\n[build]\n{promise}\n'
    project.recipe(head + '[[test.smoke]]\nname = "old"\npython = "import sys; assert sys.version_info < (3, 12)"')
    progress = project.build(expect=1).stderr
    assert (progress.count(": compile\n"), progress.count(": test\n"), project.wheels()) == (1, 2, [])
    missing = '{ name = "f", version = "1", provider = "system", prefix = "none", when.python = "3.12" }'
    builder.write("other.toml", f'extends = "wheelsmith.toml"\nreplace = ["test.smoke"]\ndependency = [{missing}]')
    assert "is not delivered" in project.build("-r", "other.toml", expect=2).stdout
    project.build("--python=3.11")
    assert "not been tested on Python 3.12" in builder.wheelsmith(*PUBLISH, expect=1).stdout
    project.recipe(head)
    release = ["publish", "wheelhouse", "--to=./i", "-r.", "--config-dir=configs"]
    assert "not been tested on Python 3.12" in builder.wheelsmith(*release, expect=1).stdout
    builder.wheelsmith("test", "wheelhouse", "-r.", "--config-dir=configs")
    builder.wheelsmith(*release)


def test_a_broken_promise_of_one_wheel_delivers_nothing(project):
    project.recipe('[matrix]\npython = ["3.11", "3.12"]\n[build]\nabi = "abi3"')
    cells = project.cells(expect=1)
    assert [(cell["stage"], "is not for Python 3.12" in cell["error"]) for cell in cells] == [("compile", True)] * 2
    assert project.wheels() == []


def test_a_promised_shared_wheel_is_one_job(project):
    project.recipe('[matrix]\npython = ["3.12", "3.13", "3.13t"]\n[build]\nabi = "abi3"')
    jobs = json.loads(project.shop.wheelsmith("plan", "--format=github").stdout)["include"]
    assert [job["id"].rsplit("-")[-1] for job in jobs] == ["abi3", "cp313t"]
    cells = json.loads(project.shop.wheelsmith("plan", "--format=json", "--cell", jobs[0]["id"]).stdout)["cells"]
    assert [cell["python"] for cell in cells] == ["3.12", "3.13"]


def test_an_ignored_sigchld_hides_no_failure(project):
    project.recipe('[build]\nsteps = ["false"]')
    done = subprocess.run(
        [BINARY, *project.arguments()], cwd=project.shop.folder, env=project.shop.environment, capture_output=True,
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
    )  # fmt: skip
    assert (done.returncode, project.wheels()) == (1, [])


@pytest.mark.parametrize("command", ["prune staging --keep=1", "promote pkg 1.0.dev20260101 --remove"])
@pytest.mark.parametrize("call", ["rename,renameat,renameat2", "unlink,unlinkat"])
def test_a_killed_removal_is_finished_by_the_same_command(shop, command, call):
    arguments = command.split() + (["--from=staging", "--to=./release", UNTESTED] if "promote" in command else [])
    wheels = [shop.wheel(tag="py3-none-any", version=f"1.0.dev2026010{day}") for day in "12"]
    kept = [wheels[1].name, f"{wheels[1].name}.metadata", "index.html", "index.json"]
    for count in range(1, 100):
        for index in ("staging", "release"):
            shutil.rmtree(shop.folder / index, ignore_errors=True)
        shop.wheelsmith("publish", *wheels, "--to=./staging", UNTESTED)
        strace = ["strace", "-o/dev/null", f"--inject={call}:signal=KILL:when={count}"]
        strace.append("--env=LSAN_OPTIONS=detect_leaks=0")  # The leak checker cannot run under a tracer.
        first = shop.run(*strace, BINARY, *arguments, expect=None)
        shop.wheelsmith(*arguments)
        assert sorted(path.name for path in shop.folder.glob("staging/pkg/*")) == sorted(kept)
        assert (shop.folder / "staging/pkg/index.html").read_text().count("<a ") == 1
        assert list(shop.folder.glob("release/**/*.part")) == []
        if first.returncode == 0:
            break
    assert (first.returncode, count > 2) == (0, True)


def test_an_unlisted_file_does_not_keep_its_name(shop):
    wheel = shop.wheel(tag="py3-none-any")
    left = shop.write(f"index/pkg/{wheel.name}", "left by a killed publisher")
    shop.wheelsmith("publish", wheel, "--to=./index", UNTESTED)
    assert left.read_bytes() == wheel.read_bytes()


def test_a_pass_that_version_1_recorded_counts(gate):
    gate.project.recipe(gate.recipe + '[[test.smoke]]\nname = "plain"\nrun = "true"\n')
    gate.project.build("--variant=a", "--until=audit")
    old = (SAMPLES / "built.manifest.json").read_text()
    wheel = gate.wheel("a")
    gate.shop.write(f"{wheel}.manifest.json", old.replace(json.loads(old)["wheel"]["sha256"], sha256(wheel)))
    assert gate.refusals() == gate.refusals("-r.", "--config-dir=configs", "--variant=a") == ""
    gate.shop.wheelsmith("test", wheel, "--no-oldest-glibc")
    assert (manifest_of(wheel)["schema"], gate.refusals()) == (2, "")


def test_what_version_1_stored_still_works(shop):
    shutil.copytree(SAMPLES, shop.folder, dirs_exist_ok=True)
    failed = shop.wheel(tag="py3-none-any")
    manifest = (SAMPLES / "failed.manifest.json").read_text()
    shop.write(f"{failed}.manifest.json", manifest.replace(json.loads(manifest)["wheel"]["sha256"], sha256(failed)))
    shop.wheelsmith("retag", failed, "--version=1.1", "-w", "final")
    assert "test_a.py::test_kernel" in shop.wheelsmith("publish", "final", "--to=./index", expect=1).stdout
    (retagged,) = shop.folder.glob("final/*.whl")
    assert last_run(retagged)["outcome"] == "failed"
    shop.wheelsmith("test", "final", "--dismiss=known")
    # The samples have no wheel, and the release is compared with the one before it.
    older, page = shop.wheel(tag="py3-none-any", version="0.9"), (SAMPLES / "index/pkg/index.json").read_text()
    shop.write(f"index/pkg/{older.name}", older)
    shop.write("index/pkg/index.json", page.replace(json.loads(page)["files"][0]["hashes"]["sha256"], sha256(older)))
    shop.wheelsmith("publish", "final", "--to=./index", UNTESTED)
    assert json.loads((shop.folder / "index/pkg/index.json").read_text())["versions"] == ["0.9", "1.1"]
    planned = shop.wheelsmith("plan", "-r", "recipe.toml", "--lock=recipe.lock", "--format=json", PATH=str(TOOLS))
    assert [cell["python"] for cell in json.loads(planned.stdout)["cells"]] == ["3.12"]


def test_a_pass_with_another_external_library_is_not_the_recipes_own(gate):
    gate.project.build("--until=audit")
    own = ["test", "wheelhouse", "-r.", "--config-dir=configs"]
    gate.shop.wheelsmith(*own, "--external=libsecret.so*")
    assert "--external) is not of the recipe's own tests" in gate.refusals()
    gate.shop.wheelsmith(*own)
    assert gate.refusals() == ""


@pytest.mark.parametrize("command", ["repair", "audit", "test"])
def test_a_variant_can_be_named_for_a_wheel_that_does_not_say(gate, command):
    wheel = gate.project.cells("--until=compile", "--variant=a")[0]["wheel"]
    assert "name it with -r" in gate.shop.wheelsmith(command, wheel, "--variant=b", expect=2).stderr
    recipe = [command, wheel, "-r.", "--config-dir=configs"]
    assert "select its variant" in gate.shop.wheelsmith(*recipe, expect=2).stderr
    assert gate.shop.wheelsmith(*recipe, "--variant=b", expect=None).returncode != 2


OWN_TESTS = ["test", "wheelhouse", "-r.", "--config-dir=configs"]


def test_an_easier_run_clears_no_failure(gate, builder):
    gate.project.build("--until=audit")
    gate.set_own_suite(passes=False)
    gate.shop.wheelsmith(*OWN_TESTS, expect=1)
    gate.set_own_suite(passes=True)
    other = builder.wheel({"other/__init__.py": ""}, name="other", tag="py3-none-any")
    for easier in ("--timeout=0", f"--with={other}"):
        gate.shop.wheelsmith(*OWN_TESTS, easier)
        assert "has not passed its tests" in gate.refusals()
    gate.shop.wheelsmith(*OWN_TESTS)
    assert gate.refusals() == ""


def test_another_value_from_the_shell_clears_no_failure(gate):
    gate.project.recipe(gate.recipe.replace(str(gate.shop.folder / "verdict"), "${FILE}"))
    gate.project.build("--until=audit")
    failing = str(gate.shop.write("failing", "<failure/>"))
    gate.shop.wheelsmith(*OWN_TESTS, FILE=failing, expect=1)
    gate.shop.wheelsmith(*OWN_TESTS, FILE=str(gate.set_own_suite(passes=True)))
    assert "has not passed its tests" in gate.refusals()
    gate.shop.write("failing", "")
    gate.shop.wheelsmith(*OWN_TESTS, FILE=failing)
    assert gate.refusals() == ""


def test_deleting_the_failed_test_clears_no_failure(gate):
    gate.project.build("--until=audit")
    gate.set_own_suite(passes=False)
    gate.shop.wheelsmith(*OWN_TESTS, expect=1)
    gate.set_own_suite(passes=True)
    suite = gate.project.folder / "tests/suite.sh"
    suite.write_text(suite.read_text().replace("test_it", "test_another"))
    gate.shop.wheelsmith(*OWN_TESTS)
    assert "test_it" in gate.refusals()


def test_a_changed_script_of_a_check_needs_a_new_pass(gate):
    gate.shop.write("check.py", "")
    gate.project.recipe(gate.recipe + '[[test.smoke]]\nname = "check"\nrun = "python {{recipe_dir}}/check.py"')
    gate.project.build()
    assert gate.refusals("-r.", "--config-dir=configs") == ""
    gate.shop.write("check.py", "raise SystemExit(1)")
    assert "other checks than the recipe now has" in gate.refusals("-r.", "--config-dir=configs")


def test_a_pass_in_the_cache_does_not_outlive_its_manifest(gate):
    gate.project.build("--variant=a")
    shutil.rmtree(gate.shop.folder / "wheelhouse")
    assert gate.project.stages_run("--variant=a") == ["test"]


def test_from_does_not_make_an_old_compile_current(gate):
    gate.project.build()
    shutil.copytree(gate.shop.folder / "wheelhouse", gate.shop.folder / "copy")
    gate.edit(1)
    assert "refuses its wheel as outdated" in " ".join(gate.project.build("--from=test").stdout.split())
    assert "is outdated" in gate.refusals()
    assert "is outdated" in gate.refusals("wheelhouse", folder="copy")
    gate.shop.wheelsmith("publish", "wheelhouse", "--to=./staging", "--allow-outdated")
    gate.edit(0)
    gate.project.build()
    gate.shop.wheelsmith("publish", "wheelhouse", "--to=./staging")
    gate.shop.wheelsmith("promote", "tiny", "1.0", "--from=./staging", "--to=./index")


@pytest.mark.parametrize("head", ["", '[[override]]\nwhen.family = "cpu"\n'])
def test_wheels_with_other_common_variables_are_not_one_release(gate, head):
    table = "env" if not head else "override.env"
    gate.project.recipe(f'{gate.recipe}{head}[{table}]\nTINY_FLAGS = "-O1"')
    gate.project.build()
    gate.project.recipe(f'{gate.recipe}{head}[{table}]\nTINY_FLAGS = "-O2"')
    gate.project.build("--variant=a")
    assert "the build steps or variables" in gate.refusals()
    gate.project.build("--variant=b")
    assert gate.refusals() == ""


@pytest.mark.parametrize("setting", ['build.steps = ["true"]', 'vars.level = "2"', 'replace = ["env.TINY_FLAGS"]'])
def test_an_override_that_was_added_for_both_variants_must_reach_both(gate, setting):
    gate.recipe += '[vars]\nlevel = "1"\n[env]\nTINY_FLAGS = "-O{{level}}"\n'
    gate.project.recipe(gate.recipe)
    gate.project.build("--until=audit")
    gate.project.recipe(f'{gate.recipe}[[override]]\nwhen.python = ">=3.10"\n{setting}')
    gate.project.build("--until=audit", "--variant=a")
    assert "the build steps or variables" in gate.refusals(UNTESTED)
    gate.project.build("--until=audit", "--variant=b")
    assert gate.refusals(UNTESTED) == ""


def test_only_the_suite_of_the_wheels_own_sources_is_evidence(gate):
    gate.project.build("--until=audit")
    suite = gate.project.folder / "tests/suite.sh"
    original = suite.read_text()
    suite.write_text(original.replace('"$VERDICT"', "/dev/null"))
    assert "will not count" in gate.shop.wheelsmith(*OWN_TESTS).stderr
    assert "the suite of other sources" in gate.refusals()
    suite.write_text(original)
    settings = gate.project.write("tests/pyproject.toml", "")
    assert "will not count" in gate.shop.wheelsmith(*OWN_TESTS).stderr
    settings.unlink()
    gate.project.write("tests/stray.log", "")
    gate.project.write("tests/skips.toml", "")
    assert "will not count" not in gate.shop.wheelsmith(*OWN_TESTS).stderr
    assert gate.refusals() == ""


def test_a_clone_without_the_ignored_files_has_the_same_suite(gate):
    shop, folder = gate.shop, gate.project.folder
    gate.project.write("wheelsmith.toml", gate.recipe)
    gate.project.write(".gitignore", "generated.py\n")
    for command in ("init -q", "add .", "-c user.name=A -c user.email=a@example.org commit -qm one"):
        shop.run("git", "-C", folder, *command.split())
    gate.project.write("tests/generated.py", "")
    shop.wheelsmith("build", "-r", folder, "--config-dir=configs", "--until=audit")
    shop.run("git", "clone", "-q", folder, "clone")
    assert "will not count" not in shop.wheelsmith("test", "wheelhouse", "-rclone", "--config-dir=configs").stderr
    assert gate.refusals() == ""


def test_a_new_token_clears_the_failure_of_an_expired_one(gate):
    gate.project.recipe(gate.recipe.replace("[build]", 'env.HUB_TOKEN = "${HUB_TOKEN}"\n[build]'))
    gate.project.build("--until=audit")
    gate.set_own_suite(passes=False)
    gate.shop.wheelsmith(*OWN_TESTS, HUB_TOKEN="old", expect=1)
    gate.set_own_suite(passes=True)
    gate.shop.wheelsmith(*OWN_TESTS, HUB_TOKEN="new")
    assert gate.refusals() == ""


def test_another_recipe_must_pass_before_a_failure_lapses(gate):
    gate.project.build()
    gate.shop.wheelsmith("publish", "wheelhouse", "--to=./index")
    gate.set_own_suite(passes=False)
    gate.shop.wheelsmith(*OWN_TESTS, expect=1)
    gate.shop.write("other.toml", 'extends = "wheelsmith.toml"\ntest.reruns = 1')
    other = ["-rother.toml", "--config-dir=configs"]
    assert "has not passed its tests" in gate.refusals(*other, UNTESTED)
    refused = gate.shop.wheelsmith("publish", "wheelhouse", "--to=./index", expect=1)
    assert "is at the destination already" in " ".join((refused.stdout + refused.stderr).split())
    gate.set_own_suite(passes=True)
    gate.shop.wheelsmith("test", "wheelhouse", *other)
    assert gate.refusals(*other) == ""


def test_a_test_that_has_come_to_need_a_gpu_needs_a_new_pass(gate):
    gate.project.build()
    gate.project.recipe(gate.recipe.replace("[build]", 'needs_gpu = ["*test_it"]\n[build]'))
    assert "other checks than the recipe now has" in gate.refusals("-r.", "--config-dir=configs")


@pytest.mark.parametrize("name", ["wheelsmith.lock", "pins.json"])
def test_a_lock_among_the_sources_is_none_of_them(gate, name):
    gate.project.build("--variant=a")
    gate.shop.wheelsmith("lock", "--config-dir=configs", "-o", gate.project.folder / name)
    gate.project.build("--variant=b")
    assert gate.refusals() == ""


def test_mending_one_variant_leaves_the_others_sound_but_not_its_own_other_pythons(gate):
    gate.recipe += '[matrix]\npython = ["3.11", "3.12"]\n'
    gate.project.recipe(gate.recipe)
    gate.project.build("--until=audit")
    gate.project.recipe(gate.recipe + '[[override]]\nwhen.variant = "b"\nbuild.steps = ["true"]')
    gate.project.build("--until=audit", "--cell=b-cp312")
    assert re.search('the build steps or variables for .*"b"', gate.refusals(UNTESTED))
    gate.project.build("--until=audit", "--cell=b-cp311")
    assert gate.refusals(UNTESTED) == ""


def test_renaming_a_variant_does_not_hide_its_failed_build(gate):
    gate.project.build("--variant=a")
    gate.project.recipe(gate.recipe.replace('name = "a"', 'name = "c"'))
    gate.project.write("breaks_c", "")
    gate.project.build("--variant=c", expect=1)
    assert "is outdated" in gate.refusals()


def test_a_retagged_wheel_is_outdated_with_its_original(gate):
    gate.project.build("--variant=b")
    original = gate.wheel("b")
    gate.shop.wheelsmith("retag", original, "--build-tag=1")
    (retagged,) = set(gate.project.wheels()) - {original}
    gate.edit(0, breaks_b=True)
    gate.project.build("--variant=b", expect=1)
    assert "is outdated" in gate.refusals(folder=retagged)
    gate.edit(0)
    gate.project.build("--variant=b")
    assert gate.refusals(folder=retagged) == ""
