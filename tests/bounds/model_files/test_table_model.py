"""Tables with a row for each arm, and rows or columns that are not means."""

import pickle

import pandas as pd
import pytest
from tables import load_text

from tstar.bounds import Bernoulli, Gaussian
from tstar.bounds.model_files.table_options import AmbiguousTableError

COUNTS = "layout,views,clicks\nwide,200,10\nnarrow,400,50\n"
RATES = [0.05, 0.125]


@pytest.mark.parametrize(
    "text, means",
    [
        (COUNTS, RATES),
        ("Fassung;Käufe;Besucher\nalt;10;200\nneu;50;400\n", RATES),
        ("variant,clicks,views\n1,10,200\n2,50,400\n", RATES),
        ("views,clicks\n200,10\n400,50\n", RATES),
        ("wide,200,10\nnarrow,400,50\n", RATES),
        (",wide,narrow\nviews,200,400\nclicks,10,50\n", RATES),
        ("variant,views,clicks,rate\nA,200,10,5%\nB,400,50,12.5%\n", RATES),
        ("clinic,treated,cured\nx,40,30\ny,50,25\n", [0.75, 0.5]),
        ("bookId,avgStars,numVotes\n7,3.5,21\n42,4.5,18\n", [3.5, 4.5]),
        ("group,n,mean,sd\nx,20,2,1\ny,22,3,3\n", [2, 3]),
        ("Sorte,Ertrag,Streuung\nx,1.5,0.25\ny,2.5,0.5\n", [1.5, 2.5]),
        ("title,genre,score\nx,drama,1.5\ny,drama,2.5\n", [1.5, 2.5]),
        (pd.DataFrame({"x": [1, 2], "y": [2, 3]}).describe().to_csv(), [1.5, 2.5]),
    ],
)
def test_a_table_of_statistics_is_refused_and_the_first_advice_gives_its_means(tmp_path, text, means):
    with pytest.raises(AmbiguousTableError) as caught:
        load_text(tmp_path, text)
    remedy = next(iter(caught.value.remedies.values()))
    assert all(f"{name}={value!r}" in str(caught.value) for name, value in remedy.items())
    assert "--" not in str(caught.value).partition("table.csv")[2]
    assert load_text(tmp_path, text, **remedy).means.tolist() == means


def test_successes_and_trials_give_a_bernoulli_bandit_unless_overridden(tmp_path):
    model = load_text(tmp_path, "Week 3\n" + COUNTS, successes="Clicks", trials="views")
    assert (model.means.tolist(), model.arms, model.family) == (RATES, ("wide", "narrow"), Bernoulli())
    model = load_text(tmp_path, COUNTS, successes="clicks", trials="views", family="gaussian")
    assert model.family == Gaussian()


def test_other_columns_may_hold_anything(tmp_path):
    model = load_text(tmp_path, "kind,title,sd,mean\nx,A,,0.5\nx,B,n/a,0.25\n", column="mean")
    assert (model.means.tolist(), model.arms) == ([0.5, 0.25], ("A", "B"))


@pytest.mark.parametrize("rows, means", [("states", [[2.5, 1], [0.5, 3]]), ("arms", [[2.5, 0.5], [1, 3]])])
def test_rows_gives_the_orientation_of_a_latent_table(tmp_path, rows, means):
    text = "drug,x,y\na,2.5,1\nb,0.5,3\n"
    with pytest.raises(ValueError, match=f"rows={rows!r}"):
        load_text(tmp_path, text)
    assert load_text(tmp_path, text, rows=rows).means.tolist() == means


@pytest.mark.parametrize(
    "text, options, message",
    [
        (COUNTS, {"column": "mean"}, "no column 'mean'.*'views', 'clicks'"),
        (COUNTS, {"column": "layout"}, "row 2, column 1 holds 'wide'"),
        (COUNTS, {"successes": "clicks"}, "must be given together"),
        (COUNTS, {"column": "views", "successes": "clicks", "trials": "views"}, "not both"),
        (COUNTS, {"successes": "views", "trials": "clicks"}, "row 2 has 200 successes in 10 trials"),
        (COUNTS, {"successes": "views", "trials": "views"}, "different columns"),
        (COUNTS + "new,0,0\n", {"successes": "clicks", "trials": "views"}, "row 4 has 0 successes in 0"),
        (COUNTS + "new,9,0.5\n", {"successes": "clicks", "trials": "views"}, "must be integers"),
        (COUNTS + "Total,600,60\n", {"successes": "clicks", "trials": "views"}, "row 4 is named 'Total'"),
        ("name,x,x\na,1,2\nb,2,1\n", {"column": "x"}, "2 columns are named 'x'"),
        ("id,arm,reward\n1,A,1\n2,A,0\n3,B,1\n4,B,1\n", {"column": "reward"}, "'A' more than once"),
        ("arm,mean\nA,1\nB,2\nAll,1.5\n", {}, "row 4 is named 'All'"),
        ("arm,mean\nA,1\nB,2\nC,4\n,7\n", {}, "row 5 has no name and is the sum"),
        ("state,a,b,All\nx,1,2,1.5\ny,2,1,1.5\n", {}, "column 4 is named 'All'"),
        ("state,a,b,n\nx,1,2,5\ny,2,1,8\n", {}, "'n' looks like a statistic"),
        ("state,a,b,Anzahl\nx,1.5,2,15\ny,2,1,12\n", {}, "'Anzahl' looks like counts"),
    ],
)
def test_what_is_not_a_mean_never_becomes_one(tmp_path, text, options, message):
    with pytest.raises(ValueError, match=message):
        load_text(tmp_path, text, **options)


def test_the_margins_of_a_pivot_table_are_dropped(tmp_path):
    records = pd.DataFrame({"state": list("xxyy"), "arm": list("abab"), "reward": [2.5, 1, 0.5, 3]})
    model = load_text(tmp_path, records.pivot_table("reward", "state", "arm", margins=True).to_csv())
    assert (model.means.tolist(), model.arms, model.states) == ([[2.5, 1], [0.5, 3]], ("a", "b"), ("x", "y"))


def test_repeated_blank_and_numeric_names_in_a_long_list_are_kept(tmp_path):
    names = ["Up", "Heat", "", "Jaws", "1917", "Heat", "SE", "Big", "Alien", "Rocky"]
    text = "title,mean\n" + "".join(f"{name},{index}.5\n" for index, name in enumerate(names))
    model = load_text(tmp_path, text)
    assert model.means.tolist() == [index + 0.5 for index in range(10)]
    assert model.arms[:7] == ("Up", "Heat (row 3)", "(row 4)", "Jaws", "1917", "Heat (row 7)", "SE")


@pytest.mark.parametrize(
    "text", ["2,0\n0,2\n", "state,a,b\nx,20,12\ny,30,11\n", ",placebo,drug\nx,0.5,0.75\ny,0.25,0.5\n"]
)
def test_a_latent_table_needs_no_options(tmp_path, text):
    assert load_text(tmp_path, text).means.shape == (2, 2)


def test_the_error_survives_pickling(tmp_path):
    with pytest.raises(AmbiguousTableError) as caught:
        load_text(tmp_path, COUNTS)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        'arm,views,clicks\na,"10,000",500\nb,"9,872","1,234"\n',
        "arm;views;clicks\na;10.000;500\nb;9.872;1.234\n",
    ],
)
def test_the_mark_in_a_count_separates_thousands(tmp_path, text):
    assert load_text(tmp_path, text, successes="clicks", trials="views").means.tolist() == RATES
    with pytest.raises(ValueError, match="either decimals or thousands"):
        load_text(tmp_path, text, column="clicks")
