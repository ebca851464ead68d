import sympy

from tstar.proofs_checks.evidence.symbolic import is_close, is_positive, is_zero


def test_false_identities_and_signs_are_rejected():
    x = sympy.Symbol("x", positive=True)
    assert not is_zero(sympy.log(1 + x) - sympy.log(x))
    assert not is_positive(1 - x) and is_positive(1 - x, x) and not is_positive(1 - 2 * x, x)


def test_closeness_is_relative_for_tiny_values():
    expected = sympy.Rational(1, 10**30)
    assert is_close(1e-30, expected) and not is_close(2e-30, expected)
