"""Tables as people save them give the clean table's model, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import ARMS, FRAME, MEANS, STATES, load_text

from tstar.bounds import Bandit, LatentModel, load
from tstar.bounds.model_files.table_options import AmbiguousTableError

SMALL = [[2.5, 1], [0.5, 3]]


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize(
    "sep, decimal", [(",", "."), ("\t", "."), (" ", "."), (";", "."), (";", ","), ("\t", ","), (",", ",")]
)
def test_what_pandas_writes_is_read_back_exactly(tmp_path, sep, decimal, index, header):
    FRAME.to_csv(tmp_path / "t.csv", sep=sep, decimal=decimal, index=index, header=header)
    model = load(tmp_path / "t.csv")
    assert model.means.tolist() == MEANS
    assert (model.arms, model.states) == (ARMS if header else None, STATES if index else None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(tmp_path, encoding, line_end):
    FRAME.to_csv(tmp_path / "t.TXT", encoding=encoding, lineterminator=line_end)
    model = load(tmp_path / "t.TXT")
    assert (model.means.tolist(), model.arms, model.states) == (MEANS, ARMS, STATES)


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
@pytest.mark.parametrize("header, arms", [([], None), (["a", "b", "c"], ("a", "b", "c")), (["Means"], None)])
def test_what_numpy_writes_is_read_back_exactly(tmp_path, delimiter, header, arms):
    np.savetxt(
        tmp_path / "t.dat", MEANS, delimiter=delimiter, header=delimiter.join(header), footer="the end"
    )
    model = load(tmp_path / "t.dat")
    assert (model.means.tolist(), model.arms) == (MEANS, arms)


@pytest.mark.parametrize(
    "text, arms, states",
    [
        ('"","a","b"\n"1",2.5,1\n"2",0.5,3\n', "ab", "12"),  # R's write.csv
        ('"";"a";"b"\n"x";2,5;1\n"y";0,5;3\n', "ab", "xy"),  # R's write.csv2
        ('"a" "b"\n"1" 2.5 1\n"2" 0.5 3\n', "ab", "12"),  # R's write.table
        (",0,1\n0,2.5,1\n1,0.5,3\n", "01", "01"),  # pandas without labels
        ("     a    b\nx  2.5  1.0\ny  0.5  3.0\n", "ab", "xy"),  # a printed data frame
        ("state,5,9\n3,2.5,1\n7,0.5,3\n", "59", "37"),
        ("Mean rewards, by state\n\nstate,a,b\nx,2.5,1\n\ny,0.5,3\n,,\n", "ab", "xy"),
        ("Mean rewards,,\n,a,b\nx,2.5,1\ny,0.5,3\n", "ab", "xy"),
        ("Mean rewards\n\n2.5,1\n0.5,3\n", "", ""),
        ("sep=;\nState;a;b;\nx; 2,5 ;1;\ny;0,5;3;\n", "ab", "xy"),
        (",,\n,a,b\n,2.5,1\n,0.5,3", "ab", ""),
        (",state,a,b\n0,x,2.5,1\n1,y,0.5,3\n", "ab", "xy"),  # pandas with its default index
        ("# seed, 42, 7\nstate,a,b\nx,2.5,1\n# checked\ny,0.5,3\n", "ab", "xy"),
        ("a,b,state\n2.5,1,x\n0.5,3,y\n", "ab", "xy"),
        ("mean A,mean B\n2.5,1\n0.5,3\n", ("mean A", "mean B"), ""),
        ("max dose,N-acetylcysteine\n2.5,1\n0.5,3\n", ("max dose", "N-acetylcysteine"), ""),
        (",M,N\nresponder,2.5,1\nother,0.5,3\n", "MN", ("responder", "other")),
        ("treatment,control\n2.5,1\n0.5,3\n", ("treatment", "control"), ""),
    ],
)
def test_layouts_give_the_same_means(tmp_path, text, arms, states):
    model = load_text(tmp_path, text)
    assert (model.means.tolist(), model.arms, model.states) == (
        SMALL,
        tuple(arms) or None,
        tuple(states) or None,
    )


@pytest.mark.parametrize(
    "text, arms",
    [
        ("0.5,0.25\n", None),
        ("0.5\n0.25\n", None),
        ("a,b\n0.5,0.25\n", ("a", "b")),
        ('name,mean\n"# 1, by far",0.5\nb,0.25\n', ("# 1, by far", "b")),
        ("rank,name,mean\n1,a,0.5\n2,b,0.25\n", ("a", "b")),
        ("#,name,mean\n1,a,0.5\n2,b,0.25\n", ("a", "b")),
        ("movieId,rating\n7,0.5\n42,0.25\n", ("7", "42")),
        ("Results\n\na,0.5\nb,0.25\n", ("a", "b")),
        ("arm,mean\na,0.5\nb,0.25\n", ("a", "b")),
    ],
)
def test_one_row_or_column_is_a_bandit(tmp_path, text, arms):
    model = load_text(tmp_path, text)
    assert isinstance(model, Bandit)
    assert (model.means.tolist(), model.arms) == ([0.5, 0.25], arms)


@pytest.mark.parametrize(
    "text, message, option, means",
    [
        ("0,1\n2.5,1\n0.5,3\n", "header=True.*header=False", {"header": True}, SMALL),
        ("0;1\n5;0\n", "header=True.*header=False", {"header": False}, [[0, 1], [5, 0]]),
        ("dose,10,20\nx,2.5,1\ny,0.5,3\n", "header=True.*header=False", {"header": True}, SMALL),
        ("group,a,b\n1,2.5,1\n2,0.5,3\n", "index=True.*index=False", {"index": True}, SMALL),
        ("a,b\n0,2\n1,0\n", "index=True.*index=False", {"index": False}, [[0, 2], [1, 0]]),
        ("a\tb\n1,250\t3\n", "decimal='comma'", {"decimal": "comma"}, [1.25, 3]),
        ("a;b\n1.250;3\n", "decimal='point'", {"decimal": "point"}, [1.25, 3]),
        ("x\n1 0.5\n2 3\n", "index=True", {"index": True}, [0.5, 3]),
        ("A,1.250\nB,980\n", "decimal='comma' if it is 1250", {"decimal": "comma"}, [1250, 980]),
        ("A;1,250\nB;980\n", "decimal='point' if it is 1250", {"decimal": "point"}, [1250, 980]),
        ("A,1.125\nB,980\n", "decimal='point' if it is 1.125", {"decimal": "point"}, [1.125, 980]),
        ('a,b\n"1,300,000",2\n', "thousands separator", {"decimal": "point"}, [1300000, 2]),
        ("0,5\n3,25\n", "separator='semicolon'", {"separator": "semicolon"}, [0.5, 3.25]),
        ("3,5\n9,2\n", "separator='comma'", {"separator": "comma"}, [[3, 5], [9, 2]]),
        ("A 0,5\nB 0,75\n", "separator='space'", {"separator": "space"}, [0.5, 0.75]),
        ("0.5,1.5\n12.5,14\n13,11\n", "header=True", {"header": True}, [[12.5, 14], [13, 11]]),
        ("Scenario,a,b\n1,0.5,0.25\n", "index=True", {"index": True}, [0.5, 0.25]),
        ("Site,Dose 1,Dose 2\n4,0.5,0.25\n", "index=True", {"index": True}, [0.5, 0.25]),
        ("mean\n0,5\n3,5\n", "separator='semicolon'", {"separator": "semicolon"}, [0.5, 3.5]),
    ],
)
def test_a_table_with_two_readings_is_refused_until_an_option_selects_one(
    tmp_path, text, message, option, means
):
    with pytest.raises(ValueError, match=message):
        load_text(tmp_path, text)
    assert load_text(tmp_path, text, **option).means.tolist() == means


@pytest.mark.parametrize(
    "text, message",
    [
        ("a,b\n\n2.5,1\n0.5,\n", "row 4, column 2 is empty"),
        (",2.5,1\n3.5,0.5,3\n", "row 1, column 1 is empty"),
        ("2.5,oops\n0.5,3\n", "row 1, column 2 holds 'oops'"),
        ("a,b\n2.5,1\noops,3\n", "row 3, column 1 holds 'oops'"),
        ("a,b\nNA,1\nNA,3\n", "row 2, column 1 holds 'NA'"),
        ("a,b\n2.5,1\n0.5,3\n1.5,2,7\n4.5,1\n", "ragged: row 4"),
        ("state,a,b\nx,,\ny,0.5,3\nz,1.5,2\n", "rows 1 and 2"),
        ("a,b\n2.5,1\n0.5,3\n\na,b\n1.5,1\n", "row 5, column 1"),
        ("a;b\n2,5;1.5\n", "row 2, column 2 holds '1.5'"),
        ('a,b\n"1,30.5",2\n', "one decimal mark"),
        ("state,a,b\nx,2.5,1\ny,0.5,3\nTotal,3,4\n", "row 4 is named 'Total'"),
        ("state,a,b,prior\nx,2.5,1,0.5\ny,0.5,3,0.5\n", "column 'prior'"),
        ("a,a\n2.5,1\n", "'a' more than once"),
        ("name,mean\nx,1\n# 1 in town,2\ny,3\n", "row 3 can be a comment or a row named '# 1 in town'"),
        ('name,mean\n"A,0.5\nB,0.6\n"C,0.7\nD,0.8\nE,0.9\n', "row 2 opens a quote"),
        ("A,\nB,0.5\nC,0.25\n", "row 1 has the name 'A' but no mean"),
        ("Red\nBlue,0.5\nGreen,0.25\n", "row 1 has the name 'Red' but no mean"),
        ("A,\n\nB,0.5\nC,0.25\n", "row 1 has the name 'A' but no mean"),
        ("A,0.6x\nB,0.5\nC,0.25\n", "'0.6x' is not a number"),
        ("Red,<0.01\nBlue,0.5\nGreen,0.25\n", "'<0.01' is not a number"),
        ("Red,TBD\nBlue,0.5\nGreen,0.25\n", "'TBD' is not a number"),
        ("arm1,soon\narm2,0.5\narm3,0.25\n", "'soon' is not a number"),
        ("0.6x\n0.5\n0.25\n", "'0.6x' is not a number"),
        ("a,b\n", "no table of numbers"),
        ("Dose,Response\n0,12\n10,19\n20,24\n", "index=True.*index=False"),
        ("Cluster,a,b\n3,12,14\n7,19,11\n", "index=True.*index=False"),
        ("Drug,Effect,SE\na,1.5,0.2\nb,2.5,0.3\n", "looks like a statistic"),
        ("state,probability,a,b\nmild,0.6,1,2\nsevere,0.4,2,1\n", "column 'probability'"),
        ("state,a,b\nmild,20%,35%\nsevere,25%,20%\n", "without % or units"),
        ("state,a,b\nmild,2,3\nsevere,5,2\n,,\nSource: our pilot,,\n", "row 5 .* if it is a note"),
        ("a,b\nx\0,1\n" + "y,2.5\n" * 30, "NUL"),
    ],
)
def test_an_invalid_cell_is_reported_with_its_location(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        load_text(tmp_path, text)


@pytest.mark.parametrize("cell", ["1,300.5", "1.300,5", "1\xa0300,5"])
def test_unambiguous_thousands_separators_need_no_option(tmp_path, cell):
    assert load_text(tmp_path, f"a\tb\n{cell}\t2\n").means.tolist() == [1300.5, 2]


def test_models_keep_the_labels_of_data_frames():
    model = LatentModel(FRAME, prior=pd.Series([0.2, 0.3, 0.5], index=STATES[::-1]))
    assert (model.arms, model.states, model.prior.tolist()) == (ARMS, STATES, [0.5, 0.3, 0.2])
    assert Bandit(FRAME.loc["mild"]).arms == Bandit(FRAME).arms == ARMS


@st.composite
def saved_tables(draw):
    """Means, the cells that hold them with their names, and a function that saves the cells as text."""
    states, arms = draw(st.integers(2, 4)), draw(st.integers(2, 4))
    mean = st.integers(-3, 12) | st.integers(-2000, 2000).map(lambda n: n / 1000 + 0.0) | st.floats(-1e6, 1e6)
    means = draw(st.lists(st.lists(mean, min_size=arms, max_size=arms), min_size=states, max_size=states))
    separator, mark = draw(st.sampled_from([",.", "\t.", " .", ";.", ";,", "\t,"]))
    index, header = draw(st.sampled_from(["", "s{}", "{}"])), draw(st.sampled_from(["", "a{}", "{}"]))
    rows = [
        [index.format(i)] * bool(index) + [str(x).replace(".", mark) for x in row]
        for i, row in enumerate(means)
    ]
    corner = [draw(st.sampled_from(["", "state"]))] * bool(index)
    names = [corner + [header.format(i) for i in range(arms)]] * bool(header)
    title = draw(st.sampled_from(["", "Rewards\n\n", "# my own table\n\n"]))
    return means, rows, lambda: title + "".join(separator.join(row) + "\n" for row in names + rows)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def list_readings(directory, text, **options):
    """Return the means of every reading that is reached by following the advice in errors."""
    try:
        return [load_text(directory, text, **options).means.tolist()]
    except AmbiguousTableError as error:
        remedies = [remedy for remedy in error.remedies.values() if not remedy.keys() & options.keys()]
        return [means for remedy in remedies for means in list_readings(directory, text, **options, **remedy)]
    except ValueError:
        return []


@settings(max_examples=settings().max_examples * 6)
@given(table=saved_tables())
def test_a_table_is_read_correctly_at_once_or_by_following_the_advice(directory, table):
    means, _, text = table
    assert means in list_readings(directory, text())


@settings(max_examples=settings().max_examples * 6)
@given(
    table=saved_tables(),
    invalid_cell=st.sampled_from(["", "oops", "NA", "nan", "1.2.3", "5%"]),
    data=st.data(),
)
def test_a_hole_or_a_word_among_the_means_is_never_ignored(directory, table, invalid_cell, data):
    means, rows, text = table
    rows[data.draw(st.integers(0, len(means) - 1))][-data.draw(st.integers(1, len(means[0])))] = invalid_cell
    with pytest.raises(ValueError, match=r"row|column|="):
        load_text(directory, text())
