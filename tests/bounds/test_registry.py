"""Defining a class never changes what a built-in name means."""

import pytest

from tstar.bounds import Family, Gaussian, load


@pytest.fixture(autouse=True)
def isolate_registry(monkeypatch):
    monkeypatch.setattr(Family, "by_name", dict(Family.by_name))


def test_a_subclass_does_not_replace_its_parent():
    class Subclass(Gaussian):
        pass

    assert type(load("adcb").family) is Gaussian


def test_a_built_in_name_is_not_taken():
    with pytest.warns(UserWarning, match="belongs to a built-in class"):

        class Namesake(Gaussian):
            name = "gaussian"

    assert type(load("adcb").family) is Gaussian


def test_abstract_and_plain_classes_do_not_break_loading():
    class Intermediate(Family):
        pass

    class Plain(Intermediate):
        name = "plain"

    assert load("adcb").n_arms == 8
