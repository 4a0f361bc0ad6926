"""A cached object is the one that the compiler would have made."""

import os
import shutil

import pytest
from project import BACKEND, FILES, PYPROJECT, Project
from stand_in_torch import add_to_index
from workshop import CACHE, MACHINE, sha256

KERNEL = """#include <scale.h>
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 900 || defined(__gfx950__)
#define FACTOR FOR_THE_SECOND_GPU
#else
#define FACTOR 1
#endif
namespace { __global__ void scale(int* x) { *x *= FACTOR; } }
extern "C" void launch(int* x) { scale<<<1, 1>>>(x); }
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
extern "C" int on_the_host() { return FOR_THE_HOST; }
#endif
"""

# Like torch's, it compiles in a folder that names the Python, with Python's headers and a package's in reach.
COMPILE_KERNEL = """import os, subprocess, sys, sysconfig, headers
def compile_kernel():
    folder = os.path.abspath("build/temp.cpython-%d%d" % sys.version_info[:2])
    os.makedirs(folder)
    includes = ["-I" + sysconfig.get_path("include"), "-isystem", headers.__path__[0]]
    command = [*os.environ["COMPILER"].split(), "-g", "-c", os.path.abspath("kernel.cu"), *includes]
    subprocess.run([*command, "-o", folder + "/kernel.o"], cwd=folder, check=True)
    os.rename(folder + "/kernel.o", "../kernel.o")
"""

FAMILIES = {
    "nvcc": (["sm_80", "sm_90"], "nvcc"),
    "hipcc": (["gfx942", "gfx950"], "hipcc -include hip/hip_runtime.h"),
}


def offer_headers(shop, version, header):
    wheel = shop.wheel({"headers/scale.h": header}, name="headers", version=version, tag="py3-none-any")
    add_to_index(shop.folder / "packages", wheel)
    shop.write("project/pyproject.toml", PYPROJECT.replace("[]", f'["headers=={version}"]'))


@pytest.mark.toolchains
@pytest.mark.skipif(MACHINE != "x86_64", reason="ROCm is for x86_64")
@pytest.mark.parametrize("family", FAMILIES)
def test_kernels_are_shared_between_pythons_and_never_stale(shop, family):
    project = Project(shop)
    targets, compiler = FAMILIES[family]
    shop.environment = os.environ | {"WHEELSMITH_CACHE": str(CACHE), "CCACHE_DIR": str(shop.folder / "ccache")}
    shop.write("configs/defaults.toml", "")
    project.write("kernel.cu", KERNEL)
    project.write("backend.py", COMPILE_KERNEL + BACKEND.replace("    flags =", "    compile_kernel()\n    flags ="))
    variant = f'[[variant]]\nname = "gpu"\ntargets = {targets}\n'
    project.recipe(f'{variant}[indexes]\nmain = "packages"\n[env]\nCOMPILER = "{compiler}"')

    def build(python, **variables):
        options = ["--from=compile", "--until=compile", f"--python={python}"]
        cells = project.cells(*options, **variables)
        objects = [sha256((shop.folder / cell["log"]).with_name("kernel.o")) for cell in cells]
        return objects, [cell["compile_cache"]["misses"] for cell in cells]

    offer_headers(shop, "1", "#define FOR_THE_SECOND_GPU 2\n#define FOR_THE_HOST 3\n")
    (first, second), misses = build("3.12,3.14t")
    assert (first, misses) == (second, [2, 0])
    shutil.rmtree(shop.folder / "ccache")
    assert build("3.14t") == ([first], [2])

    seen = {first}
    for version, (gpu, host) in {"2": (5, 3), "3": (5, 7)}.items():
        offer_headers(shop, version, f"#define FOR_THE_SECOND_GPU {gpu}\n#define FOR_THE_HOST {host}\n")
        (changed,), misses = build("3.12")
        assert (changed in seen, misses) == (False, [1])
        seen.add(changed)

    options = {
        "nvcc": 'NVCC_APPEND_FLAGS = "-Xptxas -O0"',
        "hipcc": 'CCC_OVERRIDE_OPTIONS = "+-fno-omit-frame-pointer"',
    }[family]
    project.recipe(f'{variant}[indexes]\nmain = "packages"\n[env]\nCOMPILER = "{compiler}"\n{options}')
    assert build("3.12")[0] != [changed]


def test_a_new_header_that_is_found_first_is_noticed(project):
    project.write("second/answer.h", "#define ANSWER 1")
    project.write("first/unrelated.h", "")
    project.write("answer.c", "#include <answer.h>\nint answer(void) { return ANSWER; }")
    project.recipe('[env]\nTINY_FLAGS = "-Ifirst -Isecond"')
    project.build("--until=audit")
    project.write("first/answer.h", "#define ANSWER 2")
    project.build("--until=audit")
    assert project.answer() == 2


def test_a_wheel_is_the_same_from_a_cold_and_a_warm_cache(project, shop):
    variants = "".join(f'[[variant]]\nname = "{name}"\nlocal_version = "{name}"\n' for name in "ab")
    project.recipe(f'{variants}[env]\nTINY_FLAGS = "-g -Wl,--build-id"')
    project.write("answer.c", FILES["answer.c"] + "const char* where(void) { return __FILE__; }")
    summary = project.build("--until=audit", "--jobs=1").stdout
    assert ("0 of 1 object" in summary, "1 of 1 object" in summary) == (True, True)
    warm = sha256(project.wheels()[1])
    shutil.rmtree(shop.folder / "cache")
    (cell,) = project.cells("--until=audit", "--cell=b-cp312")
    assert (cell["compile_cache"], sha256(project.wheels()[1])) == ({"hits": 0, "misses": 1}, warm)
    assert set(cell["stage_seconds"]) == {"setup", "compile", "repair", "audit"}
