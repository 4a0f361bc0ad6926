"""A small float32 array framework for CUDA, HIP and the CPU."""

from __future__ import annotations

import array as _array
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _core
from ._core import gpu_count, gpu_runtime

__all__ = ["Array", "array", "get_include", "gpu_count", "gpu_runtime"]

_OPERATIONS = "+-*/"


def _is_gpu(device: str) -> bool:
    if device not in ("cpu", "gpu"):
        raise ValueError(f"the device is 'cpu' or 'gpu', not {device!r}")
    return device == "gpu"


@dataclass(frozen=True, eq=False)
class Array:
    """An immutable array. Make one with `ember.array`."""

    shape: tuple[int, ...]
    device: str
    _handle: object = field(repr=False)

    def to(self, device: str) -> Array:
        return Array(self.shape, device, _core.move_to(self._handle, _is_gpu(device)))

    def tolist(self) -> list[Any]:
        values: list[Any] = _array.array("f", _core.read(self._handle)).tolist()
        for size in reversed(self.shape[1:]):
            values = [values[start : start + size] for start in range(0, len(values), size)]
        return values

    def sum(self) -> float:
        return _core.sum(self._handle)

    def _apply(self, symbol: str, other: Array) -> Array:
        handle = _core.apply(_OPERATIONS.index(symbol), self._handle, other._handle)
        return Array(self.shape, self.device, handle)

    def __add__(self, other: Array) -> Array:
        return self._apply("+", other)

    def __sub__(self, other: Array) -> Array:
        return self._apply("-", other)

    def __mul__(self, other: Array) -> Array:
        return self._apply("*", other)

    def __truediv__(self, other: Array) -> Array:
        return self._apply("/", other)

    def __matmul__(self, other: Array) -> Array:
        handle = _core.matmul(self._handle, other._handle)
        return Array((self.shape[0], other.shape[1]), self.device, handle)


def array(values: Sequence[Any], device: str = "cpu") -> Array:
    """An array from nested sequences of numbers."""
    shape = [len(values)]
    while values and isinstance(values[0], Sequence) and not isinstance(values[0], str):
        shape.append(len(values[0]))
        if any(len(row) != shape[-1] for row in values):
            raise ValueError("the rows have different lengths")
        values = [item for row in values for item in row]
    handle = _core.create(tuple(shape), _array.array("f", values).tobytes(), _is_gpu(device))
    return Array(tuple(shape), device, handle)


def get_include() -> str:
    """The folder of the C++ headers. The library is in `lib` beside it."""
    return str(Path(__file__).parent / "include")
