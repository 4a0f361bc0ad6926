"""Runs part of a published project's own suite through `wheelsmith test`, and has plain pytest count it too."""

import json
import re
from pathlib import Path

from inputs import CLEAN, pip, run
from published import Release
from runtimes import fresh_python

PACKAGES = ["numpy.linalg", "numpy.fft", "numpy.polynomial"]
SKIPS = """
[[skip]]
test = "numpy/fft/tests/test_helper.py"
reason = "a whole file"

[[skip]]
test = "numpy/linalg/tests/test_linalg.py::TestQR"
reason = "a class"
versions = ">=2.3"

[[skip]]
test = "numpy/linalg/tests/test_linalg.py::TestQ"
reason = "only the start of a name, so it matches nothing"
"""


def numpy_suite(binary: Path, folder: Path, scratch: Path) -> None:
    (published,) = Release("numpy==2.3.5").download(folder)
    wheel = scratch / published.name
    wheel.symlink_to(published)
    (scratch / "skips.toml").write_text(SKIPS)
    options = [f"--pyargs={','.join(PACKAGES)}", "--require=hypothesis", "--skips=skips.toml", "--format=json"]
    (result,) = json.loads(run(binary, "test", wheel, *options, cwd=scratch))["wheels"]
    assert len(result["unused_skips"]) == 1
    assert [check["outcome"] for check in result["checks"]] == ["passed"] * 3

    python = fresh_python(scratch)
    pip("--python", python, "install", wheel, "pytest", "hypothesis")
    (scratch / "pytest.ini").touch()  # Or pytest would find this repository's.
    listing = run(python, "-m", "pytest", "-rp", "--pyargs", *PACKAGES, env=CLEAN, cwd=scratch)
    passed = re.findall(r"^PASSED (.*)", listing, re.M)
    unlisted = [test for test in passed if not re.search(r"fft/tests/test_helper\.py::|::TestQR::", test)]
    assert len(unlisted) == result["counts"]["passed"], (len(passed), len(unlisted), result["counts"])
    print(f"numpy: {result['suite']}; pytest alone passes {len(unlisted)} of those; {result['checks'][2]['message']}")
