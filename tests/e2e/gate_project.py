"""The tiny project with two variants, and suites whose verdicts a test can set."""

import json
import time
import zipfile

RECIPE = """[project]
name = "tiny"
version = "1.0"
[[variant]]
name = "a"
local_version = "a"
[[variant]]
name = "b"
local_version = "b"
[test]
suite = "tests"
driver = "sh suite.sh"
env.VERDICT = "{verdict}"
[build]
steps = ["[ ! -e breaks_{{{{variant}}}} ]"]
"""

# A driver spares each run the installation of pytest.
SUITE = """printf '<testsuite><testcase classname="test_{name}" name="test_it">%s</testcase></testsuite>' \\
  "$(cat {verdict})" >"$WHEELSMITH_JUNIT_DIR/results.xml"
"""


def verdict(passes):
    return "" if passes else "<failure/>"


class GateProject:
    def __init__(self, project):
        self.project, self.shop = project, project.shop
        self.recipe = RECIPE.format(verdict=self.set_own_suite(passes=True))
        project.recipe(self.recipe)
        project.write("tests/suite.sh", SUITE.format(name="own", verdict='"$VERDICT"'))
        self.edit(0)

    def edit(self, stamp, breaks_b=False):
        self.project.write("tiny/stamp", str(stamp))
        (self.project.folder / "breaks_b").unlink(missing_ok=True)
        if breaks_b:
            self.project.write("breaks_b", "")

    def set_own_suite(self, passes):
        """The file is new each time, so that the next build runs the suite again."""
        return self.shop.write("verdict", f"{verdict(passes)}<!-- {time.time_ns()} -->")

    def wheel(self, variant, folder="wheelhouse"):
        return next(self.shop.folder.glob(f"{folder}/*+{variant}-*.whl"), None)

    def stamp_in(self, wheel):
        with zipfile.ZipFile(wheel) as archive:
            return int(archive.read("tiny/stamp"))

    def test_arguments(self, variant, suite, passes):
        self.shop.write(f"{suite}/verdict", verdict(passes))
        self.shop.write(f"{suite}/suite.sh", SUITE.format(name="outside", verdict="verdict"))
        return ["test", self.wheel(variant), "-r.", "--config-dir=configs", "--tests", suite]

    def test(self, variant, suite, passes, *more):
        return self.shop.wheelsmith(*self.test_arguments(variant, suite, passes), *more, expect=0 if passes else 1)

    def refusals(self, *more, folder="wheelhouse"):
        done = self.shop.wheelsmith("publish", folder, "--to=./index", "--dry-run", "--format=json", *more, expect=None)
        report = json.loads(done.stdout)
        assert report["audit"]["ok"]
        assert done.returncode == (1 if report["refusals"] else 0)
        return "\n".join(report["refusals"])
