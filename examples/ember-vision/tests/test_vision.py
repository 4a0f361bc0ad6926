import ember_vision
import pytest


def test_luminance():
    assert ember_vision.luminance(1, 1, 1) == pytest.approx(1)
    assert ember_vision.luminance(0, 1, 0) == pytest.approx(0.7152)
