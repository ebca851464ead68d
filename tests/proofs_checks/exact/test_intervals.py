from fractions import Fraction

import mpmath
import numpy as np
import pytest

from tstar.proofs_checks.exact.intervals import enclose_log, round_down, round_up


@pytest.mark.parametrize("ratio", [Fraction(3), 1 + Fraction(1, 10**40), Fraction(1, 10**300)])
def test_logarithms_are_enclosed_and_rounded_outward(ratio):
    low, high = enclose_log(ratio)
    with mpmath.workdps(400):
        assert (
            mpmath.exp(mpmath.mpmathify(low)) < mpmath.mpmathify(ratio) < mpmath.exp(mpmath.mpmathify(high))
        )
    assert round_down(low) <= low < high <= round_up(high) == np.nextafter(round_down(low), np.inf)
