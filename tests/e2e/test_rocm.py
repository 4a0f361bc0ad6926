"""HIP projects on each source of ROCm, with the real runtime on the mock GPU."""

import json
import re
import shlex
import shutil
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from amd_sdk import add_to_tar, write_index
from hip_project import HipProject
from repairing import requirements, under
from workshop import CACHE, MACHINE, TOOLS, sha256

pytestmark = [pytest.mark.toolchains, pytest.mark.skipif(MACHINE != "x86_64", reason="ROCm is for x86_64")]

RUNTIME = "stand-in ROCm: HIP runtime"
WITH_ROCRAND = 'env.MORE_LIBRARIES = "-Wl,--no-as-needed;rocrand"\n'
PROGRAM_STEP = r"""build.steps = [
  'printf "#include <hip/hip_runtime.h>\n__global__ void kernel() {}\n" | cat - version.cpp > program.cpp',
  'hipcc program.cpp -o program && ./program && grep -q amdhsa--gfx950 program && ! grep -q amdhsa--gfx906 program',
  'hipcc -fgpu-rdc --offload-arch=native -c program.cpp && hipcc -fgpu-rdc program.o -o linked',
  'echo "int f();" > plain.cpp && amdclang++ -fgpu-rdc -fopenmp -c plain.cpp',
  'echo "#include <hip/hiprtc.h>" > host.cpp && c++ -shared -fPIC host.cpp -lhiprtc -o host.so && ! command -v nvcc',
  'grep -q amdhsa--gfx950 linked && ! grep -q amdhsa--gfx906 linked',
]
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = HipProject(tmp_path_factory.mktemp("stand-in"), PROGRAM_STEP)
    project.cell = project.build("--arch=gfx950", "--rocm=stand-in")
    project.root = Path(next(tool["path"] for tool in project.cell["tools"] if tool["name"] == RUNTIME))
    yield project
    shutil.rmtree(project.folder)


@pytest.fixture
def hip(tmp_path):
    yield HipProject(tmp_path)
    shutil.rmtree(tmp_path)


@pytest.fixture(scope="module")
def amd_index(built):
    handler = partial(
        SimpleHTTPRequestHandler, directory=write_index(built, built.root, built.folder / built.cell["wheel"])
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()
    # The next run has another port, and so could not reuse these gigabytes.
    for pattern, depth in [("environments/*/bin/rocm-sdk", 1), ("wheels/*/rocm_sdk_core-*", 0)]:
        for found in list(CACHE.glob(pattern)):
            shutil.rmtree(found.parents[depth])


def mock_test(shop, wheel, *options, **more):
    (result,) = json.loads(shop.wheelsmith("test", wheel, "--format=json", *options, **more).stdout)["wheels"]
    return result, [check for check in result["checks"] if check["id"].startswith("mock GPU")]


def test_cmakes_hip_language_gets_the_targets_and_links_programs(built):
    log = Path(built.cell["log"]).read_text()
    assert "targets: gfx950 and gfx950" in log
    assert "nvcc: OTHER_COMPILER-NOTFOUND" in log
    assert len(re.findall(r"^the runtime is HIP \d+$", log, re.M)) == 2
    assert built.cell["wheel"].endswith("manylinux_2_28_x86_64.whl")
    assert built.manifest(built.cell)["audit"]["waived"] == []


def test_cmake_keeps_its_options_when_it_is_given_hipcc_twice(built):
    twice = built.write("twice/CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(a CXX)").parent
    configure = f"{TOOLS}/cmake {twice} -B {twice}/out -DCMAKE_CXX_COMPILER=hipcc -DKEPT=1"
    built.wheelsmith("shell", "--arch=gfx950", "--rocm=stand-in", "-c", f"{configure} && {configure}")
    assert "KEPT:UNINITIALIZED=1" in (twice / "out/CMakeCache.txt").read_text()


def test_compressed_kernels_are_cached_apart_from_plain_ones(built):
    kernel = "#include <hip/hip_runtime.h>\n__global__ void a(int* x) { *x = VALUE; }"
    folder, compress = built.write("compressed/a.hip", kernel).parent, "--offload-compress"
    calls = {"first": f"1 {compress}", "again": f"1 {compress}", "plain": "1", "other": f"2 {compress}"}
    script = [f"cd {folder}", f"export CCACHE_DIR={folder}/cache"]
    script += [f"hipcc -c a.hip -o a.o -DVALUE={options} && mv a.o {name}.o" for name, options in calls.items()]
    appended = f"HIPCC_COMPILE_FLAGS_APPEND='{compress} -DVALUE=1' hipcc -c a.hip -o a.o"
    script += [f"{appended} && mv a.o appended.o", appended]
    script += ['"$WHEELSMITH_COMPILER_CACHE_PROGRAM" --print-stats --format=json > counts']
    built.wheelsmith("shell", "--arch=gfx950", "--rocm=stand-in", "-c", " && ".join(script))
    counts = json.loads((folder / "counts").read_text())
    assert (counts["cache_miss"], counts["direct_cache_hit"] + counts["preprocessed_cache_hit"]) == (4, 2)
    first, again, plain, other = ((folder / f"{name}.o").read_bytes() for name in calls)
    assert [b"CCOB" in code for code in (first, plain, other)] == [True, False, True]
    assert first == again != other
    assert (folder / "appended.o").read_bytes() == (folder / "a.o").read_bytes() == first


def test_a_list_of_dependencies_stays_text_and_counts_as_no_uncached_compile(hip):
    step = "hipcc -M saxpy.hip -o list && grep -q hip_runtime.h list"
    hip.recipe(f'env.HIPCC_COMPILE_FLAGS_APPEND = "--offload-compress"\nbuild.steps = ["{step}"]')
    cell = hip.build("--arch=gfx950", "--rocm=stand-in", "--until=compile")
    assert "unsupported_compiler_option" not in cell["compile_cache"]["uncached"]


def test_hipcc_appends_the_options_in_its_variables(built):
    source = "#include <cstdio>\nint main() {\n#ifndef __OPTIMIZE__\nputs(WORDS);\n#endif\n}"
    folder = built.write("appended/a.cpp", source).parent
    variables = {
        "HIPCC_COMPILE_FLAGS_APPEND": r'''-O0 '-DUNUSED=$ORIGIN' '-DMORE="\n$(words)"' -DWORDS="\"two\t\" MORE"''',
        "HIPCC_LINK_FLAGS_APPEND": "-Wl,-Map=a.map",
    }
    script = [f"cd {folder}", *(f"export {name}={shlex.quote(value)}" for name, value in variables.items())]
    script += ["hipcc -v", "amdclang++ -isystem . --verbose", "hipcc -O2 -c a.cpp", "test ! -e a.map"]
    script += ["hipcc -v a.o -o a", "test -s a.map", "./a > printed"]
    built.wheelsmith("shell", "--arch=gfx950", "--rocm=stand-in", "-c", " && ".join(script))
    assert (folder / "printed").read_text() == "two\t\n$(words)\n"


@pytest.mark.parametrize("appended", ["--offload-arch=gfx942", "@targets"])
def test_a_target_in_hipccs_variable_joins_the_cells_list_before_that_is_cut(hip, appended):
    step = "echo --offload-arch=gfx942 > targets && hipcc -c saxpy.hip"
    step += " && grep -q amdhsa--gfx950 saxpy.o && ! grep -q amdhsa--gfx942 saxpy.o"
    hip.recipe(f'env.HIPCC_COMPILE_FLAGS_APPEND = "{appended}"\nbuild.steps = ["{step}"]')
    cell = hip.build("--arch=gfx950", "--rocm=stand-in", "--until=compile")
    assert not [warning for warning in cell["warnings"] if "not for gfx950" in warning]


def test_kernels_are_dispatched_on_this_system_and_the_oldest(built):
    checks = built.checks_of(built.cell)
    assert checks["smoke: OpenMP"][0] == "passed"
    assert checks["smoke: launch"] == ("not_run", "it needs a GPU")
    assert checks["mock GPU gfx950"] == ("passed", "the runtime finds it and loads 1 code object")
    assert checks["mock GPU gfx950, smoke: launch"] == ("passed", "it launches saxpy")
    assert checks["mock GPU gfx950, smoke: hipRTC"] == ("passed", "it launches made_at_run_time")
    outcome, message = checks["mock GPU gfx950 on the oldest glibc"]
    assert (outcome, message[:10]) == ("passed", "glibc 2.28")
    assert message.split("; ")[1:] == ["it launches saxpy", "it launches made_at_run_time"]


def test_each_launch_stands_alone_on_the_oldest_system(built, hip):
    launch = "import saxpy, subprocess, sys; "
    codes = ["sys.exit(saxpy.library.launch())", "assert saxpy.library.launch_from_pool() == 0"]
    codes.append("subprocess.check_call([sys.executable, '-c', 'import saxpy; saxpy.library.launch()'])")
    wheel = shutil.copy(built.folder / built.cell["wheel"], hip.folder)
    _, checks = mock_test(hip, wheel, *(f"--launch={launch}{code}" for code in codes))
    assert checks[-1]["message"].count("it launches saxpy") == 2
    assert (checks[-1]["outcome"], "starts another program" in checks[-1]["message"]) == ("not_run", True)
    only_there = "import os; os.system('true'); saxpy.library.launch(); assert '2.28' not in os.confstr(2)"
    _, checks = mock_test(hip, wheel, f"--launch={launch}{only_there}", expect=1)
    assert [check["outcome"] for check in checks] == ["passed", "passed", "failed"]


def test_the_mock_fails_what_it_should_and_is_no_gpu(built, hip):
    wheel = shutil.copy(built.folder / built.cell["wheel"], hip.folder)
    launches = [f"--launch=import saxpy; assert saxpy.library.{call}() == 0" for call in ("launch", "only_fill")]
    result, checks = mock_test(
        hip, wheel, *launches, "--require-gpu", "--no-oldest-glibc", "--env=AMD_LOG_LEVEL=3", expect=1
    )
    assert [check["outcome"] for check in checks] == ["passed", "passed", "failed"]
    assert "launched no kernel" in checks[2]["message"]
    assert (result["had_gpu"], result["problems"][0][:17]) == (False, "a GPU is required")
    # The runtime's own log agrees with the mock on what was launched.
    logs = [path.read_text(errors="replace") for path in CACHE.glob("work/test-*/test.log")]
    (log,) = [text for text in logs if str(hip.folder) in text]  # Other tests write logs at the same time.
    assert re.search(r"ShaderName : \S*saxpy", log)

    _, (check,) = mock_test(hip, wheel, "--mock-gpu", "--arch=gfx942", expect=1)
    assert "cannot load code object 1 of saxpy/libsaxpy.so (gfx950)" in check["details"]
    hip.wheelsmith("test", wheel, "--tests", hip.write("test_a.py", "def test_a(): pass"), "--no-oldest-glibc")
    refusals = hip.wheelsmith("publish", wheel, "--to=./index", "--dry-run", expect=1).stdout
    assert "has not passed its tests" in refusals
    # This manifest was written by `test`, so only the wheel itself shows what it was built on.
    assert "--allow-stand-in" in refusals


def test_a_launch_is_repeated_after_the_systems_libstdcxx(built, hip):
    wheel = shutil.copy(built.folder / built.cell["wheel"], hip.folder)
    code = "import saxpy; saxpy.library.launch(); assert '/libstdc++.so' not in open('/proc/self/maps').read()"
    _, checks = mock_test(hip, wheel, f"--launch={code}", "--no-oldest-glibc", expect=1)
    assert [check["outcome"] for check in checks] == ["passed", "failed"]
    assert checks[1]["message"].startswith("in a process that has used the system's libstdc++")


def test_a_lock_holds_the_hashes_of_debians_packages(built):
    built.wheelsmith("lock", "--arch=gfx950", "--rocm=stand-in")
    lock = json.loads((built.folder / "wheelsmith.lock").read_text())
    (packages,) = lock["debian"].values()
    assert all(sha256(CACHE / "downloads" / package["sha256"]) == package["sha256"] for package in packages)
    # The lock chooses the stand-in even where the machine has a ROCm.
    cell = built.build("--lock=wheelsmith.lock", "--until=compile", ROCM_PATH=str(built.root))
    assert cell["versions"][RUNTIME] == built.cell["versions"][RUNTIME]
    packages[0]["sha256"] = "0" * 64
    built.write("wheelsmith.lock", json.dumps(lock))
    assert packages[0]["name"] in built.build("--lock=wheelsmith.lock", expect=2)["error"]
    packages[1]["sha256"] = "../outside"
    built.write("wheelsmith.lock", json.dumps(lock))
    error = built.build("--lock=wheelsmith.lock", expect=2)["error"]
    assert f"wheelsmith.lock: the Debian package '{packages[1]['name']}' has no valid name and SHA-256" in error


def test_amds_sdk_as_a_dependency_for_two_targets(hip, amd_index):
    # Unlike AMD's, this SDK has a private libstdc++, whose symbols the machine's would partly take over.
    libraries = WITH_ROCRAND.replace("rocrand", "rocrand;-static-libstdc++")
    hip.recipe(f'{libraries}rocm.index = "{amd_index}"\nrepair.runtimes.rocm = "dependency"')
    cell = hip.build("--arch=gfx942+gfx950")
    assert (cell["versions"]["ROCm SDK"], cell["warnings"], hip.manifest(cell)["stand_in_rocm"]) == (
        "10.1.0",
        [],
        False,
    )
    wheel = hip.folder / cell["wheel"]
    assert requirements(wheel) == ['rocm[device-gfx942,device-gfx950,libraries]==10.1.*; platform_system == "Linux"']
    assert [name.split("-")[0] for name in under(wheel, "saxpy.libs/")] == ["libomp"]
    for target in ("gfx942", "gfx950"):
        assert hip.checks_of(cell)[f"mock GPU {target}, smoke: launch"] == ("passed", "it launches saxpy")
        assert hip.checks_of(cell)[f"mock GPU {target} on the oldest glibc"][1].startswith("glibc 2.28")
    hip.wheelsmith("publish", wheel, "--to=./index", "--allow-no-gpu", "--dry-run")


def test_amds_sdk_bundled(hip, amd_index):
    hip.recipe(WITH_ROCRAND)
    cell = hip.build("--arch=gfx950", f"--rocm-index={amd_index}", "--until=audit")
    bundled = under(hip.folder / cell["wheel"], "saxpy.libs/")
    assert {"lib/libamdhip64.so.7", "lib/librocrand.so.1"} < bundled
    assert [name for name in bundled if "kpack" in name] == [".kpack/rand_lib_gfx950.kpack"]
    assert "no kernels for gfx90a" in hip.build("--arch=gfx90a", f"--rocm-index={amd_index}", expect=2)["error"]
    hip.recipe('[[variant]]\nname = "a"\ntargets = ["gfx950"]\ntoolkit = "7.16"')
    assert "libraries]==7.16.*" in hip.build(f"--rocm-index={amd_index}", expect=2)["error"]


def test_a_tarball_and_the_machines_own_go_by_rocms_version(built, hip):
    with tarfile.open(hip.folder / "sdk.tar.gz", "w:gz") as archive:
        for name in ("bin", "include", "lib", "share", "llvm", "amdgcn"):
            add_to_tar(archive, f"./{name}", link=built.root / name)
        add_to_tar(archive, "./.info/version", "10.1.0\n")
    variant = '[[variant]]\nname = "a"\ntargets = ["gfx950"]\ntoolkit = "{}"'
    hip.recipe(f'rocm.tarball = "{(hip.folder / "sdk.tar.gz").as_uri()}"\n' + variant.format("10.1"))
    hip.wheelsmith("checksums", "--fill")
    cell = hip.build("--until=compile")
    assert cell["versions"]["ROCm SDK"] == "10.1.0"

    own = {"ROCM_PATH": next(tool["path"] for tool in cell["tools"] if tool["name"] == "ROCm SDK")}
    hip.recipe(variant.format("10.1"))
    assert hip.build("--until=compile", **own)["versions"]["ROCm"] == "10.1.0"
    hip.recipe(variant.format("7"))
    assert "it is ROCm 10.1.0, not 7" in hip.build("--rocm=system", expect=2, **own)["error"]
    assert "it is ROCm 10.1.0, not 7" in hip.build("--rocm-tarball=sdk.tar.gz", expect=2)["error"]


def test_without_a_fitting_suite_the_example_builds_on_the_older_runtime(hip):
    hip.write("configs/toolchains.toml", '[rocm.debian]\nsuites = ["stable", "absent"]\noldest = "99"')
    example = ["-r", "example", "--cell=gfx950-cp312"]
    hip.wheelsmith("lock", *example, "--config-dir=configs", "--rocm=stand-in")
    # Like a lock from before there was another stand-in, this one names the older runtime.
    cell = hip.build("-r", "example", "--lock=wheelsmith.lock")
    assert cell["versions"][RUNTIME] == "6.3.3"
    assert any("too old to drive gfx950" in warning for warning in cell["warnings"])
    assert [each["check"] for each in hip.audit(cell["wheel"])["waived"]] == ["gpu/runtime-too-old"]
    assert "mock GPU" not in cell["tests"]

    _, checks = mock_test(hip, cell["wheel"], "--mock-gpu", "--arch=gfx950,gfx942", "--no-oldest-glibc", expect=1)
    assert "does not find the GPU: hipErrorNoDevice" in checks[0]["details"]
    # It does find a GPU that it knows, so the mock is not what it objects to.
    assert "cannot load code object 1" in checks[1]["details"]

    hip.recipe('rocm.components = ["rccl"]')
    assert "older than 99" in hip.build("--arch=gfx950", "--config-dir=configs", "--rocm=stand-in", expect=2)["error"]
