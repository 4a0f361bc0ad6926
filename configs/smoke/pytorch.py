"""Usage: pytorch.py eigh|compile|compile-without-gil DEVICE"""

import sys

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


{"eigh": eigh, "compile": compile_a_function, "compile-without-gil": compile_without_gil}[sys.argv[1]](sys.argv[2])
