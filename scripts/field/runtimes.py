"""Repairs wheels on the vendors' real libraries, and lets installers and the loader judge. A failed trial raises."""

import re
import shutil
import sys
import zipfile
from pathlib import Path

from inputs import CLEAN, MACHINE, debian_package, extension_wheel, pip, run, unpacked_by_pip
from published import Release

CUDA_PROBE = r"""
int cublasGetProperty(int, int*), nvrtcCreateProgram(void**, const char*, const char*, int, void*, void*);
int nvrtcCompileProgram(void*, int, const char**), nvrtcGetCUBINSize(void*, size_t*);
size_t cudnnGetVersion(void);
int cudnnCreateTensorDescriptor(void**), cudnnCreateConvolutionDescriptor(void**), cudnnCreateRNNDescriptor(void**);

static PyObject* probe(PyObject* self, PyObject* unused) {
  int major = 0;
  size_t size = 0;
  void *program, *descriptor;
  const char* target = "-arch=sm_90";
  /* Each of the three descriptors is made by another part of cuDNN. */
  int failed = cublasGetProperty(0, &major) || cudnnCreateTensorDescriptor(&descriptor) ||
    cudnnCreateConvolutionDescriptor(&descriptor) || cudnnCreateRNNDescriptor(&descriptor) ||
    nvrtcCreateProgram(&program, "__global__ void k(float* x) { *x = sinf(*x); }", "k.cu", 0, 0, 0) ||
    nvrtcCompileProgram(program, 1, &target) || nvrtcGetCUBINSize(program, &size) || size == 0;
  if (failed) return PyErr_Format(PyExc_RuntimeError, "a call failed");
  return PyUnicode_FromFormat("cuBLAS %d, cuDNN %zu, a cubin of %zu bytes", major, cudnnGetVersion(), size);
}"""
# Prints a result, and fails if a GPU library came from anywhere but the expected folder.
CHECK = """import re, sys
%s
loaded = set(re.findall(r"/\\S*/lib(?:cu|nv|nccl)[^/\\s]*\\.so\\S*", open("/proc/self/maps").read()))
assert loaded and all(sys.argv[1] in path for path in loaded), loaded
"""
CUDA_WHEELS = {
    12: ["nvidia-cublas-cu12==12.8.4.1", "nvidia-cudnn-cu12==9.10.2.21", "nvidia-cuda-nvrtc-cu12==12.8.93"],
    13: ["nvidia-cublas==13.1.0.3", "nvidia-cudnn-cu13==9.19.0.56", "nvidia-cuda-nvrtc==13.0.88"],
}


def library_path(site: Path) -> dict[str, str]:
    return {"LD_LIBRARY_PATH": ":".join(map(str, sorted(site.glob("nvidia/*/lib"))))}


def repair(binary: Path, wheel: Path, scratch: Path, *options: object, **variables: str) -> Path:
    variables = CLEAN | {"WHEELSMITH_CACHE": str(scratch / "cache")} | variables
    return Path(run(binary, "repair", wheel, "-w", scratch / "out", *options, env=variables))


def fresh_python(scratch: Path) -> Path:
    run(sys.executable, "-m", "venv", "--clear", "--without-pip", scratch / "venv")
    return scratch / "venv/bin/python"


def cuda(binary: Path, folder: Path, scratch: Path) -> None:
    for major, requirements in CUDA_WHEELS.items():
        site = unpacked_by_pip(folder / f"cuda{major}", *requirements)
        names = [f"libcublas.so.{major}", "libcudnn.so.9", f"libnvrtc.so.{major}"]
        raw = extension_wheel(scratch, CUDA_PROBE, [next(site.rglob(name)) for name in names])
        for mode, home in (("bundled", "/probe.libs/"), ("dependency", "/site-packages/nvidia/")):
            wheel = repair(binary, raw, scratch, f"--runtime=cuda={mode}", **library_path(site))
            run(binary, "audit", wheel)
            python = fresh_python(scratch)
            pip("--python", python, "install", wheel)
            answer = run(python, "-Ic", CHECK % "import probe.native; print(probe.native.probe())", home, env=CLEAN)
            print(f"CUDA {major}, {mode}: {wheel.stat().st_size / 1e6:.1f} MB; {answer}")


def rocblas(binary: Path, folder: Path, scratch: Path) -> None:
    libraries = debian_package("librocblas0", "trixie", folder / "rocblas") / f"usr/lib/{MACHINE}-linux-gnu"
    code = "static PyObject* probe(PyObject* self, PyObject* unused) { Py_RETURN_NONE; }"
    raw = extension_wheel(scratch, code, [libraries / "librocblas.so.0"])
    wheel = repair(binary, raw, scratch, "--arch=gfx90a", "--runtime=hip=host", LD_LIBRARY_PATH=str(libraries))
    run(binary, "audit", wheel, "--arch=gfx90a", "--select=gpu,library,record", "--external=libamdhip64*")

    everything = {str(path.relative_to(libraries)) for path in libraries.glob("rocblas/**/*") if path.is_file()}
    expected = {name for name in everything if set(re.findall(r"gfx[0-9a-f]+", name)) <= {"gfx90a"}}
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {name.removeprefix("probe.libs/") for name in names if "/rocblas/" in name and ".libs" in name} == expected
    assert any("gfx90a" in name for name in expected)
    assert any(name.endswith("/copyright") for name in names)
    print(f"rocBLAS: {len(expected)} of {len(everything)} data files, those for gfx90a and those for no target")


def self_contained(binary: Path, folder: Path, scratch: Path) -> None:
    torch, *dependencies = Release("torch==2.9.1", with_dependencies=True).download(folder)
    site = unpacked_by_pip(scratch / "nvidia", *(wheel for wheel in dependencies if wheel.name.startswith("nvidia")))
    wheel = repair(binary, torch, scratch, "--runtime=cuda=bundled", "-L", "/lib", **library_path(site))
    for used in (site, scratch / "cache"):
        shutil.rmtree(used)
    run(binary, "audit", wheel, "--select=library,record,tag,manylinux")
    code = "import torch; a = torch.arange(4.0).reshape(2, 2); assert (a @ a).tolist() == [[2, 3], [6, 11]]"
    sources = ["--find-links", torch.parent]
    for installer in ("pip", "uv"):
        python = fresh_python(scratch)
        if installer == "pip":
            pip("--python", python, "install", "--no-compile", *sources, wheel)
        else:
            run("uv", "pip", "install", "--no-cache", "--python", python, *sources, wheel)
        assert not list(python.parents[1].glob("lib/*/site-packages/nvidia*"))
        run(python, "-Ic", CHECK % code, "/torch/lib/", env=CLEAN)
        print(f"torch in one wheel of {wheel.stat().st_size / 1e9:.2f} GB: {installer} installs it, and it multiplies")


def zip64(binary: Path, folder: Path, scratch: Path) -> None:
    library = scratch / "libhuge.so"
    (scratch / "huge.c").write_text("int huge(void) { return 42; }")
    run("gcc", "-shared", "-fPIC", "-Wl,-soname,libhuge.so", "-o", library, scratch / "huge.c")
    code = (
        "int huge(void); static PyObject* probe(PyObject* self, PyObject* unused) { return PyLong_FromLong(huge()); }"
    )
    raw = extension_wheel(scratch, code, [library])
    with library.open("r+b") as file:
        file.truncate(5 << 30)
    wheel = repair(binary, raw, scratch, "-z0", LD_LIBRARY_PATH=str(scratch), WHEELSMITH_CACHE_LIMIT="0")
    library.unlink()
    with zipfile.ZipFile(wheel) as archive:
        assert archive.testzip() is None
    python = fresh_python(scratch)
    run("uv", "pip", "install", "--no-cache", "--offline", "--python", python, wheel)
    assert run(python, "-Ic", "import probe.native; print(probe.native.probe())", env=CLEAN) == "42"
    print(f"zip64: a wheel of {wheel.stat().st_size / 1e9:.1f} GB passes zipfile's test, uv installs it, and it loads")


def hidden(binary: Path, folder: Path, scratch: Path) -> None:
    """pyarrow's libraries take parts of libstdc++ from one another."""
    (wheel,) = Release("pyarrow==27.0.0").download(folder)
    site = unpacked_by_pip(scratch / "site", repair(binary, wheel, scratch, "--hide-libstdcxx"))
    code = (
        "import pyarrow.compute, pyarrow.dataset, pyarrow.flight, pyarrow.parquet; print(pyarrow.compute.sum([1, 2]))"
    )
    assert run(sys.executable, "-Sc", code, env={"PYTHONPATH": str(site), "LD_BIND_NOW": "1"}) == "3"
    print("pyarrow: with libstdc++ hidden, it imports and computes")
