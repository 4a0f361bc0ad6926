"""Prints where three frameworks were imported from, and then a digest of each result that their kernels give."""

import hashlib
from collections.abc import Callable

import cupy
import torch
import torchvision
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel


def random(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.randn(*shape, device="cuda").to(dtype)


def attention(backend: SDPBackend) -> torch.Tensor:
    with sdpa_kernel(backend):
        return functional.scaled_dot_product_attention(*random(3, 2, 4, 256, 64, dtype=torch.float16))


def scaled_by_rows() -> torch.Tensor:
    """PyTorch compiles this kernel for sm_90a, apart from its other code."""
    left, right = random(2, 256, 256, dtype=torch.float8_e4m3fn)
    return torch._scaled_mm(left, right.T, random(256, 1), random(1, 256), out_dtype=torch.bfloat16)


def gradient() -> torch.Tensor:
    network = torchvision.models.resnet18().cuda()
    network(random(4, 3, 64, 64)).square().mean().backward()
    return network.conv1.weight.grad


def boxes() -> torch.Tensor:
    return torch.rand(500, 2, 2, device="cuda").cumsum(1).flatten(1)


WORK: dict[str, Callable[[], object]] = {
    "elementwise": lambda: random(1 << 20).sin().exp(),
    "reduction": lambda: random(1024, 1024).std(0),
    "sort": lambda: random(1 << 20).sort().values,
    "softmax": lambda: random(512, 512, dtype=torch.bfloat16).softmax(1),
    "layer norm": lambda: functional.layer_norm(random(64, 768), [768]),
    "product": lambda: random(512, 512) @ random(512, 512),
    "flash attention": lambda: attention(SDPBackend.FLASH_ATTENTION),
    "efficient attention": lambda: attention(SDPBackend.EFFICIENT_ATTENTION),
    "FP8 product": scaled_by_rows,
    "ResNet gradient": gradient,
    "torchvision nms": lambda: torchvision.ops.nms(boxes(), random(500), 0.5),
    "torchvision roi_align": lambda: torchvision.ops.roi_align(random(1, 3, 8, 8), [boxes()], 4),
    "CuPy Thrust sort": lambda: cupy.sort(cupy.asarray(random(1 << 20))),
    "CuPy CUB sum": lambda: cupy.asarray(random(1 << 20)).sum(),
    "CuPy generator": lambda: cupy.random.default_rng(0).standard_normal(1 << 16),
}

torch.backends.cudnn.deterministic = True
print(torch.__file__, torchvision.__file__, cupy.__file__)
for name, work in WORK.items():
    torch.manual_seed(0)
    result = torch.as_tensor(work(), device="cuda").double()
    assert result.isfinite().all()
    assert result.any()
    print(name, hashlib.sha256(result.cpu().numpy().tobytes()).hexdigest()[:16])
