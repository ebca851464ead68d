"""The verifier on latent models whose states differ in more than their means."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from state_models import NOISE_MODEL, RATING_MODEL

from tstar.bounds import BestArm, Gaussian, LatentModel, characteristic_time, lower_bound
from tstar.proofs_checks import CertificateError, strategies, verify


@given(strategies.latent_instances(shapes=True, contexts=True), st.data())
def test_every_certificate_verifies(instance, data):
    oracle = characteristic_time(instance, data.draw(strategies.queries(instance)))
    assert verify(oracle).interval == pytest.approx((oracle.time, oracle.time), rel=1e-8)


def test_infinite_divergences_verify():
    disjoint = LatentModel.from_distributions([0, 1, 2], [[[0, 0.5, 0.5], [1, 0, 0]], [[1, 0, 0], [0, 1, 0]]])
    assert verify(characteristic_time(disjoint.instance(0))).interval == (0, 0)
    for instance in RATING_MODEL.instances():
        oracle = characteristic_time(instance)
        assert verify(oracle).interval == pytest.approx((oracle.time, oracle.time))


def test_a_point_cannot_name_another_state_with_equal_means():
    oracle = characteristic_time(NOISE_MODEL.instance(0))
    (answer, mixture), *_ = oracle.certificate.mixtures.items()
    assert mixture.states.tolist() == [1]
    for states in (np.array([2]), np.array([0]), np.array([9]), None):
        forged = replace(oracle.certificate, mixtures={answer: replace(mixture, states=states)})
        with pytest.raises(CertificateError, match="the mixtures prove only"):
            verify(oracle, forged)


def test_a_bound_with_several_correct_answers_verifies():
    means = [[1, 1, 0], [0, 1, 0], [1, 0, 0], [1, 0, 0], [0, 0, 1]]
    model = LatentModel(means, Gaussian([[2], [2.2], [2.5], [1.9], [2]]))
    bound = lower_bound(model.instance(0), BestArm(0.1), 0.01)
    assert bound.certificate is not None
    assert 0 < bound.value <= verify(bound).lower_bound < bound.value * (1 + 1e-6)
