"""Comparison of two studies' results."""

import numpy as np


def assert_same_results(actual, expected):
    np.testing.assert_array_equal(actual.stopping_times, expected.stopping_times)
    np.testing.assert_array_equal(actual.answers, expected.answers)
