import csv
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import arff
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elise.core.errors import EliseError
from elise.streams.readers.formats import fingerprint, read_file
from elise.streams.readers.names import parse_names
from elise.streams.readers.table import Options

ARFF = """\
% a comment
@relation test
@attribute 'net size' integer
@attribute colour {red, 'dark blue', 0} % another
@attribute y {no, yes}
@data
"""


def test_every_sample_file_reads_as_counted_by_other_programs(shared, read):
    folder = shared / "data/formats"
    for expected in csv.DictReader((folder / "expected.csv").read_text().splitlines()):
        path, class_ = folder / expected.pop("file"), expected.pop("class_attribute")
        table = read_file(path, Options(), fingerprint(path, Options()))
        found = {"rows": table.n_rows, "attributes": len(table.columns)}
        found["missing_cells"] = sum(column.missing().sum() for column in table.columns.values())
        found["classes"] = found["classes_seen"] = ""
        if class_:
            class_ = table.class_ or class_
            keep = ["Text"] * ("Text" in table.columns)
            found["classes"] = len(table.declared[class_])
            found["classes_seen"] = len(read(path, class_=class_, keep=keep).schema.classes)

        assert {key: str(value) for key, value in found.items()} == expected, path.name


def test_the_autouniv_files_hold_the_values_that_liac_arff_finds(shared, read, rows):
    paths = sorted((shared / "data/autouniv").glob("*.arff"))

    assert len(paths) == 8
    for path in paths:
        assert rows(read(path)) == arff.loads(path.read_text())["data"], path.name


def test_the_benchmark_streams_hold_the_values_that_pandas_finds(shared, read):
    paths = sorted((shared / "data/streams").glob("*.csv.gz"))

    assert len(paths) == 11
    for path in paths:
        stream, frame = read(path), pd.read_csv(path, dtype=str)
        numbers = frame.iloc[:, :-1].to_numpy(object).astype(float)  # pandas 2 would round them
        assert np.array_equal(stream.codes(0, stream.n_rows), numbers)
        assert stream.schema.class_names(stream.classes).tolist() == frame["class"].tolist()


def test_arff_rows_may_be_dense_quoted_or_sparse(read, rows):
    data = "1.7,red,no\n?, 'dark blue', yes % why\n\n{0 3, 2 yes}\n{1 0}\n{1 ?},{1}\n2,red,no,\n"

    assert rows(read(ARFF + data, "a.arff")) == [
        [1.7, "red", "no"],
        [None, "dark blue", "yes"],
        [3, "red", "yes"],
        [0, "0", "no"],
        [0, None, "no"],
        [2, "red", "no"],
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,pink,no", "'pink' is not a declared value of 'colour'"),
        ("big,red,no", "'big' in the column 'net size' is not a number"),
        ("1,red", "found 2 values"),
        ("1,'red'", "found 2 values"),
        ("1,'red,no", "a quoted value is not closed"),
        ("{0 1, 1 'red}", ".* cannot be split"),
        ("{7 1}", "there is no attribute 7"),
        ("1,red,no,{10}", "the row has a weight"),
    ],
)
def test_a_broken_arff_row_gives_its_line(read, row, message):
    with pytest.raises(EliseError, match=f"a.arff, line 8: {message}"):
        read(f"{ARFF}1,red,no\n{row}\n", "a.arff")


def test_a_long_unclosed_list_of_values_is_refused_at_once(read):
    with pytest.raises(EliseError, match=r"line 2: .* is not an attribute"):
        read("@relation r\n@attribute a {" + "v," * 5_000 + "\n@data\n", "a.arff")


def test_an_arff_date_follows_its_declared_format(read):
    text = "@relation r\n@attribute at date 'MM/dd/yyyy'\n@attribute y {a}\n@data\n01/02/1970,a\n"

    assert read(text, "a.arff", time="at").times.tolist() == [86_400]


def test_an_arff_date_format_is_followed_or_named_but_never_guessed(read):
    text = "@relation r\n@attribute at date '{}'\n@attribute y {{a}}\n@data\n'{}',a\n"
    weeks = text.format("yyyyww", "197002")

    assert read(text.format("yyyy-d-M H:m", "1970-02-01 0:5"), "a.arff", time="at").times == 86_700
    with pytest.raises(EliseError, match=r"'yyyyww' of 'at' cannot be read. Set date_format"):
        read(weeks, "a.arff", time="at")
    assert read(weeks, "a.arff", nominal=["at"]).schema.attributes[0].values == ("197002",)


def test_arff_values_may_hold_escapes(read, rows):
    text = "@relation r\n@attribute s string\n@attribute y {a}\n@data\n"
    text += r"""'it\'s, \u00e9\n{',a""" + "\n'?',a\n"

    assert rows(read(text, "a.arff")) == [["it's, é\n{", "a"], ["?", "a"]]


def test_c5_names_can_escape_exclude_and_name_the_target(read, rows):
    Path("a.names").write_text(
        "result. | the target\n"
        "id: label.\nresult: won, lost.\nsize: [ordered] 1\\,000, 2.5,\n  3\\|4.\n"
        "twice := age * 2.\nage: continuous. town: discrete 9.\nday: date.\nspare: continuous.\n"
        "attributes excluded: spare.\n"
    )
    data = 'a, won, 1\\,000, 3, 5" rd, 1970/01/02, 1.\n| none\nb, lost, 3\\|4, N/A, ?, ?, 2 | c\n'

    assert rows(read(data, "a.data")) == [
        ["1,000", 3, '5" rd', 86_400, "won"],
        ["3|4", None, None, None, "lost"],
    ]


def test_a_test_file_shares_the_names_file_and_its_codes(shared, read):
    folder = shared / "data/formats"

    stream = read(folder / "crx.names", test_files=[folder / "crx.test"])

    [(_, test)] = stream.held_out(1, 10)
    assert (stream.n_rows, len(test.classes)) == (490, 200)
    assert stream.schema.features(test.codes)[0, :4].tolist() == ["a", 47.25, 0.75, "u"]


def test_a_change_to_the_names_file_is_seen(read):
    Path("a.names").write_text("p, q.\nx: continuous.\n")
    assert not read("1, p\n", "a.data").schema.attributes[0].nominal

    Path("a.names").write_text("p, q.\nx: 1, 2, 3, 4.\n")
    assert read(Path("a.data")).schema.attributes[0].nominal


def test_a_names_file_of_prose_says_how_to_go_on(read):
    Path("iris.names").write_text("1. Title: Iris Plants Database\n2. Sources: R. A. Fisher\n")

    with pytest.raises(EliseError, match="set header = false"):
        read("5.1,setosa\n6.3,virginica\n", "iris.data")
    assert read(Path("iris.data"), header=False).n_rows == 2


NAMES_PARTS = [*"ab,,::..\n\n |\\=?", "continuous", "class", "attributes excluded", "[ordered]"]


@settings(max_examples=600)
@given(
    st.sampled_from(["", "a, b.\n", "a.\na: p, q.\n"]),
    st.lists(st.sampled_from(NAMES_PARTS)).map("".join) | st.text(),
)
def test_any_names_file_gives_declarations_or_a_clear_error(start, text):
    try:
        names = parse_names(start + text, "a.names")
    except EliseError as error:
        assert str(error).startswith("a.names")
    else:
        assert [declared.name for declared in names.declarations].count(names.class_) == 1


WORDS = st.text("abc,:.|?'é", min_size=1, max_size=5)


@given(st.dictionaries(WORDS, st.lists(WORDS, min_size=1, max_size=4), min_size=1), st.booleans())
def test_written_names_read_back_with_or_without_full_stops(attributes, stops):
    def escaped(word):
        return "".join("\\" * (letter in ",:.|?") + letter for letter in word)

    entries = [f"{escaped(name)}: {', '.join(map(escaped, v))}" for name, v in attributes.items()]

    names = parse_names(f"{'.' * stops} | note\n".join(["p, q", *entries]), "a.names")

    assert {d.name: list(d.values) for d in names.declarations[:-1]} == attributes


@pytest.mark.parametrize("repeated", ["\n", " ", "a", "a,", "\\", ".", "\na", ":"])
def test_a_long_names_file_takes_no_quadratic_time(repeated):
    with pytest.raises(EliseError):
        parse_names("p, q.\nx" + repeated * 200_000 + "\n:", "a.names")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        for row in cells:
            sheet.append(row)
    book.save("a.xlsx")
    return Path("a.xlsx")


def test_a_sheet_is_found_behind_a_cover_and_below_a_title(read, rows):
    table = [
        ["Loans"],
        [],
        [None, "at", "x", "y"],
        [None, datetime(1970, 1, 2, 0, 1), 0.1 + 0.7, 1],
        [],
        [None, datetime(1970, 1, 2), "#N/A", 0],
    ]

    stream = read(workbook(Cover=[["About"]], Loans=table), time="at")

    assert rows(stream) == [[None, "0"], [0.1 + 0.7, "1"]]
    assert stream.times.tolist() == [86_400, 86_460]


def test_several_tables_in_a_workbook_need_the_sheet(read, rows):
    path = workbook(Old=[["x", "y"], [1, "p"]], New=[["x", "y"], [2, "q"], ["inf", "q"]])

    with pytest.raises(EliseError, match="Set sheet to one of: Old, New"):
        read(path)
    with pytest.raises(EliseError, match=r"a.xlsx, row 3: .* infinite"):
        read(path, sheet="new")
    assert rows(read(path, sheet=1)) == [[1, "p"]]


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.arff", "a.pkl", "a.csv.zip", "a.csv"])
def test_bytes_of_another_kind_are_refused_clearly(read, name):
    with pytest.raises(EliseError, match=name):
        read(bytes(range(256)) * 4, name)


def typed_frame():
    return pd.DataFrame(
        {
            "count": pd.array([1, None], "Int64"),
            "small": np.array([0.5, 2], np.float32),
            "money": [Decimal("1.25"), None],
            "flag": [True, False],
            "maybe": pd.array([None, True], "boolean"),
            "zip": ["007", None],
            "grade": pd.Categorical([3, 1], categories=[1, 2, 3]),
            "wait": pd.to_timedelta([60, None], unit="s"),
            "day": [datetime(1970, 1, 2).date(), None],
            "y": [1.0, np.nan],
        }
    )


@pytest.mark.parametrize("form", ["frame", "arrow", "parquet"])
def test_typed_columns_keep_their_types(read, rows, form):
    source = typed_frame()
    if form != "frame":
        source.to_parquet("a.parquet")
        source = Path("a.parquet")
    if form == "arrow":
        source = pd.read_parquet(source, dtype_backend="pyarrow")

    stream = read(source, nominal=["grade"] if form == "arrow" else [])

    assert rows(stream) == [
        [1, 0.5, 1.25, "True", None, "007", "3", 60, 86_400, "1"],
        [None, 2, None, "False", "True", None, "1", None, None, None],
    ]


def test_a_frame_is_neither_copied_nor_changed(read):
    frame = pd.DataFrame({"at": [2, 1], "x": [0.5, 1.5], "c": pd.Categorical([" a", "b"]), "y": 1})
    before = frame.copy(deep=True)

    stream = read(frame, time="at")
    codes = stream.codes(0, 2)

    pd.testing.assert_frame_equal(frame, before)
    assert np.shares_memory(stream.attributes[0].values, frame["x"].to_numpy())
    assert not codes.flags.writeable


def test_a_changed_frame_is_read_again(read, rows):
    frame = pd.DataFrame({"x": [1.0], "y": ["p"]})
    read(frame)
    frame.loc[0, "x"] = 2

    assert rows(read(frame)) == [[2, "p"]]


def test_the_time_may_be_the_index_of_a_frame(read):
    frame = pd.DataFrame({"x": [1, 2], "y": ["p", "q"]}, pd.Index([5, 3], name="at"))
    frame.to_parquet("a.parquet")

    for source in (frame, Path("a.parquet")):
        stream = read(source, time="at")
        assert (stream.times.tolist(), stream.classes.tolist()) == ([3, 5], [1, 0])


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(10, 14, 2, name="at"), pd.Index([10, 12], name="at")], ids=type
)
def test_a_parquet_file_reads_as_the_frame_that_it_came_from(read, rows, index):
    month = pd.PeriodIndex(["1970-02", None], freq="M")
    frame = pd.DataFrame({"month": month, "y": ["p", "q"]}, index)
    frame.to_parquet("a.parquet")

    for source in (frame, Path("a.parquet")):
        assert rows(read(source)) == [[31 * 86_400, "p"], [None, "q"]]
        assert read(source, time="at").times.tolist() == [10, 12]


def test_a_parquet_file_from_spark_keeps_far_dates_and_repeated_names(read, rows):
    table = pa.table([[datetime(9999, 12, 31)], [1], ["p"]], ["x", "x", "y"])
    pyarrow.parquet.write_table(table, "a.parquet", use_deprecated_int96_timestamps=True)

    assert rows(read(Path("a.parquet"))) == [[253_402_214_400, 1, "p"]]


def test_sparse_columns_of_a_frame_are_read(read, rows):
    frame = pd.get_dummies(pd.DataFrame({"k": ["a", "b"]}), sparse=True).assign(y="p")

    assert rows(read(frame)) == [["True", "False", "p"], ["False", "True", "p"]]


def test_the_cells_of_a_sheet_keep_their_types(read, rows):
    cells = [[timedelta(hours=38), "10115", 1.234, "p"], [timedelta(hours=1), "20095", 950, "q"]]

    stream = read(workbook(Log=[["waited", "zip", "x", "y"], *cells]))

    assert rows(stream) == [[136_800, "10115", 1.234, "p"], [3_600, "20095", 950, "q"]]


def test_a_sheet_with_all_its_numbers_as_text_still_has_numbers(read, rows):
    assert rows(read(workbook(Log=[["x", "y"], ["12", "p"]]))) == [[12, "p"]]


@pytest.mark.parametrize("unit", [None, "h"])
def test_delays_that_are_durations_need_no_unit_in_any_format(read, unit):
    row = {"at": datetime(2024, 1, 1), "waited": timedelta(hours=38), "x": 1, "y": "p"}
    frame = pd.DataFrame([row])
    frame.to_parquet("a.parquet")
    sheet = workbook(Log=[list(row), list(row.values())])

    for source in (frame, frame.to_csv(index=False), Path("a.parquet"), sheet):
        stream = read(source, time="at", label_delay="waited", delay_unit=unit)
        assert (stream.label_times - stream.times).tolist() == [38 * 3_600]
