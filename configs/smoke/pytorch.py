"""Usage: pytorch.py eigh|train|compile|compile-without-gil DEVICE, openmp, or features NAME,NAME..."""

import ctypes
import os
import sys
from collections.abc import Callable

import torch


def eigh(device: str) -> None:
    half = torch.rand(64, 64, dtype=torch.float64, device=device)
    matrix = half + half.T
    values, vectors = torch.linalg.eigh(matrix)
    torch.testing.assert_close(vectors @ values.diag() @ vectors.T, matrix)


def compile_a_function(device: str) -> None:
    angles = torch.rand(1024, device=device)
    compiled = torch.compile(lambda x: x.sin() ** 2 + x.cos() ** 2, fullgraph=True)
    torch.testing.assert_close(compiled(angles), torch.ones_like(angles))


def compile_without_gil(device: str) -> None:
    refusal = ""
    try:
        compile_a_function(device)
    except RuntimeError as error:
        refusal = str(error)
    assert "is not supported" in refusal if sys.version_info < (3, 13, 3) else not refusal, refusal


def train(device: str) -> None:
    """A small network learns which half of a picture is the brighter one."""
    torch.manual_seed(0)
    pictures = torch.randn(128, 1, 8, 8, device=device)
    labels = (pictures[:, 0, :4].sum((1, 2)) > pictures[:, 0, 4:].sum((1, 2))).long()
    nn = torch.nn
    layers = [nn.Conv2d(1, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Linear(256, 2)]
    network = nn.Sequential(*layers).to(device)
    optimizer = torch.optim.Adam(network.parameters(), lr=0.01)
    for _ in range(60):
        optimizer.zero_grad()
        nn.functional.cross_entropy(network(pictures), labels).backward()
        optimizer.step()
    accuracy = (network(pictures).argmax(1) == labels).float().mean().item()
    assert accuracy > 0.95, accuracy


def openmp() -> None:
    """ATen's inline loops use an extension's OpenMP calls and torch's thread numbers, so both need one runtime."""
    # The loader binds those calls to the global scope first, and then to the library that gcc names.
    runtime = ctypes.CDLL(None)
    if not hasattr(runtime, "GOMP_parallel"):
        try:
            runtime = ctypes.CDLL("libgomp.so.1", mode=os.RTLD_NOLOAD)
        except OSError:
            sys.exit("torch has loaded no OpenMP runtime that an extension from gcc would find")
    for threads in (1, 3):
        torch.set_num_threads(threads)
        assert runtime.omp_get_max_threads() == threads, "an extension would use another OpenMP runtime than torch"


def features(names: str) -> None:
    """PyTorch's build turns off, with only a warning, whatever it does not find."""
    backends, distributed = torch.backends, torch.distributed
    probes: dict[str, Callable[[], object]] = {
        "cuda": lambda: torch.version.cuda and backends.cuda.is_built(),
        "cudnn": backends.cudnn.is_available,
        "cusparselt": lambda: backends.cusparselt.is_available(),
        "fbgemm": lambda: "fbgemm" in backends.quantized.supported_engines,
        "flash-attention": lambda: backends.cuda.is_flash_attention_available(),
        "gloo": lambda: distributed.is_available() and distributed.is_gloo_available(),
        "kineto": torch.autograd.kineto_available,
        "lapack": lambda: torch._C.has_lapack,
        "mkl": backends.mkl.is_available,
        "mkldnn": backends.mkldnn.is_available,
        "nccl": lambda: distributed.is_available() and distributed.is_nccl_available(),
        "numpy": lambda: torch.ones(1).numpy().item(),
        "openmp": backends.openmp.is_available,
        "rocm": lambda: torch.version.hip and backends.cuda.is_built(),
    }
    missing = [name for name in names.split(",") if not probes[name]()]
    assert not missing, f"it was built without {', '.join(missing)}"


CHECKS: dict[str, Callable[..., None]] = {
    "eigh": eigh,
    "train": train,
    "compile": compile_a_function,
    "compile-without-gil": compile_without_gil,
    "openmp": openmp,
    "features": features,
}
CHECKS[sys.argv[1]](*sys.argv[2:])
