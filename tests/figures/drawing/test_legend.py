"""Caveats and users' text in legends and tick labels."""

import dataclasses

from figure_helpers import (
    ADCB,
    draw_result,
    get_legend_texts,
)

from tstar.algorithms import LLPT, PosteriorStop
from tstar.figures import curve, pulls


def test_the_legend_says_what_is_not_proven_even_after_renaming_and_redrawing():
    result = curve(ADCB, delta=0.1, rules=LLPT(), stop=PosteriorStop(), runs=3, bounds="asymptotic")
    renamed = result.rename({"LLPT": "Ours", "T* ln(1/δ)": "Limit"})
    assert get_legend_texts(draw_result(renamed)) == ["Ours (stop not proven)", "Limit (not a proven bound)"]
    ax = draw_result(curve(ADCB, delta=0.1, rules={"a": LLPT(), "b": LLPT()}, stop=PosteriorStop(), runs=3))
    ax.legend()
    assert get_legend_texts(ax) == ["a†", "b†", "Lower bound", "† stop not proven"]


def test_labels_are_not_mathtext():
    arms = ["=1+1", r"$\oops{$", "_hidden", "50% & #1 ~^", "[a]|*b*", "<!-- x -->", "two\nlines", 'a,"b"']
    rules = {"$a$": LLPT(), "_b": LLPT()}
    result = pulls(ADCB.replace(arms=arms).instance(0), delta=0.1, rules=rules, runs=3)
    ax = draw_result(dataclasses.replace(result, title="$"))
    texts = [*ax.get_xticklabels(), *ax.get_legend().get_texts()[:2]]
    parsed = [text._preprocess_math(text.get_text()) for text in texts]
    assert [(text.strip(), is_math) for text, is_math in parsed] == [
        (name.replace("\n", " "), False) for name in [*arms, *rules]
    ]
