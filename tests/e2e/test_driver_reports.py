"""What the JUnit files of a project's own test driver count for."""

import pytest

PASSED = '<testcase classname="K" name="Runs" status="run" result="completed"/>'
FAILED = '<testcase classname="K" name="Fails"><failure message="a"/><failure message="b"/></testcase>'


def driven(bench, content, attributes="", expect=1):
    report = bench.shop.write(
        "report.xml", f'<testsuites><testsuite name="K" {attributes}>{content}</testsuite></testsuites>'
    )
    recipe = bench.recipe(f"""test = {{ driver = 'cp {report} "$WHEELSMITH_JUNIT_DIR"', max_failures = 5 }}""")
    return bench.test("-r", recipe, "--python=3.12", expect=expect)


@pytest.mark.parametrize(
    "attributes", ['status="notrun" result="suppressed"', 'status="disabled"', 'status="run" result="skipped"']
)
def test_a_disabled_test_is_no_pass(bench, attributes):
    result = driven(bench, f'<testcase classname="K" name="DISABLED_Gemm" {attributes}/>')
    assert (result["counts"]["skipped"], result["problems"]) == (1, ["the suite ran no test"])


@pytest.mark.parametrize(
    ("content", "attributes", "problem"),
    [
        ('<error message="the set-up crashed"/>', "", "outside any test: the set-up crashed"),
        ("<failure>no device</failure>", 'failures="1"', "outside any test: no device"),
        ('<testcase name=""><failure message="SetUpTestSuite"/></testcase>', "", "outside any test: SetUpTestSuite"),
        ("", 'errors="1"', "counts 1 failure in the suite 'K'"),
    ],
)
def test_an_error_of_the_suite_is_outside_the_budget(bench, content, attributes, problem):
    (found,) = driven(bench, PASSED + content, attributes)["problems"]
    assert problem in found


def test_failures_that_the_suite_counts_are_within_the_budget(bench):
    result = driven(bench, PASSED + FAILED + '<testcase name="c" status="fail"/>', 'failures="3"', expect=0)
    assert (result["counts"]["passed"], result["counts"]["failed"]) == (1, 2)
