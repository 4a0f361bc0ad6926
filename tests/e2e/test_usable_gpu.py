"""A GPU counts only if the tests can use it. A small library stands in for NVIDIA's driver."""

import pytest
from workshop import RAW

DRIVER = """#include <stdlib.h>
#include <string.h>
int cuInit(unsigned flags) { const char* list = getenv("CUDA_VISIBLE_DEVICES"); return list && *list != '0' ? 100 : 0; }
int cuGetErrorName(int code, const char** name) { *name = "CUDA_ERROR_NO_DEVICE"; return 0; }
int cuDriverGetVersion(int* version) { *version = VERSION; return 0; }
int cuDeviceGetCount(int* count) { *count = 1; return 0; }
int cuDeviceGet(int* device, int ordinal) { *device = 7; return 0; }
int cuDeviceGetName(char* name, int size, int device) { strcpy(name, "Mock H100"); return device != 7; }
int cuDeviceGetAttribute(int* value, int attribute, int device) { *value = attribute == 75 ? 9 : 0; return 0; }
"""
SUITE = """import ctypes, pytest
def test_cpu(): pass
@pytest.mark.gpu
def test_kernel():
    assert ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    pytest.raises(OSError, ctypes.CDLL, "libneighbour.so")
"""


def with_driver(bench, version=12080, suite=SUITE):
    shop = bench.shop
    shop.environment["LD_LIBRARY_PATH"] = str(
        shop.library("driver/libcuda.so.1", DRIVER, f"-DVERSION={version}").parent
    )
    shop.library("driver/libneighbour.so")
    bench.wheel = shop.wheel(tag=RAW, version="1.0+cu128")
    bench.suite({"test_g.py": suite})


@pytest.mark.parametrize("version", [12020, 13000])
def test_the_driver_on_the_library_path_is_used_and_its_neighbours_are_not(bench, version):
    with_driver(bench, version)
    result = bench.test("--require-gpu", "--arch=sm_90")
    assert (result["had_gpu"], result["counts"]["passed"], result["system"]["GPU"]) == (
        True,
        2,
        "1 x Mock H100 (sm_90)",
    )


@pytest.mark.parametrize(
    ("version", "option", "note"),
    [
        (11080, "--arch=sm_90", "the driver is for CUDA 11.8, and on sm_90 the wheel needs one for 12.0"),
        (12080, "--arch=sm_120", "the wheel has no code for this machine's sm_90"),
        (12080, "--env=CUDA_VISIBLE_DEVICES=3", "cuInit gives CUDA_ERROR_NO_DEVICE"),
    ],
)
def test_a_gpu_that_the_tests_cannot_use_does_not_count(bench, version, option, note):
    with_driver(bench, version)
    result = bench.test("--require-gpu", option, expect=1)
    assert (result["had_gpu"], result["counts"]["not_run"]) == (False, 1)
    assert note in " ".join(result["notes"])


def test_a_gpu_that_is_only_listed_does_not_count(bench, shop):
    shop.write("bin/nvidia-smi", "#!/bin/sh\necho 'NVIDIA H100, 9.0, 580.65'").chmod(0o755)
    assert "libcuda.so.1: cannot open" in bench.test("--require-gpu", "--arch=sm_90", expect=1)["notes"][0]


def test_a_skip_for_want_of_a_gpu_fails_the_run_that_requires_one(bench):
    no_gpu = ["CUDA is not available", "needs a GPU", "No CUDA GPUs are available", "test requires CUDA.", "no GPU"]
    other = ["requires at least 2 GPUs", "Only runs on cuda", "requires CUDA 12.9", "not supported on ROCm"]
    tests = f"@pytest.mark.parametrize('reason', {no_gpu + other})\ndef test_skip(reason): pytest.skip(reason)"
    with_driver(bench, suite=SUITE + tests)
    assert [test["message"] for test in bench.test()["tests"] if test.get("needs_gpu")] == no_gpu
    assert "5 tests skipped for want of one" in bench.test("--require-gpu", expect=1)["problems"][0]
