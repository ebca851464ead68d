"""What every model and instance shares."""

import pickle

import numpy as np
import pytest

from tstar.bounds import Gaussian, load

DERIVATIONS = {
    "replace": lambda model: model.replace(family=Gaussian(2)),
    "instance": lambda model: model.instance(0),
    "instances": lambda model: model.instances()[-1],
    "replace on an instance": lambda model: model.instance(0).replace(family=Gaussian(2)),
    "free": lambda model: model.instance(0).free(),
    "replace on a bandit": lambda model: model.instance(0).free().replace(means=[1, 0]),
    "index an instance": lambda model: model.instance(0, [0, 1])[1],
    "index a bandit": lambda model: model.instance(0).free().replace(means=np.eye(2))[1],
    "pickle": lambda model: pickle.loads(pickle.dumps(model.instance(0))),
}


@pytest.mark.parametrize("derive", DERIVATIONS.values(), ids=DERIVATIONS)
def test_a_derived_subject_keeps_its_source(derive, tmp_path):
    path = tmp_path / "model.json"
    path.write_text('{"means": [[1, 0], [0, 1]], "context": [[0.5, 0.5], [0.2, 0.8]]}')
    derived = derive(load(path))
    assert derived.source.samefile(path)
    assert derived.model.source.samefile(path)
