import bz2
import csv
import gzip
import io
import lzma
import os
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from elise.core.errors import EliseError
from elise.streams.readers import formats
from elise.streams.readers.delimited import split_cells

CLEAN = """\
applied,decided,amount,region,outcome
2024-01-05 10:00:00,2024-01-20 11:00:00,1200.5,north,repaid
2024-01-16 10:30:00,2024-02-21 11:00:00,13.25,Süd,default
2024-02-01 09:00:00,,0.5,east side,
2024-03-14 15:00:00,2024-04-20 00:00:00,,north,repaid
"""
ROWS = [
    [1200.5, "north", "repaid"],
    [13.25, "Süd", "default"],
    [0.5, "east side", None],
    [None, "north", "repaid"],
]
LOG = {"class_": "outcome", "time": "applied", "label_time": "decided"}
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

AS_SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200,5", "1.200,5"),
    "thousands spaces": GERMAN.replace("1200,5", "1\u00a0200,5"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "a currency": CLEAN.replace("1200.5", "$1200.5").replace("13.25", "$13.25"),
    "tabs": CLEAN.replace(",", "\t"),
    "Excel's separator line": "sep=;\n" + GERMAN,
    "a BOM": CLEAN.encode("utf-8-sig"),
    "cp1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big end first": b"\xfe\xff" + CLEAN.encode("utf-16-be"),
    "accents apart": CLEAN.replace("ü", "u\u0308"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title rows": "Loans, 2024\nExported by: Jo\n\n" + CLEAN,
    "padded title rows": "Loans,,,,\n,,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("default\n", "default\n\n  \n,,,,\n") + ",,,,\n\n",
    "stray spaces": CLEAN.replace(",", " , "),
    "a space before a quote": CLEAN.replace(",north", ', "north"'),
    "all in quotes": "".join('"' + row.replace(",", '","') + '"\n' for row in CLEAN.splitlines()),
    "another letter case": HEADER.upper() + "\n" + BODY,
    "a separator after each row": CLEAN.replace("\n", ",\n"),
    "a separator after each row but the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "a separator after the header alone": HEADER + ",\n" + BODY,
    "NA for gaps": CLEAN.replace(",,", ",NA,").replace(",\n", ",NA\n"),
    "a spreadsheet error": CLEAN.replace(",,north", ",#DIV/0!,north"),
}


@pytest.mark.parametrize("content", AS_SAVED.values(), ids=AS_SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, rows, content):
    stream = read(content, **LOG)

    assert rows(stream) == ROWS
    assert stream.times[0] == 1_704_448_800
    assert (stream.label_times - stream.times).tolist() == [1_299_600, 3_112_200, np.inf, 3_142_800]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip", "zst"])
def test_a_compressed_file_reads_as_the_plain_one(read, rows, suffix):
    path, data = Path(f"log.csv.{suffix}"), CLEAN.encode()
    if suffix == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("log.csv", data)
    elif suffix == "zst":
        path.write_bytes(pa.compress(data, "zstd", asbytes=True))
    else:
        path.write_bytes({"gz": gzip, "bz2": bz2, "xz": lzma}[suffix].compress(data))

    assert rows(read(path, **LOG)) == ROWS


def test_a_cut_off_download_is_named_as_damaged(read):
    with pytest.raises(EliseError, match=r"log.csv.gz is damaged"):
        read(gzip.compress(CLEAN.encode())[:-20], "log.csv.gz")


def test_floats_are_read_exactly(read):
    values = np.random.default_rng(1).normal(size=500) * 10.0 ** np.arange(-250, 250)

    stream = read("x,y\n" + "".join(f"{v!r},{'ab'[v > 0]}\n" for v in values.tolist()))

    assert stream.codes(0, 500)[:, 0].tolist() == values.tolist()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,b", "line 45: found 2 values, but there are 3 columns"),
        ("1,b,c,d", "line 45: found 4 values, but there are 3 columns"),
        ('1,"b,yes', "line 45: a quoted value is not closed"),
        ('1,b,"yes', "line 45: a quoted value is not closed"),
        ("about 3,b,yes", "line 45: 'about 3' in the column 'x' is not a number"),
        ("inf,b,yes", "line 45: the value in the column 'x' is infinite"),
        ("1,b,Yes", "line 45: the class 'Yes' is also spelled 'yes'"),
    ],
)
@pytest.mark.parametrize("after", ["", "2.5,b,no\n"])
@pytest.mark.parametrize("piece", [64, 2**21])
def test_a_broken_row_gives_its_line(read, monkeypatch, row, message, after, piece):
    monkeypatch.setattr("elise.streams.readers.files.PIECE", piece)
    before = 'x,z,y\n\n0.5,"two\nlines",no\n' + "1.5,a,yes\n" * 40

    with pytest.raises(EliseError, match=message):
        read(f"{before}{row}\n{after}")


def test_quoted_line_breaks_survive_the_cut_between_pieces(read, rows, small_pieces):
    note = "a long,\n" * 20 + 'said ""so""'

    stream = read("x,note,y\n" + "1,a,p\n" * 30 + f'2,"{note}",q\n' * 3)

    assert rows(stream)[-3:] == [[2, note.replace('""', '"'), "q"]] * 3


def test_a_column_that_turns_to_text_late_keeps_its_spelling(read, rows, small_pieces):
    stream = read("code,x,y\n" + "007,1,p\n" * 50 + "A1,2,q\n")

    assert rows(stream) == [["007", 1, "p"]] * 50 + [["A1", 2, "q"]]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(read, rows, small_pieces, encoding):
    text = "town,y\n" + "Bern,p\n" * 100 + "Zürich,q\n"

    assert rows(read(text.encode(encoding)))[-1] == ["Zürich", "q"]


def test_a_mark_that_could_be_either_is_an_error_that_names_the_setting(read, rows):
    text = "x;y\n1,234;p\n2,500;q\n"

    with pytest.raises(EliseError, match=r"line 2: '1,234'.*Set decimal"):
        read(text)
    assert rows(read(text, decimal=",")) == [[1.234, "p"], [2.5, "q"]]
    assert rows(read(text, decimal=".")) == [[1234, "p"], [2500, "q"]]


def test_one_column_settles_the_decimal_mark_for_the_others(read, rows):
    assert rows(read("n;x;y\n1.234;0,5;p\n12;1,5;q\n")) == [[1234, 0.5, "p"], [12, 1.5, "q"]]


@pytest.mark.parametrize("text", ["1,2,p\n3,4,q\n5,6,p\n", "a,b,p\na,c,q\nd,b,p\n"])
def test_a_file_without_a_header_loses_no_row(read, text):
    stream = read(text)

    assert (stream.n_rows, stream.schema.names) == (3, ["column 1", "column 2"])
    assert "no header row" in stream.reading.format


def test_a_first_row_of_gaps_is_no_title_if_there_is_no_header(read):
    assert read(",,,p\n1,2,3,q\n4,5,6,p\n", header=False).n_rows == 3


def test_numbers_can_be_column_names(read):
    assert read("0,1,y\n3,4,q\n5,6,p\n").schema.names == ["0", "1"]
    assert read("2019,2020,y\n" + "3,4,q\n5,6,p\n" * 5).schema.names == ["2019", "2020"]
    assert read("title,a,b\nx,z,y\n3,4,q\n5,6,p\n", header=2).schema.names == ["x", "z"]


def test_missing_replaces_the_words_that_mean_a_gap(read, rows):
    text = "x,region,y\n-999,NA,p\n2,EU,q\n"

    assert rows(read(text)) == [[-999, None, "p"], [2, "EU", "q"]]
    assert rows(read(text, missing=["-999"])) == [[None, "NA", "p"], [2, "EU", "q"]]


def test_a_few_numbers_with_a_word_are_nominal(read):
    stream = read("doors,y\n2,p\n4,q\n4,q\n5more,p\n")

    assert stream.schema.attributes[0].values == ("2", "4", "5more")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "has no rows of data"),
        ("x y\n1 p\n", "set delimiter"),
        ("k,x,y\na,1,0\nb,2,1\nc,2,1\nTotal,5,2\n", "line 5: this is a row of totals"),
        ("k,y\na,p\nb,q\nk,y\na,p\n", "line 4: this row repeats the column names"),
        ("x," * 2_000 + "y\n" + "1," * 2_000 + "p\n", "the limit is 1,900"),
    ],
    ids=range(6),
)
def test_a_file_that_is_no_table_says_why(read, text, message):
    with pytest.raises(EliseError, match=message):
        read(text)


def test_a_missing_file_lists_its_neighbours(read):
    read(CLEAN)

    with pytest.raises(EliseError, match=r"no file .*lg.csv. Did you mean 'log.csv'"):
        read(Path("lg.csv"))


def test_a_file_is_parsed_once_for_all_runs(read):
    read(CLEAN)
    parsed = formats.read_file.cache_info().misses

    read(Path("log.csv"))
    read(Path("log.csv"), initial=1)

    assert formats.read_file.cache_info().misses == parsed


def test_a_rewrite_that_keeps_size_and_times_is_seen(read, rows, monkeypatch):
    read("x,y\n1,p\n")
    status = os.stat("log.csv")
    monkeypatch.setattr(Path, "stat", lambda path, **_: status)

    assert rows(read("x,y\n2,p\n")) == [[2, "p"]]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.lists(st.sampled_from([*',,,;\n\n\n" .-1a0é\t?', "2024-01-02", "1/2/24", "x,y\n"])))
def test_any_text_gives_a_stream_or_a_clear_error(read, parts):
    try:
        stream = read("".join(parts))
    except EliseError as error:
        assert "log.csv" in str(error)
    else:
        assert len(stream.codes(0, stream.n_rows)) == stream.reading.rows > 0


@pytest.mark.parametrize("money", ["EUR {}", "CHF{}", "R$ {}", "₹{}", "{} zł", "{} ₽"])
def test_money_is_numeric_in_any_currency_but_an_invoice_number_is_not(read, rows, money):
    text = f"amount;invoice;y\n{money.format('1.200,50')};INV 1;p\n{money.format('3,20')};INV 2;q\n"

    assert rows(read(text)) == [[1200.5, "INV 1", "p"], [3.2, "INV 2", "q"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_that_is_mostly_prices_is_read_in_its_own_encoding(read, rows, encoding):
    text = "amount;y\n" + "€3,20;p\n€4,50;q\n" * 50

    assert rows(read(text.encode(encoding))) == [[3.2, "p"], [4.5, "q"]] * 50


def test_a_bare_number_among_percentages_is_refused_unless_it_is_zero(read, rows):
    assert [row[0] for row in rows(read("rate,y\n12%,a\n0,b\n7.5%,a\n"))] == [12, 0, 7.5]
    with pytest.raises(EliseError, match=r"line 3: '0\.13' .* among percentages"):
        read("rate,y\n12%,a\n0.13,b\n7.5%,a\n")


def test_a_repeated_name_is_numbered_and_the_bare_name_means_the_first(read, rows):
    stream = read("s,s,s (2),s,y\n1,2,3,4,p\n", ignore=["s"])

    assert stream.schema.names == ["s (3)", "s (2)", "s (4)"]
    assert rows(stream) == [[2, 3, 4, "p"]]
    assert "a further column 's' is called 's (3)'" in stream.reading.lines()[0]


@pytest.mark.parametrize(
    ("written", "classes", "remark"),
    [
        ("EU NA APAC", ("APAC", "EU", "NA"), "'NA' is a class"),
        ("0 NA 1", ("0", "1"), "'NA' means no class; if it is one, set missing = []"),
        ("YES NA NO", ("NO", "YES"), "'NA' means no class"),
        ("walk null run", ("run", "walk"), "'null' means no class"),
    ],
)
def test_a_class_that_is_spelled_like_a_gap_is_named(read, written, classes, remark):
    text = "x,y\n" + "".join(f"1,{word}\n" for word in written.split())

    assert read(text).schema.classes == classes
    assert remark in read(text).reading.lines()[0]
    assert read(text, missing=[]).schema.classes == tuple(sorted(written.split()))


def test_na_is_no_class_where_it_has_no_label_time(read):
    stream = read("t,l,x,y\n1,2,5,PAID\n2,NA,6,NA\n3,4,5,LOST\n", time="t", label_time="l")

    assert (stream.schema.classes, stream.reading.labels_missing) == (("LOST", "PAID"), 1)
    assert "NA" not in stream.reading.format


def test_the_limit_on_a_line_is_exact(read, monkeypatch, small_pieces):
    monkeypatch.setattr("elise.streams.readers.files.LONGEST_LINE", 1_000)

    assert read("x,y\n1," + "p" * 998 + "\n2,q\n").n_rows == 2
    with pytest.raises(EliseError, match="a line of over 1,000 characters"):
        read("x,y\n1," + "p" * 999 + "\n2,q\n")


def test_na_among_numbers_is_a_gap_even_where_it_is_a_class(read, rows):
    assert rows(read("x,y\nNA,Asia\n2,NA\n", missing=[])) == [[None, "Asia"], [2, "NA"]]


def test_a_backslash_that_toml_took_for_an_escape_is_named(read):
    with pytest.raises(EliseError, match="Write / for a backslash"):
        read(Path("data\new.csv"))


@given(st.lists(st.tuples(st.text('a,"\n'), st.text('b,"\n').map("c".__add__)), min_size=1))
def test_written_cells_are_split_again_each_with_its_line(written):
    file, lines = io.StringIO(), []
    for row in written:
        lines.append(1 + file.getvalue().count("\n"))
        csv.writer(file, lineterminator="\n").writerow(row)

    block = split_cells(file.getvalue(), 1, 2, ",", "log.csv")

    assert list(zip(*(cells.to_pylist() for cells in block.cells), strict=True)) == written
    assert list(block.lines) == lines


def test_an_open_quote_does_not_swallow_the_next_row(read):
    with pytest.raises(EliseError, match="line 2: a quoted value is not closed"):
        read('x,z,y\n1,"b,yes\n2,"c",no\n3,d,no\n')
