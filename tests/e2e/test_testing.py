"""`wheelsmith test`: the clean environment, smoke checks and honest counting, with the real pytest."""

import json
import sysconfig
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from fat_binaries import cuda_container, library_with
from workshop import HOST_LEVEL, MACHINE, RAW, calls, last_run

MIXED = """import os, pathlib, signal, time, pytest
def test_first(): pass
def test_fails(): assert 1 == 2, "one is not two"
def test_crashes(): os.kill(os.getpid(), signal.SIGSEGV)
def test_hangs(): signal.signal(signal.SIGALRM, signal.SIG_IGN); time.sleep(600)
def test_leaves(): os._exit(0)
@pytest.fixture
def leaky():
    yield
    raise OSError("left open")
def test_teardown(leaky): pass
def test_flaky():
    mark = pathlib.Path.home() / "tried"
    assert mark.exists() or mark.touch()
@pytest.mark.xfail(reason="known to fail with CUDA")
def test_known(): assert False
def test_last(): pass
"""


def outcomes(result):
    return {test["id"].split("::")[-1]: test["outcome"] for test in result["tests"]}


def checks(result):
    return {check["id"]: check for check in result["checks"]}


def test_crashes_and_hangs_are_named_and_the_rest_still_runs(bench):
    bench.suite({"test_mixed.py": MIXED, "pytest.ini": "[pytest]\naddopts = -x\n"})
    result = bench.test("--timeout=1", "--reruns=1", "--junit=out.xml", "--markdown=out.md", expect=1)
    failed = dict.fromkeys(["test_fails", "test_crashes", "test_hangs", "test_leaves", "test_teardown"], "failed")
    others = {"test_first": "passed", "test_flaky": "flaky", "test_known": "skipped", "test_last": "passed"}
    assert outcomes(result) == failed | others
    by_name = {test["id"].split("::")[-1]: test for test in result["tests"]}
    assert "signal 11" in by_name["test_crashes"]["message"]
    assert by_name["test_hangs"]["message"] == "timed out after 1 s"
    assert "line 5 in test_hangs" in by_name["test_hangs"]["details"]

    suite = ET.parse(bench.folder / "out.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["9", "5", "0", "1"]
    assert suite.find("testcase[@name='test_fails']").get("classname") == "test_mixed"
    page = (bench.folder / "out.md").read_text()
    assert all(f"| {row} | `" in page for row in ("OS", "CPU", "GPU", "driver", "Python", "pytest", "wheelsmith"))
    assert "| **failed** | 2 passed, 5 failed, 1 flaky, 1 skipped |" in page


def test_the_budget_tolerates_failures_and_still_lists_them(bench):
    bench.suite({"test_a.py": "def test_good(): pass\ndef test_x(): assert 0\ndef test_y(): assert 0"})
    bench.test("--max-failures=1", expect=1)
    assert "test_a.py::test_y: assert 0" in bench.run("--max-failures=2").stdout
    assert last_run(bench.wheel)["failed_tests"] == ["test_a.py::test_x", "test_a.py::test_y"]
    assert (last_run(bench.wheel)["outcome"], bench.refusals()) == ("passed", ["failed"])


GOOD = {"test_good.py": "def test_good(): pass"}


@pytest.mark.parametrize(
    ("files", "problem", "good_ran"),
    [
        ({"test_bad.py": "import absent"} | GOOD, "test_bad.py could not be collected", True),
        ({"test_bad.py": "import absent"} | GOOD, "add it to test.requires", True),
        ({"test_bad.py": "import os; os.abort()"} | GOOD, "test_bad.py could not be collected: it ended", True),
        ({"conftest.py": "import atexit, os; atexit.register(os.abort)"} | GOOD, "outside any test", True),
        ({"conftest.py": "import os; os._exit(0)"} | GOOD, "outside any test", False),
        ({"conftest.py": "raise ValueError('broken')"} | GOOD, "broken", False),
        ({"test_none.py": ""}, "ran no test", False),
        ({"test_s.py": "import pytest\ndef test_s(): pytest.skip('later')"}, "ran no test", False),
    ],
)
def test_some_faults_fail_whatever_the_budget(bench, files, problem, good_ran):
    bench.suite(files)
    result = bench.test("--max-failures=99", expect=1)
    assert problem in " ".join(result["problems"])
    assert (outcomes(result).get("test_good") == "passed") == good_ran


NEEDS_GPU = """import os, pytest
def test_cpu(): pass
@pytest.mark.gpu
def test_marked(): pass
@pytest.mark.skipif("FAKE_GPU" not in os.environ, reason="CUDA is not available")
def test_by_reason(): pass
@pytest.mark.skip(reason="shipping soon")
def test_other(): pass
"""


def test_tests_that_need_an_absent_gpu_are_not_run(bench):
    bench.suite({"test_g.py": NEEDS_GPU})
    expected = {"test_cpu": "passed", "test_marked": "not_run", "test_by_reason": "not_run", "test_other": "skipped"}
    assert outcomes(bench.test()) == expected


def test_a_suite_that_needs_a_gpu_can_await_one(bench):
    bench.suite({"test_g.py": "def test_g(): raise RuntimeError('Found no NVIDIA driver')"})
    assert bench.test(expect=1)["suite_not_run"]
    assert bench.test("--allow-no-gpu")["suite_not_run"]
    assert set(bench.refusals()) == {"no_gpu"}
    bench.test("--allow-no-gpu", "--require-gpu", expect=1)


def test_shards_cover_the_suite_once_and_share_the_budget(bench):
    bench.suite({"test_n.py": "import pytest\n@pytest.mark.parametrize('n', range(12))\ndef test_n(n): assert n > 1"})

    def shard(index, budget):
        ids = [
            test["id"] for test in bench.test(f"--shard={index}/2", f"--max-failures={budget}", expect=None)["tests"]
        ]
        return ids, bench.refusals() == []

    (first, ok_halfway), (second, ok) = shard(1, 2), shard(2, 2)
    assert sorted(first + second) == sorted(f"test_n.py::test_n[{n}]" for n in range(12))
    assert (bool(first), bool(second), ok_halfway, ok) == (True, True, False, True)
    shard(1, 1)
    assert shard(2, 1)[1] is False


def test_nothing_of_the_users_can_stand_in_for_the_wheel(bench, shop):
    one = shop.library("host/libone.so")
    files = {"pkg/two.so": shop.library("two.so", calls("one", "two"), one)}
    files["pkg/__init__.py"] = "import ctypes; ctypes.CDLL(__path__[0] + '/two.so')"
    bench.wheel = shop.wheel(files, tag=RAW)
    result = bench.test(expect=1, LD_LIBRARY_PATH=str(one.parent))
    assert "libone.so: cannot open" in checks(result)["import"]["details"]
    files["pkg/two.so"] = shop.library("two.so", calls("one", "two"), one, f"-Wl,-rpath,{one.parent}")
    bench.wheel = shop.wheel(files, tag=RAW)
    assert str(one) in checks(bench.test(expect=1))["import"]["details"]
    bench.test("--external=libone.so")

    bench.wheel = shop.wheel({"pkg/__init__.py": "WHERE = 'wheel'"}, tag=RAW)
    bench.suite(
        {"pkg/__init__.py": "WHERE = 'sources'", "test_w.py": "import pkg\ndef test_w(): assert pkg.WHERE == 'wheel'"}
    )
    assert "would hide the installed wheel" in bench.test(PYTHONPATH=str(shop.folder / "tests"))["notes"][0]


def test_dependencies_can_be_given_and_tests_can_be_in_the_wheel(bench, shop):
    base = shop.wheel({"base/__init__.py": "X = 1"}, name="base", tag="py3-none-any")
    files = {"pkg/__init__.py": "import base", "pkg/tests/test_own.py": "import base\ndef test_x(): assert base.X"}
    bench.wheel = shop.wheel(files, tag=RAW, fields={"Requires-Dist": "base==1.0"})
    assert [test["id"] for test in bench.test("--with", base, "--pyargs=pkg")["tests"]] == [
        "pkg/tests/test_own.py::test_x"
    ]


def test_a_damaged_wheel_fails(bench, shop):
    bench.wheel = shop.wheel(tag=RAW, tamper={"pkg/__init__.py": "changed"})
    assert "RECORD" in bench.test(expect=1)["problems"][0]


def test_smoke_checks(bench, shop):
    shop.write(
        "use.c",
        "#include <Python.h>\n#include <one.h>\n"
        'static PyModuleDef module = {PyModuleDef_HEAD_INIT, "use"};\n'
        "PyMODINIT_FUNC PyInit_use(void) { return one() == WANTED ? PyModuleDef_Init(&module) : 0; }",
    )
    shop.write("check.py", "import pkg")
    files = {"pkg/libone.so": shop.library("libone.so"), "pkg/include/one.h": "int one(void);"}
    files["pkg/__init__.py"] = "import ctypes; ctypes.CDLL(__path__[0] + '/libone.so')"
    # No toolkit here compiles for this GPU, and a C extension needs none.
    files["pkg/kernels.so"] = library_with(shop, cuda_container("sm_35"))
    bench.wheel = shop.wheel(files, tag=RAW)
    extension = 'extension = "use.c", libraries = ["pkg/libone.so"], flags = ["-DWANTED=1"]'
    cases = {
        "command": ("run = 'python -c \"import pkg\"'", "passed"),
        "failing command": ("run = 'false; true'", "failed"),
        "script": ("script = 'check.py'", "passed"),
        "must fail": ("python = 'raise OSError(\"not here\")', fails_with = 'not here'", "passed"),
        "does not fail": ("python = 'print(\"not here\")', fails_with = 'not here'", "failed"),
        "fails otherwise": ("python = 'absent(\"not here\")', fails_with = 'not here'", "failed"),
        "gpu": ("run = 'true', needs_gpu = true", "not_run"),
        "extension": (extension + ", include = ['pkg/include'], python = 'assert use'", "passed"),
        "header missing": (extension, "failed"),
        "other cell": ("run = 'false', when = { free_threaded = true }", None),
    }
    entries = ",\n".join(f"{{ name = '{name}', {keys} }}" for name, (keys, _) in cases.items())
    recipe = bench.recipe(f"repair.platform = '{HOST_LEVEL}'\ntest.smoke = [{entries}]")
    found = checks(bench.test("-r", recipe, expect=1))
    assert {name: found.get(f"smoke: {name}", {}).get("outcome") for name in cases} == {
        k: v[1] for k, v in cases.items()
    }
    assert "one.h: No such file" in found["smoke: header missing"]["details"]


@pytest.mark.parametrize(
    ("tail", "problems"), [("", []), ("; exit 3", ["the driver failed outside any test (exit code 3)"])]
)
def test_a_recipes_own_driver(bench, shop, tail, problems):
    bench.suite(
        {
            "unit/test_d.py": "class TestD:\n  def test_a(self): pass\n"
            "  def test_b(self): assert 0\n  def test_c(self): assert 0"
        }
    )
    shop.write("skips.toml", '[[skip]]\ntest = "unit/test_d.py::TestD::test_b"\nreason = "known"')
    driver = f'grep test_b "$WHEELSMITH_SKIPS"; pytest --junitxml="$WHEELSMITH_JUNIT_DIR/r.xml" || true{tail}'
    recipe = bench.recipe(f"[test]\nsuite = 'tests'\nrequires = ['pytest']\nskips = 'skips.toml'\ndriver = '{driver}'")
    result = bench.test("-r", recipe, "--max-failures=1", expect=len(problems))
    assert outcomes(result) == {"test_a": "passed", "test_b": "skipped", "test_c": "failed"}
    assert result["tests"][0]["id"] == "unit/test_d.py::TestD::test_a"
    assert [problem.split(":\n")[0] for problem in result["problems"]] == problems


def test_a_build_groups_failures_across_the_matrix(project, shop, runner_wheels):
    project.write(
        "tests/test_t.py", "import os\ndef test_all(): assert 0\ndef test_one(): assert os.environ['V'] == 'b'"
    )
    variants = '[[variant]]\nname = "a"\nlocal_version = "a"\n[[variant]]\nname = "b"\nlocal_version = "b"\n'
    project.recipe(variants + '[test]\nsuite = "tests"\nenv.V = "{{variant}}"')
    output = project.build("--sources", runner_wheels, "--offline", "--json=r.json", expect=1).stdout
    assert "1 test fails on every variant for Python 3.12\n  test_t.py::test_all" in output
    assert "1 test fails on a for Python 3.12\n  test_t.py::test_one" in output
    assert len(json.loads((shop.folder / "r.json").read_text())["failure_groups"]) == 2


@pytest.mark.toolchains
def test_the_import_is_repeated_on_the_oldest_system_that_the_tag_promises(builder):
    def verdict(code, compiler, level):
        library = builder.library("libone.so", code, compiler=compiler)
        files = {"pkg/libone.so": library, "pkg/__init__.py": "import ctypes; ctypes.CDLL(__path__[0] + '/libone.so')"}
        wheel = builder.wheel(files, tag=f"cp312-cp312-manylinux_{level}_{MACHINE}")
        report = json.loads(builder.wheelsmith("test", wheel, "--format=json", expect=None).stdout)
        check = checks(report["wheels"][0])["import on the oldest glibc"]
        return f"{check['outcome']}: {check['message']} {check.get('details', '')}"

    random = "#include <sys/random.h>\nint one(void) { return getrandom(0, 0, 0); }"
    assert verdict(random, "gcc", "2_28").startswith("passed: glibc 2.28 with the libstdc++ of gcc 7")
    assert "`GLIBC_2.25' not found" in verdict(random, "gcc", "2_17")
    streams = "#include <sstream>\nint one() { std::ostringstream out; out << 1; return out.str().size(); }"
    assert "`GLIBCXX_3.4.26' not found" in verdict(streams, "g++", "2_28")


def test_an_old_glibc_that_cannot_be_had_is_no_pass(bench, shop):
    bench.wheel = shop.wheel()
    assert "--no-oldest-glibc" in bench.run(expect=2).stderr
    shop.wheelsmith("publish", bench.wheel, "--to=./index", expect=1)
    bench.run("--no-oldest-glibc")


def test_the_recipes_variables_are_expanded_and_the_command_lines_are_not(bench):
    code = "import os; assert [os.environ[name] for name in 'ZAB'] == ['secret', 'secret:none', '${TOKEN}']"
    variables = 'Z = "${TOKEN}", A = "${Z}:${ABSENT:-none}", B = "${ABSENT}"'
    recipe = bench.recipe(f'test.env = {{ {variables} }}\ntest.smoke = [{{ name = "a", python = "{code}" }}]')
    options = ["-r", recipe, "--python=3.12", "--env=B=${TOKEN}"]
    bench.test(*options, TOKEN="secret")
    assert "secret:" not in Path(f"{bench.wheel}.manifest.json").read_text().replace(code, "")
    assert "wheelsmith.toml:3: ${TOKEN} is not set" in bench.run(*options, expect=2).stderr


def extension(shop, name, first=""):
    """A module that runs `first` as it is imported."""
    code = f"""#include <Python.h>
#include <signal.h>
static PyModuleDef module = {{PyModuleDef_HEAD_INIT, "{name}"}};
PyMODINIT_FUNC PyInit_{name}(void) {{ {first}; return PyModuleDef_Init(&module); }}"""
    return {f"pkg/{name}.so": shop.library(f"{name}.so", code, "-I" + sysconfig.get_path("include"))}


def test_a_module_may_need_a_newer_cpu_only_if_the_package_chooses_it(bench, shop):
    files = extension(shop, "_plain") | extension(shop, "_wide", "raise(SIGILL)")

    def outcome(code):
        bench.wheel = shop.wheel(files | {"pkg/__init__.py": code}, tag=RAW)
        result = bench.test(expect=None)
        return checks(result)["import"]["message"], result["notes"]

    message, (note,) = outcome("if False:\n  from . import _wide\nelse:\n  from . import _plain")
    assert (message, "leaves out pkg._wide: it needs a newer CPU" in note) == ("pkg, pkg._plain", True)
    failed = "the import failed (killed by signal 4 (Illegal instruction)) in "
    assert outcome("from . import _plain\ndef use():\n  from . import _wide") == (failed + "pkg._wide:", [])
    assert outcome("from . import _plain, _wide") == (failed + "pkg, while it loaded pkg._wide:", [])


def test_the_libraries_of_a_wheel_without_modules_are_loaded(bench, shop):
    bench.wheel = shop.wheel(
        {"pkg/__init__.py": None, "host/plugins/libsound.so": shop.library("libsound.so")}, tag=RAW
    )
    assert checks(bench.test())["import"]["message"] == "host/plugins/libsound.so"
    broken = shop.library("libbroken.so", calls("one", "two"), shop.library("elsewhere/libone.so"))
    bench.wheel = shop.wheel({"pkg/__init__.py": None, "host/plugins/libbroken.so": broken}, tag=RAW)
    assert "in host/plugins/libbroken.so" in checks(bench.test(expect=1))["import"]["message"]


def test_a_library_that_ctypes_opens_later_is_loaded(bench, shop):
    def verdict(argument, libraries, *options):
        files = {"pkg/late.py": f"import ctypes\ndef load(): return ctypes.CDLL(find({argument}))"}
        bench.wheel = shop.wheel(files | {f"pkg/{library.name}": library for library in libraries}, tag=RAW)
        check = checks(bench.test(*options, expect=None))["import"]
        return f"{check['outcome']}: {check['message']}"

    sound = shop.library("libsound.so")
    broken = shop.library("libbroken.so", calls("one", "two"), shop.library("host/libone.so"))
    assert verdict("'sound'", [sound, broken]) == "passed: pkg, pkg/libsound.so"
    assert verdict("'broken'", [sound, broken]) == "failed: the import failed (exit code 1) in pkg/libbroken.so:"
    assert verdict("'broken'", [sound, broken], "--external=libone.so") == "passed: pkg"
    assert verdict("name", [broken, sound]) == "passed: pkg, pkg/libsound.so"
    assert verdict("name", [broken]).startswith("failed")

    stub = shop.library("cuda/lib64/stubs/libcuda.so", "int one(void) { return 34; }", "-Wl,-soname,libcuda.so.1")
    shop.environment["CUDA_HOME"] = str(shop.folder / "cuda")
    assert verdict("'gpu'", [shop.library("libgpu.so", calls("one", "two"), stub)]) == "passed: pkg, pkg/libgpu.so"


def test_a_missing_numpy_is_named_though_cython_hides_it(bench, shop):
    code = "raise ImportError('numpy.core.multiarray failed to import')"
    bench.wheel = shop.wheel({"pkg/__init__.py": code}, tag=RAW)
    assert 'repair.requires = ["numpy"]' in bench.run(expect=1).stdout


def test_an_import_can_be_given_what_the_wheel_does_not_require(bench, shop):
    bench.wheel = shop.wheel({"pkg/__init__.py": "import pytest"}, tag=RAW)
    assert 'test.import_requires = ["pytest"]' in bench.run("--require=pytest", expect=1).stdout
    assert bench.test("--import-requires=pytest")["notes"] == [
        "the import had pytest, which the wheel does not require"
    ]
    result = bench.test("-r", bench.recipe("test.imports = []"))
    assert (checks(result)["import"]["outcome"], result["imported"]) == ("skipped", [])
