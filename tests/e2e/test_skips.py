"""Skip lists: matching, ranges, rot, and moving in."""

import json
import tomllib

import pytest
from workshop import RAW, manifest_of

NIGHTLY = "2.13.0a0+rocm7.14.0a20260602"
EIGHT = [
    "test_nn.py::TestNNDeviceTypeCUDA::test_CTCLoss_cudnn_cuda",
    "test_nn.py::TestNNDeviceTypeCUDA::test_LSTM_dropout_per_call_randomness_dropout_p_0_5_training_True_cuda",
    "test_nn.py::TestNNDeviceTypeCUDA::test_ctc_loss_cudnn_tensor_cuda_cuda",
    "test_nn.py::TestNNDeviceTypeCUDA::test_upsamplingNearest2d_launch_rocm_cuda",
    "test_cuda.py::TestCuda::test_hip_device_count",
    "test_cuda.py::TestCudaAllocator::test_memory_compile_regions",
    "test_cuda.py::TestMemPool::test_mempool_empty_cache_inactive",
    "test_cuda.py::TestMemPool::test_mempool_limited_memory_with_allocator",
]


def entry(test, conditions="", reason="known"):
    return f"[[skip]]\ntest = {json.dumps(test)}\nreason = '{reason}'\n{conditions}\n"


def ids(result, outcome):
    return sorted(test["id"] for test in result["tests"] if test["outcome"] == outcome)


def write_nightly_suite(bench):
    """The eight fail. Beside each is one with a longer name that passes, and that a substring would hide."""
    classes = {}
    for file, owner, name in (test.split("::") for test in EIGHT):
        body = f"  def {name}(self): assert 0\n  def {name}_too(self): pass\n"
        classes[file, owner] = classes.get((file, owner), f"class {owner}:\n") + body
    bench.suite({file: "".join(text for (its, _), text in classes.items() if its == file) for file, _ in classes})


def test_the_nightly_that_failed(bench, shop):
    bench.wheel = shop.wheel(tag=RAW, version=NIGHTLY)
    write_nightly_suite(bench)
    for minor in range(9, 13):
        shop.write(
            f"lists/2.{minor}.toml",
            "".join(entry(test, f"versions = '==2.{minor}.*'\narch = ['gfx950']") for test in EIGHT),
        )
    result = bench.test("--arch=gfx950-dcgpu", "--skips=lists", expect=1)
    assert ids(result, "failed") == sorted(EIGHT)
    hints = [test["hint"] for test in result["tests"] if test["outcome"] == "failed"]
    assert all('only for versions = "==2.10.*" (2.10.toml:' in hint and '"==2.12.*"' in hint for hint in hints)

    shop.write("lists/suggested.toml", "".join(hint[hint.index("[[skip]]") :] for hint in hints))
    result = bench.test("--arch=gfx950-dcgpu", "--skips=lists")
    assert (ids(result, "skipped"), result["counts"]["passed"], result["unused_skips"]) == (sorted(EIGHT), 8, [])
    assert 'arch = ["gfx950", "gfx942"]' in bench.run("--arch=gfx942", "--skips=lists/suggested.toml", expect=1).stdout


def test_converted_lists_carry_over_to_the_nightly(bench, shop):
    bench.wheel = shop.wheel(tag=RAW, version=NIGHTLY)
    write_nightly_suite(bench)
    names = {module: [test.split("::")[2] for test in EIGHT if f"_{module}." in test] for module in ("nn", "cuda")}
    for minor in range(9, 13):
        shop.write(f"old/pytorch_2.{minor}.py", f"raise SystemExit\nskip_tests = {{'gfx950': {names}}}")
    shop.wheelsmith("import-skips", "old", "-o", "skips.toml")
    result = bench.test("--arch=gfx950", "--skips=skips.toml")
    assert (ids(result, "skipped"), result["counts"]["passed"]) == (sorted(EIGHT), 8)


@pytest.mark.usefixtures("with_python")
def test_what_the_conversion_makes_of_each_form(shop):
    shop.write("old/generic.py", """\ufeff# Notes.\r
skip_tests: dict = {
    "common": {"cuda": {
        # Hangs "often".
        # ----
        "test_always ",
        'test_' "joined",  # too slow
        "(TestOne and test_two)", "not this or that",
    }},
    "gfx94": {"nn": ["TestWhole"], "windows": {"nn": ["test_w"]}},
    "windows": {"nn": ["test_w"]},
}
skip_tests["common"]["late"] = []
""")  # fmt: skip
    for version, names in {"2.9": ["gap", "old"], "2.10": ["old"], "2.11": ["gap", "always"]}.items():
        shop.write(
            f"old/pytorch_{version}.py", f"skip_tests = {{'common': {{'cuda': {['test_' + n for n in names]}}}}}"
        )
    done = shop.wheelsmith("import-skips", "old")
    skips = tomllib.loads(done.stdout)["skip"]
    assert [(one["test"].removeprefix("test_cuda.py::"), one.get("versions"), one.get("arch")) for one in skips] == [
        ("*::test_always", None, None), ("*::test_gap", ">=2.9,<2.10", None), ("*::test_gap", ">=2.11", None),
        ("*::test_joined", None, None), ("*::test_old", ">=2.9,<2.11", None), ("TestOne::test_two", None, None),
        ("test_nn.py::TestWhole", None, ["gfx940", "gfx941", "gfx942"]),
    ]  # fmt: skip
    assert [skips[0]["reason"], skips[3]["reason"]] == ['Hangs "often".', "too slow"]
    assert done.stderr.count("not carried over: old/generic.py") == 4
    shop.write("old/generic.py", "\nskip_tests = load()")
    assert "generic.py:2: expected a string" in shop.wheelsmith("import-skips", "old", expect=2).stderr


FORMS = {
    "test_a.py": """import pytest
def test_x(): pass
def test_x_longer(): pass
@pytest.mark.parametrize("n", ["1", "[2]", "a::b"])
def test_p(n): pass
@pytest.mark.parametrize("n", ["1", "12"])
def test_q(n): pass
class TestC:
    def test_x(self): pass
class TestCToo:
    def test_glob_cuda(self): pass
    def test_glob_cpu(self): pass
""",
    "test_explodes.py": "raise SystemExit('imported')",
    "slow/test_explodes.py": "import os; os.abort()",
}


def test_ids_match_exactly(bench, shop):
    bench.suite(FORMS)
    first = ["test_a.py::test_x", "test_a.py::test_p", "test_a.py::test_q[1]", "test_a.py::TestC", "*::test_*_cuda"]
    second = [
        "tests/test_explodes.py",
        "slow/",
        "test_explodes.py::test_inside",
        "test_a.py::test_",
        "a.py",
        "test_a.py::test_q[?]",
    ]
    shop.write("first.toml", "".join(map(entry, first)))
    shop.write("second.toml", "\ufeff" + "".join(entry(test, reason="whole") for test in second).replace("\n", "\r\n"))
    result = bench.test("--skips=first.toml", "--skips=second.toml")
    assert ids(result, "passed") == [
        "test_a.py::TestCToo::test_glob_cpu",
        "test_a.py::test_q[12]",
        "test_a.py::test_x_longer",
    ]
    assert {test["id"] for test in result["tests"] if test.get("message") == "whole"} == set(FORMS) - {"test_a.py"}
    assert [unused.split(": ")[1] for unused in result["unused_skips"]] == second[3:]


def test_conditions(bench, shop):
    holding = [
        "versions = '>=2.13'", "arch = ['gfx942', 'GFX950-dcgpu']", "arch = 'rocm'", "toolkit = '>=7.0'",
        "python = '>=3.12'", "free_threaded = false", f"machine = '{RAW.split('_', 1)[1]}'",
    ]  # fmt: skip
    failing = [
        "versions = '<2.13'", "arch = ['gfx94X-dcgpu']", "arch = ['cuda-x86_64']", "toolkit = '<7'", "python = '3.13'",
        "free_threaded = true", "versions = '>=2'\npython = '<3.12'",
    ]  # fmt: skip
    conditions = holding + failing
    bench.wheel = shop.wheel(tag=RAW, version=NIGHTLY)
    shop.write(f"{bench.wheel}.manifest.json", json.dumps({"schema": 1, "cell": {"targets": ["gfx950"]}}))
    bench.suite({"test_c.py": "".join(f"def test_{n:02}(): pass\n" for n in range(len(conditions)))})
    shop.write("skips.toml", "".join(entry(f"test_c.py::test_{n:02}", text) for n, text in enumerate(conditions)))
    assert ids(bench.test("--skips=skips.toml"), "skipped") == [f"test_c.py::test_{n:02}" for n in range(len(holding))]
    assert manifest_of(bench.wheel)["cell"]["targets"] == ["gfx950"]


def test_recheck_runs_only_the_skipped_and_lists_those_that_pass(bench, shop):
    bench.suite({
        "test_a.py": "def test_mended(): pass\ndef test_broken(): assert 0\ndef test_other(): assert 0",
        "test_whole.py": "def test_w(): pass", "test_bad.py": "import absent", "test_unlisted.py": "import absent",
    })  # fmt: skip
    shop.write(
        "skips.toml",
        "".join(map(entry, ["test_a.py::test_mended", "test_a.py::test_broken", "test_whole.py", "test_bad.py"])),
    )
    output = bench.run("--skips=skips.toml", "--recheck").stdout
    assert "can go\n  test_a.py::test_mended\n  test_whole.py::test_w\n" in output
    assert "test_other" not in output
    assert not list(shop.folder.glob("dist/*.json"))


@pytest.mark.parametrize(
    ("version", "conditions", "warns"),
    [
        ("2.13.0a0", ["versions = '>=2.9,<2.13'"], True),
        ("2.12.1", ["versions = '==2.12.0'"], True),
        ("3.0", ["versions = '>=2.9,<2.13'"], True),
        ("2.13.0a0", ["versions = '>=2.9'"], False),
        ("2.13.0a0", ["versions = '<2.11'"], False),
        ("2.13.0a0", ["versions = '<2.13'", "versions = '>=2.13'"], False),
        ("2.13.0a0", ["versions = '<2.13'\narch = ['gfx942']"], False),
    ],
)
def test_plan_warns_of_entries_that_end_just_short(shop, version, conditions, warns):
    shop.write("skips.toml", "".join(entry("test_a.py", text) for text in conditions))
    shop.write(
        "wheelsmith.toml",
        f"project = {{ name = 'p', version = '{version}' }}\nsource.path = '.'\ntest.skips = ['skips.toml']",
    )
    assert shop.wheelsmith("plan", "--arch=gfx950").stderr.count("end just short of " + version) == warns


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[skip]]\ntest = 'a.py'", "'reason' is missing"),
        (entry("a.py", "version = '>=2'"), "did you mean 'versions'"),
        (entry("a.py", "versions = '>>2'"), "is not a version"),
        (entry("a.py", "python = 3.10"), "skips.toml:4"),
        (entry("a.py", "arch = ['gfx95']"), "gfx950"),
        (entry("a.py", "arch = []"), "'arch' is empty"),
        ("[skip]\ntest = 'a.py'", "write [[skip]]"),
        ("schema = 2", "schema"),
    ],
)
def test_a_bad_list_is_refused_with_its_line(bench, shop, text, message):
    bench.suite({})
    shop.write("skips.toml", text)
    error = bench.run("--skips=skips.toml", expect=2).stderr
    assert message in error
    assert "skips.toml:" in error
