"""A small float32 array framework for CUDA, HIP and the CPU."""

from __future__ import annotations

import array as _array
import sysconfig
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _core
from ._core import gpu_count, gpu_runtime

__all__ = ["Array", "array", "count_operations", "get_include", "gpu_count", "gpu_runtime"]

_OPERATIONS = "+-*/"
_counters: list[Counter[str]] = []


def _is_gpu(device: str) -> bool:
    if device not in ("cpu", "gpu"):
        raise ValueError(f"the device is 'cpu' or 'gpu', not {device!r}")
    return device == "gpu"


def _count(symbol: str) -> None:
    for counter in _counters:
        counter[symbol] += 1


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
        _count(symbol)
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
        _count("@")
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


@contextmanager
def count_operations() -> Iterator[Counter[str]]:
    """Counts each operator's uses, on all threads, while the block runs."""
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise RuntimeError("count_operations is not supported on free-threaded Python")
    _counters.append(Counter())
    try:
        yield _counters[-1]
    finally:
        _counters.pop()


def get_include() -> str:
    """The folder of the C++ headers. The library is in `lib` beside it."""
    return str(Path(__file__).parent / "include")
