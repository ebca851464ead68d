import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tstar.bounds import Gaussian
from tstar.proofs_checks import strategies
from tstar.proofs_checks.exact.intervals import to_fractions
from tstar.proofs_checks.exact.queries import create_exact_query


@given(strategies.latent_instances(Gaussian()), st.data())
def test_each_exact_query_has_the_same_correct_answers_as_its_query(instance, data):
    query = data.draw(strategies.queries(instance))
    # Quarters include the strategies' thresholds and values of ε, so some means are on a boundary.
    quarters = st.lists(st.integers(-2, 8), min_size=instance.n_arms, max_size=instance.n_arms)
    means = np.array(data.draw(quarters)) / 4
    answers = query.answers(instance.n_arms)
    expected = {answers[index] for index in query.list_correct(means)}
    assert set(create_exact_query(query).list_correct(to_fractions(means))) == expected
