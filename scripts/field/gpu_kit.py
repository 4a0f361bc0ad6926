"""Builds the wheels that gpu.py runs, so that the machine with the GPU needs neither a compiler nor the network."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from inputs import MACHINE, conda, pack, pip, run

TOOLKITS = ["12.8", "13.0", "13.4"]
# The kernel reports which of its images the driver chose, as 901 for sm_90a.
KERNEL = """
extern __device__ int architecture();
__global__ void report(int* answer) { *answer = architecture(); }
extern "C" int probe() {
  int *on_gpu = nullptr, answer = 0;
  cudaError_t error = cudaMalloc(&on_gpu, sizeof answer);
  if (!error) report<<<1, 1>>>(on_gpu), error = cudaGetLastError();
  if (!error) error = cudaMemcpy(&answer, on_gpu, sizeof answer, cudaMemcpyDeviceToHost);
  return error ? -error : answer;
}
"""
FUNCTION = """
__device__ int architecture() {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(__CUDA_ARCH_SPECIFIC__)
  return __CUDA_ARCH__ + 1;
#elif defined(__CUDA_ARCH__)
  return __CUDA_ARCH__;
#endif
}
"""
LOADER = b"""import ctypes, os
probe = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libprobe.so")).probe
"""
SEVERAL = "sm_80 sm_90 sm_100 compute_120"
PLAIN = [
    "sm_80", "sm_89", "sm_90", "sm_90a", "sm_100", "compute_80", "compute_90", "compute_90a", "compute_100",
    "sm_80 compute_80", "compute_75 compute_89 compute_100", "sm_90 sm_90a", "sm_90 compute_90a", "sm_90a compute_90",
    "compute_90 compute_90a", "sm_90 compute_80", SEVERAL,
]  # fmt: skip
RELOCATABLE = ["sm_80", "sm_80 compute_80", "sm_75 compute_75 sm_80 compute_80 sm_100", "sm_90a sm_100", SEVERAL]


def probe_options(toolkit: str) -> Iterator[tuple[str, str, list[str]]]:
    """The name of each way to compile, its images, and its further options."""
    # The device link of CUDA 12.8 fails on compute_90a, and plain code needs none.
    yield from (("plain", images, ["--no-device-link"] * ("compute_90a" in images)) for images in PLAIN)
    yield from (("rdc", images, ["-rdc=true"]) for images in RELOCATABLE)
    for mode in ("none", "speed", "size"):
        yield f"compress {mode}", SEVERAL, [f"--compress-mode={mode}", *["-Xfatbin=-compress-all"] * (mode != "none")]
    if toolkit == TOOLKITS[-1]:
        yield from (("concat", images, ["--concat"]) for images in (SEVERAL, "sm_80 sm_86 sm_100 sm_103"))


def get_toolkit(prefix: Path, version: str) -> Path:
    """NVIDIA's wheels have the newest nvcc, but none before CUDA 13."""
    if version.startswith("12."):
        return conda(prefix, *(f"cuda-{part}={version}" for part in ("version", "nvcc-impl", "cudart-static")))
    if not (prefix / "nvidia").exists():
        pip("install", "--target", prefix, f"cuda-toolkit[nvcc,cccl,crt,nvvm,cudart]=={version}.*")
    return prefix / "nvidia/cu13"


def build_probes(folder: Path, kit: Path, scratch: Path) -> None:
    for name, text in {"kernel.cu": KERNEL, "function.cu": FUNCTION, "both.cu": FUNCTION + KERNEL}.items():
        (scratch / name).write_text(text)
    for toolkit in TOOLKITS:
        home = get_toolkit(folder / f"nvcc-{toolkit}", toolkit)
        nvcc = [home / "bin/nvcc", f"-L{home}/lib", "-shared", "-Xcompiler=-fPIC", "-Xlinker=-s"]
        for way, images, options in probe_options(toolkit):
            sources = ["kernel.cu", "function.cu"] if way == "rdc" else ["both.cu"]
            options += [f"-gencode=arch=compute_{image.split('_')[1]},code={image}" for image in images.split()]
            run(*nvcc, *options, *sources, "-o", "probe.so", cwd=scratch)
            files: dict[str, Path | bytes] = {"probe/__init__.py": LOADER, "probe/libprobe.so": scratch / "probe.so"}
            place = kit / "probes" / f"CUDA {toolkit}, {way}, {images}"
            pack(place, "probe", files, f"py3-none-linux_{MACHINE}", level=0)


def gpu_kit(binary: Path, folder: Path, scratch: Path) -> None:
    kit = folder / "gpu-kit"
    shutil.rmtree(kit, ignore_errors=True)
    build_probes(folder, kit, scratch)
    for recipe, options in {
        "example": ["--variant=cu130-x86_64,cu128-x86_64"],
        "pycuda": [],
        "lightgbm": ["--arch=sm_80+sm_90"],
        "causal-conv1d": ["--arch=sm_90", "--against=torch=2.11"],
    }.items():
        run(binary, "build", "-r", recipe, "--python=3.12", *options, "-w", kit / recipe)
    # The GPU's machine is not expected to have PyCUDA's dependencies.
    pip("download", "--dest", kit / "dependencies", "pytools", "platformdirs", "mako")
