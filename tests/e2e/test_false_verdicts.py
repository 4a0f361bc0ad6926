"""Ways in which `wheelsmith test` could pass a bad wheel, or fail a good one."""

import tomllib

import pytest
from workshop import RAW

GOOD = "def test_good(): pass"


def test_the_sources_cannot_stand_in_for_the_wheel(bench):
    test = {"test_a.py": "import pkg\ndef test_a(): assert pkg.fixed"}
    bench.suite(test | {"src/pkg/__init__.py": "fixed = True", "pytest.ini": "[pytest]\npythonpath = src"})
    assert "the suite took pkg from" in bench.test(expect=1)["problems"][0]


def test_a_run_without_the_suite_does_not_clear_a_failure(bench):
    bench.suite({"test_a.py": "def test_a(): assert 0"})
    bench.test(expect=1)
    bench.options.remove("--tests=tests")
    bench.test()
    assert bench.refusals() == ["failed"]


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"pytest.ini": "[pytest]\naddopts = --setup-only"}, "ran no test"),
        (
            {
                "conftest.py": "import os, pytest\n@pytest.fixture(scope='session', autouse=True)\n"
                "def f(): yield; os.abort()"
            },
            "outside any test",
        ),
    ],
)
def test_no_budget_covers_these(bench, files, problem):
    bench.suite({"test_a.py": GOOD} | files)
    assert problem in bench.test("--max-failures=9", expect=1)["problems"][0]


def test_pythons_own_variables_take_effect(bench):
    bench.suite({"test_a.py": "import sys\ndef test_a(): assert sys.flags.dev_mode"})
    assert bench.test("--env=PYTHONDEVMODE=1")["counts"]["passed"] == 1


def test_a_library_is_stray_even_if_python_or_a_pth_file_loads_it(bench, shop):
    library = shop.library("libearly.so")
    bench.wheel = shop.wheel({"early.pth": f"import ctypes; ctypes.CDLL('{library}')"}, RAW)
    assert "libearly.so" in bench.run(expect=1).stdout
    bench.wheel = shop.wheel({"pkg/__init__.py": "import sqlite3, ctypes; ctypes.CDLL('libsqlite3.so.0')"}, RAW)
    assert "libsqlite3" in bench.run(expect=1).stdout


def test_skipped_folders_and_deselected_tests(bench, shop):
    bench.suite(
        {
            "test_a.py": GOOD + "\ndef test_slow(): pass",
            "pytest.ini": "[pytest]\naddopts = -k 'not slow'",
            "test_gpu/conftest.py": "import absent",
            "test_gpu/test_b.py": GOOD,
        }
    )
    shop.write(
        "s.toml", "skip = [{ test = 'test_gpu', reason = 'x' }, { test = 'test_a.py::*::test_slow', reason = 'x' }]"
    )
    result = bench.test("--skips=s.toml")
    assert (result["counts"]["passed"], result["unused_skips"]) == (1, [])


def test_a_shard_may_be_empty(bench):
    bench.suite({"test_a.py": GOOD})
    assert sorted(len(bench.test(f"--shard={index}/2")["tests"]) for index in (1, 2)) == [0, 1]
    assert bench.refusals() == []


@pytest.mark.parametrize(
    ("option", "listed", "exit_code"),
    [("-x", "def test_b(): assert 0", 1), ("--continue-on-collection-errors", "import absent", 0)],
)
def test_a_driver_and_a_listed_file(bench, shop, option, listed, exit_code):
    bench.suite({"test_a.py": GOOD, "test_b.py": listed, "test_c.py": GOOD})
    shop.write("s.toml", "skip = [{ test = 'test_b.py', reason = 'x' }]")
    driver = f'pytest {option} --junitxml="$WHEELSMITH_JUNIT_DIR/r.xml"'
    recipe = bench.recipe(f"[test]\nsuite = 'tests'\nrequires = ['pytest']\nskips = 's.toml'\ndriver = '{driver}'")
    assert ["stopped at a failure" in each for each in bench.test("-r", recipe, expect=exit_code)["problems"]] == [
        True
    ] * exit_code


@pytest.mark.usefixtures("with_python")
def test_imported_skips_keep_their_own_file_and_reason(shop):
    names = '[\n# slow\n"test_a",  # broken \U0001f525\n# "test_gone",\n"test_b"]'
    shop.write("old/generic.py", f'skip_tests = {{"common": {{"inductor/test_x": {names}, "dist.c10d": ["TestC"]}}}}')
    assert [
        (skip["test"], skip["reason"]) for skip in tomllib.loads(shop.wheelsmith("import-skips", "old").stdout)["skip"]
    ] == [
        ("dist/test_c10d.py::TestC", "listed in generic.py without a reason"),
        ("inductor/test_x.py::*::test_a", "broken \U0001f525"),
        ("inductor/test_x.py::*::test_b", "slow"),
    ]
