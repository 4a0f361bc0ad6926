import operator
import random
from pathlib import Path

import ember
import pytest

needs_gpu = pytest.mark.skipif(ember.gpu_count() == 0, reason="no GPU")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("gpu", marks=needs_gpu)])


def matrix(rows, columns):
    """Eighths, so that float32 holds every sum and product below exactly, in any order."""
    numbers = random.Random(rows * columns)
    return [[numbers.randint(-32, 32) / 8 for _ in range(columns)] for _ in range(rows)]


@on_each_device
@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
def test_elementwise(device, operation):
    left, right = matrix(1, 1000)[0], [2.0, -0.5, 4.0, 0.25] * 250
    result = operation(ember.array(left, device), ember.array(right, device))
    assert result.tolist() == list(map(operation, left, right))


@on_each_device
@pytest.mark.parametrize("count", [1, 255, 257, 300_000])
def test_sum(device, count):
    values = [index % 97 / 8 for index in range(count)]
    assert ember.array(values, device).sum() == sum(values)


@on_each_device
@pytest.mark.parametrize(("rows", "inner", "columns"), [(1, 1, 1), (16, 16, 16), (17, 33, 5)])
def test_matmul(device, rows, inner, columns):
    left, right = matrix(rows, inner), matrix(inner, columns)
    expected = [[sum(map(operator.mul, row, column)) for column in zip(*right, strict=True)] for row in left]
    assert (ember.array(left, device) @ ember.array(right, device)).tolist() == expected


@needs_gpu
def test_the_devices_agree_on_inexact_numbers():
    numbers = random.Random(0)
    on_cpu = ember.array([[numbers.random() for _ in range(100)] for _ in range(100)])
    on_gpu = on_cpu.to("gpu")
    assert (on_gpu / (on_gpu + on_gpu * on_gpu)).tolist() == (on_cpu / (on_cpu + on_cpu * on_cpu)).tolist()
    assert (on_gpu @ on_gpu).sum() == pytest.approx((on_cpu @ on_cpu).sum(), rel=1e-6)


@pytest.mark.skipif(ember.gpu_count() > 0, reason="there is a GPU")
def test_without_a_gpu_the_error_says_so():
    with pytest.raises(RuntimeError, match="no GPU"):
        ember.array([1], "gpu")


def test_operands_must_fit():
    with pytest.raises(ValueError, match="different shapes"):
        ember.array([1, 2]) + ember.array([1])
    with pytest.raises(ValueError, match="a product needs"):
        ember.array([[1, 2]]) @ ember.array([[1, 2]])


@pytest.mark.parametrize("values", [[], [[]], [[1], [2, 3]]])
def test_values_must_fill_a_shape(values):
    with pytest.raises(ValueError, match=r"shape|lengths"):
        ember.array(values)


def test_headers_are_installed():
    assert Path(ember.get_include(), "ember/array.hpp").is_file()


def test_counting_operations():
    one = ember.array([[1]])
    with ember.count_operations() as counts:
        (one + one + one) @ one
    assert counts == {"+": 2, "@": 1}
