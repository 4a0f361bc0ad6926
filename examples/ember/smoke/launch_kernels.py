"""Launches each kernel and ignores the results, so that it also passes on a mock GPU."""

import ember

square = ember.array([[1, 2], [3, 4]], "gpu")
(square @ square + square).sum()
