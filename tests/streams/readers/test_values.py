"""Cells that look like numbers, and could be taken for the wrong ones."""

from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from elise.core.errors import EliseError

CARDS = [4_000_000_000_000_000_007, 4_000_000_000_000_000_001]


def column(*cells, delimiter=","):
    return f"x{delimiter}y\n" + "".join(f"{cell}{delimiter}p\n" for cell in cells)


@pytest.fixture
def values(read, rows):
    """A function from a table to the values of its first attribute."""
    return lambda content, **keys: [row[0] for row in rows(read(content, class_="y", **keys))]


@pytest.mark.parametrize("delimiter", ";\t|,")
def test_a_point_that_could_mark_thousands_names_the_setting(values, delimiter):
    text = column("950", "1.200", "12.500", delimiter=delimiter)

    with pytest.raises(EliseError, match=r"line 3: '1\.200'.*Set decimal"):
        values(text)
    assert values(text, decimal=",") == [950, 1_200, 12_500]
    assert values(text, decimal=".") == [950, 1.2, 12.5]


@pytest.mark.parametrize("cells", [("€1.200", "€950"), ("-1.200", "-950")])
def test_a_sign_or_a_currency_does_not_settle_a_point(values, cells):
    with pytest.raises(EliseError, match="Set decimal"):
        values(column(*cells))


def test_the_points_of_another_column_do_not_settle_one_between_semicolons(values):
    with pytest.raises(EliseError, match="Set decimal"):
        values("amount;version;y\n1.200;2.1;p\n950;3.0;p\n")


def test_a_dash_for_the_cents_is_no_minus(values):
    assert values(column("1.200,-", "12,50", "950,-", delimiter=";")) == [1_200, 12.5, 950]
    assert values(column("1200.-", "12.50", "950.–", delimiter=";")) == [1_200, 12.5, 950]


def test_a_year_that_may_come_before_a_named_month_names_the_setting(values):
    days = [f"24-Jan-{day:02}" for day in range(1, 20)]

    with pytest.raises(EliseError, match="date_format"):
        values(column(*days))
    assert (
        values(column(*days), date_format="%y-%b-%d")[0] == pd.Timestamp("2024-01-01").timestamp()
    )


def test_numbers_that_a_sheet_shows_with_leading_zeros_are_codes(read):
    book = openpyxl.Workbook()
    for row in (("postcode", "amount", "y"), (1067, 5, "p"), (80331, 7, "q")):
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).number_format = "00000"
    book.save("codes.xlsx")

    attributes = read(Path("codes.xlsx")).schema.attributes

    assert [attribute.nominal for attribute in attributes] == [True, False]


def test_three_decimals_need_no_setting_between_commas(values):
    assert values(column("1.234", "2")) == [1.234, 2]
    assert values(column("1.200", "2.000")) == [1.2, 2]


def test_the_decimal_mark_may_be_doubted_or_settled_late(values, small_pieces):
    text = "x;z;y\n" + "950;1;p\n" * 300 + "1.200;1;p\n"

    with pytest.raises(EliseError, match=r"line 302: '1\.200'"):
        values(text)
    assert values(text + "7;0,5;p\n")[-2:] == [1_200, 7]
    assert values(text + "0.5;1;p\n")[-2:] == [1.2, 0.5]


@pytest.mark.parametrize("codes", [["07932", "10115"], ["1", "01"], list(map(str, CARDS))])
def test_codes_are_nominal_wherever_they_come(values, small_pieces, codes):
    assert values(column(*codes)) == codes
    assert values(column(*["5"] * 300, *codes))[-3:] == ["5", *codes]
    assert values(column(*codes), numeric=["x"]) == [float(code) for code in codes]


def test_zeros_and_large_amounts_are_no_codes(values):
    assert values(column("0", "10", "-3")) == [0, 10, -3]
    assert values(column("007", "0.5")) == [7, 0.5]
    assert values(column("1e20", "9007199254740991")) == [1e20, 2**53 - 1]


@pytest.mark.parametrize(
    "cards",
    [CARDS, pd.array([*CARDS, None], "Int64"), [*map(Decimal, CARDS), None]],
    ids=["int64", "with a gap", "decimals"],
)
def test_long_whole_numbers_of_a_frame_or_a_parquet_file_stay_apart(values, cards):
    frame = pd.DataFrame({"x": cards, "y": "p"})
    frame.to_parquet("a.parquet")

    assert values(frame)[:2] == values(Path("a.parquet"))[:2] == list(map(str, CARDS))


@pytest.mark.parametrize("codes", [("250.0", "250.00", "250.1", "250.10"), ("1.0", "1.5", "2.0")])
def test_a_class_or_a_nominal_value_is_the_text_that_was_written(read, codes):
    stream = read("x,y\n" + "".join(f"{code},{code}\n" for code in codes), nominal=["x"])

    assert stream.schema.classes == stream.schema.attributes[0].values == codes


@pytest.mark.parametrize(
    ("cell", "hours"),
    [("38:30:00", 38.5), ("38:30", 38.5), ("1 day, 14:30:00", 38.5), ("-1 days +23:00:00", -1)],
)
def test_durations_are_seconds(values, cell, hours):
    assert values(column(f'"{cell}"', "0:30:00")) == [hours * 3_600, 1_800]


@pytest.mark.parametrize("cell", ["(1,234.50)", "1,234.50-", "($1,234.50)", "-$1,234.50"])
def test_an_amount_is_negative_as_accounts_write_it(values, cell):
    assert values(column(f'"{cell}"', "7")) == [-1_234.5, 7]


def test_numbered_choices_are_not_negative(values):
    assert values(column("(1)", "(2)")) == ["(1)", "(2)"]


def test_lakhs_are_numbers(values):
    assert values(column('"12,34,567"', '"1,200"')) == [1_234_567, 1_200]


def test_a_no_break_space_is_a_space(values):
    assert values(column("east\u00a0side", "east side")) == ["east side"] * 2
