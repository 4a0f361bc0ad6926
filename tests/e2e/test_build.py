import json
import signal
import subprocess
import time
from pathlib import Path

import pytest
from workshop import BINARY, TOOLS, calls, last_run, manifest_of, sha256

TWO_VARIANTS = """[[variant]]\nname = "a"\nlocal_version = "a"\n[[variant]]\nname = "b"\nlocal_version = "b"\n"""


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_a_plain_project_builds_with_the_users_own_tools(project, shop):
    (cell,) = project.cells(cwd=project.folder)
    assert {tool["name"]: tool["origin"] for tool in cell["tools"]} == dict.fromkeys(
        ["gcc", "ccache", "python"], "system"
    )
    wheel = project.folder / cell["wheel"]
    assert shop.call(shop.install(wheel) / "tiny/libanswer.so", "answer") == 41
    assert manifest_of(wheel)["schema"] == 2
    assert last_run(wheel)["report"]["imported"] == ["tiny"]
    # Its own output, now inside the source folder, is no change to the sources.
    assert project.cells(cwd=project.folder)[0]["status"] == "unchanged"


def test_a_manylinux_images_python_is_preferred(project, shop):
    (shop.folder / "opt/cp312-cp312/bin").mkdir(parents=True)
    (shop.folder / "opt/cp312-cp312/bin/python").symlink_to(TOOLS / "python3.12")
    shop.write("configs/toolchains.toml", f'python.image_folder = "{shop.folder}/opt"')
    assert "opt/cp312-cp312/bin/python" in project.build("--until=compile").stdout


def test_a_compiler_that_is_too_new_is_not_used(project):
    project.recipe('[repair]\nplatform = "manylinux_2_17"')
    assert "needs micromamba, mamba or conda" in project.build(expect=2).stdout


def test_the_recipe_sets_the_environment_and_the_shell_does_not(project):
    project.recipe("""[env]\nFIRST = "{{python_tag}}"\nSECOND = "${FIRST} ${PASSED} ${ABSENT:-default} $ORIGIN"
[build]\nconfig_settings = { mode = "fast", "a.b" = ["c", "d"] }
steps = ['echo "$SECOND|$CFLAGS|$MAX_JOBS" > tiny/seen.txt', '! python -c "import pytest"']""")  # fmt: skip
    project.build("--until=audit", "--jobs=3", CFLAGS="-march=native", PASSED="on")
    assert project.member("tiny/seen.txt") == b"cp312 on default $ORIGIN||3\n"
    assert project.member("tiny/settings.txt") == b"{'mode': 'fast', 'a.b': ['c', 'd']}"
    assert "wheelsmith.toml:5: ${PASSED} is not set" in project.build(expect=2).stdout


@pytest.mark.parametrize("provider", ["archive", "wheel", "system"])
def test_a_native_dependency_is_linked_and_bundled(project, shop, provider):
    library = shop.library("dep/lib/libone.so")
    shop.run("tar", "czf", "dep.tgz", "dep")
    shop.wheel({"one-2.1.data/data/lib/libone.so": library}, name="one", version="2.1")
    where = {
        "archive": f'url = "file://{shop.folder}/dep.tgz"\nsha256 = "{sha256(shop.folder / "dep.tgz")}"',
        "system": 'prefix = "dep"',
    }.get(provider, "")
    project.write("answer.c", calls("one", "answer"))
    project.recipe(f"""[[dependency]]\nname = "one"\nversion = "2"\nprovider = "{provider}"\nvariable = "ONE"\n{where}
[env]\nTINY_FLAGS = "-L${{ONE}}/lib -lone"\n""")  # fmt: skip
    project.build("--offline", "--sources=dist")
    library.unlink()
    assert project.answer() == 2


def test_a_system_dependency_of_the_wrong_version_is_refused(project, shop):
    shop.write("dep/lib/pkgconfig/one.pc", "Name: one\nDescription: one\nVersion: 1.9\n")
    project.recipe('[[dependency]]\nname = "one"\nversion = ">=2"\nprovider = "system"\nvariable = "ONE"')
    assert "needs one >=2, but" in project.build(expect=2, ONE=str(shop.folder / "dep")).stdout


def test_build_requirements_and_dependencies_are_installed_apart(project, shop):
    shop.wheel(name="builder", tag="py3-none-any")
    shop.wheel(name="runner", tag="py3-none-any")
    project.write(
        "METADATA",
        (project.folder / "METADATA").read_text() + "Requires-Dist: runner\nRequires-Dist: absent; extra == 'x'\n",
    )
    project.write("tiny/__init__.py", "import importlib.util, runner\nassert not importlib.util.find_spec('builder')")
    project.recipe('[build]\nrequires = ["builder"]\nsteps = ["python -c \'import builder\'"]')
    assert project.cells("--offline", "--sources=dist")[0]["ok"]


def test_a_second_run_does_only_what_changed(project, shop):
    assert project.stages_run() == ["compile", "repair", "audit", "test"]
    assert project.stages_run() == []
    project.wheels()[0].write_bytes(b"damaged")
    assert project.stages_run() == []
    assert project.answer() == 41
    project.recipe("[audit]\nstrict = true")
    assert project.stages_run() == ["audit"]
    assert project.stages_run("--from=audit") == ["audit", "test"]
    project.write("answer.c", "int answer(void) { return 7; }")
    assert project.stages_run("--until=repair") == ["compile", "repair"]
    assert project.answer() == 41
    assert project.stages_run() == ["audit", "test"]
    assert project.answer() == 7


def test_from_needs_an_earlier_run(project):
    assert "needs an earlier run" in project.build("--from=repair", expect=2).stdout


def test_code_that_cells_share_is_compiled_once(project, shop):
    project.recipe(TWO_VARIANTS)
    project.build("--until=compile", "--jobs=1")
    counts = dict(map(str.split, shop.run("ccache", "--dir=cache/ccache", "--print-stats").stdout.splitlines()))
    assert (counts["cache_miss"], counts["direct_cache_hit"]) == ("1", "1")


def test_cells_run_side_by_side(project, shop):
    meet = f"cd {shop.folder}; touch {{{{variant}}}}; timeout 20 sh -c 'until [ -e a -a -e b ]; do sleep .1; done'"
    project.recipe(f'[build]\nsteps = ["{meet}"]\n' + TWO_VARIANTS)
    assert [cell["ok"] for cell in project.cells("--until=compile", "--jobs=2")] == [True, True]


def test_a_failed_cell_shows_its_first_error_and_spares_the_others(project):
    project.write("answer.c", "#ifdef BROKEN\nint first = nowhere;\n#endif\nint answer(void) { return 1; }")
    project.recipe(TWO_VARIANTS + '[[override]]\nwhen.variant = "a"\nenv.TINY_FLAGS = "-DBROKEN"')
    failed, passed = project.cells(expect=1)
    assert "answer.c:2:13: error:" in failed["error"].splitlines()[1]
    assert "CalledProcessError" in Path(failed["log"]).read_text()
    assert Path(failed["tree"], "answer.c").is_file()
    assert [wheel.name for wheel in project.wheels()] == [Path(passed["wheel"]).name]
    assert "tiny-1.0+b-" in passed["wheel"]


def test_the_audit_is_a_gate_and_the_rejected_wheel_is_kept(project, shop):
    project.write(
        "METADATA", "Metadata-Version: 2.4\nName: tiny\nVersion: 1.0\nRequires-Python: >=3.10\nLicense-File: COPYING\n"
    )
    (cell,) = project.cells(expect=1)
    assert (cell["stage"], project.wheels()) == ("audit", [])
    assert shop.checks(cell["wheel"]) == {"metadata/license-file-missing"}

    project.recipe('[[audit.waiver]]\ncheck = "metadata/license-file-missing"\nreason = "upstream omits it"')
    assert "upstream omits it" in project.build().stdout
    assert [each["reason"] for each in shop.audit("wheelhouse")["waived"]] == ["upstream omits it"]


def test_requires_python_comes_from_the_whole_matrix_if_the_project_has_none(project):
    project.recipe('[matrix]\npython = ["3.11", "3.12"]')
    project.build("--python=3.12")
    assert b"Requires-Python: >=3.10\n" in project.member("tiny-1.0.dist-info/METADATA")
    project.write("METADATA", "Metadata-Version: 2.4\nName: tiny\nVersion: 1.0\n")
    project.build("--python=3.12")
    assert b"Requires-Python: >=3.11\n" in project.member("tiny-1.0.dist-info/METADATA")


def test_a_wheel_without_kernels_is_compared_with_its_sources(project, shop):
    for tool in ("nvcc", "ptxas"):
        shop.write(f"cuda/bin/{tool}", "#!/bin/sh\necho 'Cuda compilation tools, release 13.0, V13.0.88'").chmod(0o755)
    shop.environment["CUDA_HOME"] = str(shop.folder / "cuda")
    project.recipe('[[variant]]\nname = "gpu"\ntoolkit = "13.0"\ntargets = ["9.0"]\nlocal_version = "cu130"')
    project.write("tiny/jit.py", "def compile():\n    import triton\n")
    project.write("tests/probe.cu", "__global__ void probe() {}")
    project.build()
    shop.wheelsmith("publish", "wheelhouse", "-r.", "--to=./index", "--dry-run", "--allow-partial", "--allow-untested")

    launch = "void run() { scan<<<1, 1>>>(); }\n"
    project.write("csrc/run.cpp", launch + "#ifdef SELF_TEST\nint main() {}\n#endif\n")
    assert "though the sources have kernels in csrc/run.cpp" in project.cells(expect=1)[0]["error"]
    project.write("csrc/run.cpp", launch + "#if 0\n#endif\nint main() {}\n")
    project.write("csrc/scan.cu", "__global__ void scan() {}")
    project.write("tiny/jit.py", "import triton\nSOURCES = ['scan.cu', 'generated.cu']")
    (cell,) = project.cells(expect=1)
    assert "though the sources have kernels in csrc/scan.cu" in cell["error"]
    assert "the code names csrc/scan.cu, which the wheel lacks" in cell["error"]

    project.write("tiny/scan.cu", "__global__ void scan() {}")
    project.write("tiny/jit.py", "import triton")
    assert "though the sources have kernels" in project.cells(expect=1)[0]["error"]
    project.write("tiny/jit.py", "from torch.utils import cpp_extension")
    project.build()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import pytest", "No module named 'pytest'"),
        ("import os; os._exit(0)", "Python ended early"),
        ("import time; time.sleep(60)", "timed out after 2 s"),
        ("import ctypes; ctypes.CDLL('{library}')", "libraries that users will not have:\n  {library}"),
    ],
)
def test_the_import_must_work_in_a_clean_environment(project, shop, code, message):
    library = shop.library("elsewhere/libone.so")
    project.write("tiny/__init__.py", code.format(library=library))
    project.recipe("[test]\ntimeout = 2")
    (cell,) = project.cells(expect=1)
    assert (cell["stage"], project.wheels()) == ("test", [])
    assert message.format(library=library) in cell["error"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_ends_its_children_and_resumes(project, shop, how):
    pid_file = shop.folder / "pid"
    step = f"[ -e {pid_file} ] || {{ sleep 300 & echo $! > {pid_file}; wait; }}"
    project.recipe(TWO_VARIANTS + f'[[override]]\nwhen.variant = "b"\nbuild.steps = ["{step}"]')
    with subprocess.Popen([BINARY, *project.arguments("--jobs=1")], cwd=shop.folder, env=shop.environment) as build:
        wait_for(lambda: pid_file.exists() and pid_file.read_text())
        build.send_signal(how)
        assert build.wait(10) == (130 if how == signal.SIGINT else -signal.SIGKILL)
    wait_for(lambda: not is_running(pid_file.read_text().strip()))
    assert [path.suffix for path in sorted(shop.folder.glob("wheelhouse/*"))] == [".whl", ".json"]
    assert [cell["status"] for cell in project.cells()] == ["unchanged", "built"]


def test_paths_may_have_spaces_and_accents(project, shop):
    project.folder.rename(shop.folder / "mon projet é")
    project.recipe(source='path = "mon projet é"')
    (cell,) = project.cells("-w", "my wheels", WHEELSMITH_CACHE=str(shop.folder / "it's my cache"))
    assert (shop.folder / cell["wheel"]).parent.name == "my wheels"


def test_a_missing_rocm_off_debian_names_the_way_out(project):
    output = project.build("--arch=gfx950", expect=2, PATH=str(project.shop.folder / "bin")).stdout
    assert "set ROCM_PATH" in output


@pytest.mark.parametrize(
    ("recipe", "options", "message"),
    [
        ('[rocm]\ncomponents = ["rcl"]', [], "did you mean 'rccl'"),
        ('[rocm]\nsource = "amd"', [], "wheelsmith.toml:4: 'amd' is no source"),
        ('[rocm]\ntarball = "https://example.org/a.tar.gz"', [], "sha256"),
        ("", ["--rocm=system", "--rocm-index=index"], "do not go with --rocm system"),
        ("", ["--rocm-tarball=absent.tar.gz"], "absent.tar.gz: no such file"),
        ("", ["--rocm-tarball=wheelsmith.toml"], "cannot unpack"),
        ("", ["--rocm=sdk"], "name AMD's pip index"),
    ],
)
def test_a_wrong_choice_of_rocm_is_explained(project, recipe, options, message):
    project.recipe(recipe)
    assert message in project.build("--arch=gfx950", *options, expect=2, PIP_NO_INDEX="1").text


def test_a_cell_does_not_see_the_machines_compilers_for_other_gpus(project, shop):
    for name in ("nvcc", "hipcc", "beside"):
        shop.write(f"bin/{name}", f"#!/bin/sh\ntouch {shop.folder}/{name}-ran").chmod(0o755)
    lists = "cmake_minimum_required(VERSION 3.20)\nproject(a C)\nfind_package(CUDAToolkit)\n"
    project.write("CMakeLists.txt", lists + "if(CUDAToolkit_FOUND)\nmessage(FATAL_ERROR found)\nendif()")
    configure = f"{TOOLS}/cmake -B out -DCMAKE_PREFIX_PATH={shop.folder}"
    project.recipe(f"[build]\nsteps = ['beside', '! hipcc', '{configure}', 'nvcc']")
    (cell,) = project.cells(expect=1)
    assert "This is a cpu cell, so it has no nvcc" in cell["error"]
    assert "the step `nvcc` failed" in cell["error"]
    assert [path.name for path in shop.folder.glob("*-ran")] == ["beside-ran"]


def test_a_toolkits_places_and_variables_are_settings(project, shop):
    shop.write(
        "elsewhere/rocm-10.1/include/hip/hip_version.h", "#define HIP_VERSION_MAJOR 7\n#define HIP_VERSION_MINOR 16\n"
    )
    shop.write("elsewhere/rocm-10.1/.info/version", "10.1.0-7\n")
    shop.write("elsewhere/rocm-10.1/bin/hipcc", '#!/bin/sh\necho "hipcc $*"').chmod(0o755)
    settings = (
        f'look_in = [{{ folder = "{shop.folder}/elsewhere/rocm-*" }}]\nflags = ["-DNEW"]\nvariables.NEW = "{{version}}"'
    )
    shop.write("configs/toolchains.toml", f"[rocm]\n{settings}")
    project.recipe("[build]\nsteps = ['test $NEW = 10.1.0', 'hipcc --version | grep -e -DNEW']")
    (cell,) = project.cells("--arch=gfx950", "--until=compile")
    assert {tool["name"]: tool["version"] for tool in cell["tools"]}["ROCm"] == "10.1.0"

    # wheelsmith 0.2 locked HIP's version.
    shop.wheelsmith("lock", "--arch=gfx950", "--config-dir=configs")
    lock = (shop.folder / "wheelsmith.lock").read_text()
    for version, code in [("7.16", 0), ("7.15", 2)]:
        shop.write("wheelsmith.lock", lock.replace('"10.1.0"', f'"{version}"'))
        project.build("--lock=wheelsmith.lock", "--until=compile", expect=code)


def test_doctor_says_what_is_there_and_what_is_needed(project, shop):
    output = shop.wheelsmith("doctor", "--config-dir=configs").stdout
    assert "found        python 3.12." in output
    assert "missing      micromamba, mamba, conda" in output
    assert "will get     python=3.14" in output
    assert all(f"\n{family}\n" in output for family in ("cpu", "cuda-x86_64", "cuda-aarch64", "gfx950"))


def test_from_cannot_skip_the_audit_of_a_newer_build(project):
    project.build()
    project.write("METADATA", "Metadata-Version: 2.4\nName: tiny\nVersion: 1.0\n")
    project.build("--until=repair")
    output = project.build("--from=test", expect=2).stdout
    assert "through audit" in output
    assert f"{project.wheels()[0].name} is from an earlier run" in " ".join(output.split())


def test_a_library_from_the_build_tree_can_be_bundled_again(project):
    project.write("one.c", "int one(void) { return 1; }")
    project.write("answer.c", calls("one", "answer"))
    project.recipe(
        '[build]\nsteps = "cc -shared one.c -o libone.so"\n'
        + '[env]\nTINY_FLAGS = "-L. -lone"\n[repair]\nlibrary_paths = "."'
    )
    project.build()
    project.build("--from=repair")
    assert project.answer() == 2


def test_a_step_cannot_reach_the_users_pip(project, shop):
    (shop.folder / "bin/pip").symlink_to("/bin/true")
    project.recipe('[build]\nsteps = ["pip install anything"]')
    assert "list packages in build.requires" in project.build(expect=1).stdout


def test_a_changed_system_dependency_means_a_new_compile(project, shop):
    shop.write("dep/include/one.h", "")
    project.recipe('[[dependency]]\nname = "one"\nversion = "*"\nprovider = "system"\nprefix = "dep"')
    project.build("--until=compile")
    shop.write("dep/include/one.h", "changed")
    assert project.stages_run("--until=compile") == ["compile"]


def test_a_namespace_package_is_imported_and_wheels_may_go_beside_the_sources(project):
    project.write("tiny/inner/__init__.py", "")
    (project.folder / "tiny/__init__.py").unlink()
    assert "import tiny.inner\n" in Path(project.cells("-w", "project")[0]["log"]).read_text()
    assert project.stages_run("-w", "project") == []


@pytest.mark.parametrize("text", ["gfx942;gfx950", 'it\'s "$(touch ran)" `touch ran` \\ * #', ""])
def test_a_variable_reaches_the_shell_as_text(project, text):
    commands = [
        "printf '%s\\n' {{v}} '{{v}}' \"{{v}}\"",
        '# It\'s a comment, as is {{v}}.\n(printf \'%s\\n\' "$(printf %s {{v}})" "$(printf %s "{{v}}")")',
        "cat <<END\n{{v}}\nEND\ncat <<'END' # That's all.\n{{v}}\nEND\n: $((1 << 2)) \\'\nprintf '%s\\n' {{v}}",
    ]
    steps = [f"exec >> tiny/said\n{command}" for command in commands]
    project.recipe(f"[vars]\nv = {json.dumps(text)}\n[build]\nsteps = {json.dumps(steps)}")
    project.build("--until=audit")
    assert project.member("tiny/said").decode() == f"{text}\n" * 8


def test_a_variable_that_cannot_be_quoted_is_refused(project):
    project.recipe('[vars]\nv = "a b"\n[build]\nsteps = ["echo `echo {{v}}`"]')
    assert "wheelsmith.toml:6: the value of 'v' cannot be quoted" in project.build(expect=2).stderr
