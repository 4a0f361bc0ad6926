"""Usage: pytorch.py eigh|compile DEVICE"""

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


{"eigh": eigh, "compile": compile_a_function}[sys.argv[1]](sys.argv[2])
