import pytest
import sympy
from scipy import stats

from tstar.proofs_checks.evidence.reference_procedures import (
    compute_midpoint_error,
    compute_sign_error,
    evaluate_wald_test,
)


@pytest.mark.parametrize(("barrier", "start"), [(1, 0), (4, 0), (5, -3)])
def test_walds_test_matches_the_gamblers_ruin(barrier, start):
    half = sympy.S.Half
    error = (half ** (barrier + start) - half ** (2 * barrier)) / (1 - half ** (2 * barrier))
    assert evaluate_wald_test(barrier, start) == (error, 3 * (barrier * (1 - 2 * error) - start))


def test_fixed_length_procedures_have_normal_tail_errors():
    assert float(compute_sign_error(3)) == pytest.approx(stats.norm.sf(3**0.5))
    assert float(compute_midpoint_error(0.5, 4)) == pytest.approx(stats.norm.sf(0.5))
