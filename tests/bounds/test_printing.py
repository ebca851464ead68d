"""Every result prints on a stream that accepts only ASCII."""

import io

import pytest

from tstar.bounds import (
    Bandit,
    BestArm,
    CustomQuery,
    LatentModel,
    characteristic_time,
    lower_bound,
    population_bound,
    proposition1,
)

MODEL = LatentModel([[1, 0], [0, 1]], context=[[0.25, 0.75], [0.75, 0.25]], arms=["β₁", "β₂"])
GREEK_QUERY = CustomQuery(["α", "β"], lambda means: ["αβ"[means.argmax()]])
RESULTS = {
    "one answer": lambda: lower_bound(MODEL.instance(0), delta=0.05),
    "several methods": lambda: lower_bound(Bandit([1, 0.9, 0]), BestArm(0.2), [0.4, 0.1, 1e-30]),
    "population": lambda: population_bound(MODEL, delta=0.05, promise="average"),
    "proposition 1": lambda: proposition1(MODEL.instance(0, 0), 0.05, rho=True),
    "oracle": lambda: characteristic_time(MODEL.instance(0), GREEK_QUERY),
    "certificate": lambda: characteristic_time(MODEL.instance(0), GREEK_QUERY).certificate,
}


@pytest.mark.parametrize("compute_result", RESULTS.values(), ids=RESULTS)
def test_a_result_prints_in_ascii(compute_result):
    result = compute_result()
    stream = io.TextIOWrapper(io.BytesIO(), "ascii")
    print(result, file=stream, flush=True)
    assert stream.buffer.getvalue().decode().startswith(f"{type(result).__name__}(")


def test_only_the_repr_spells_out_the_method():
    bound = RESULTS["one answer"]()
    assert bound.method == "one correct answer: T* kl(δ, 1 − δ)"
    assert "kl(delta, 1 - delta)" in repr(bound)
