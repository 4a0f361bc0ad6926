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
    selection = ["--pyargs", *PACKAGES, "-k", "not test_helper.py and not TestQR"]
    summary = run(python, "-m", "pytest", *selection, env=CLEAN, cwd=scratch)
    summary = summary.splitlines()[-1].strip("= ")
    assert re.findall(r"(\d+) passed", summary) == [str(result["counts"]["passed"])], (summary, result["counts"])
    print(f"numpy: {result['suite']}; pytest alone says {summary}; {result['checks'][2]['message']}")
