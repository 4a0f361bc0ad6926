"""Image functions on ember's arrays."""

from ._vision import luminance

__all__ = ["luminance"]
