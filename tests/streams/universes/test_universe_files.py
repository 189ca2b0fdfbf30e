import copy
import time
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from elise.core.errors import EliseError
from elise.streams.universes.describe import describe_universe
from elise.streams.universes.document import from_document
from elise.streams.universes.files import (
    format_universe,
    parse_universe,
    read_universe,
    write_universe,
)
from elise.streams.universes.samples import sample_csv

KEPT = Path(__file__).with_name("format-1.toml")
TEXT = KEPT.read_text()


def read(text):
    Path("mine.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_universe("mine.toml")


def test_a_file_of_format_1_opens_with_the_rates_worked_out_on_paper():
    facts = describe_universe(KEPT)

    assert [rule["coverage"] for rule in facts["rules"]] == pytest.approx([0.5, 0.2, 0.3])
    assert facts["bayes_rate"] == pytest.approx(0.5 * 0.9 + 0.2 * 0.6 + 0.3)
    assert facts["noise"] == pytest.approx(0.13)
    assert facts["classes"] == pytest.approx({"play": 0.53, "rest": 0.47})
    assert facts["relevant"] == ["outlook", "windy"]


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace('["play", "rest"]', '["rest", "play"]'),
        TEXT.replace("windy = false", 'windy = "false"'),
        TEXT.replace('then = "rest"', "then = { rest = 1, play = 0 }"),
        TEXT + "# " + "." * 100,
    ],
)
def test_other_ways_to_type_or_save_a_file_give_the_same_universe(saved):
    assert read(saved) == read_universe(KEPT)


def test_probabilities_typed_to_three_decimals_are_scaled_to_sum_to_one():
    universe = read(TEXT.replace("play = 0.4, rest = 0.6", "play = 0.333, rest = 0.666"))

    assert universe.outcomes[1] == pytest.approx([1 / 3, 2 / 3], abs=1e-12)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "has format 2.*Upgrade"),
        ("format = 1", "", "not a universe file"),
        ("format = 1", "format = ", "not valid TOML.*line 2"),
        ("classes", "clases", "Did you mean 'classes'"),
        ('= "rain"', '= ["rain", "sun"]', "Rules 1 and 3 overlap.*'sun', windy = 'false'"),
        (
            '["sun", "cloud"], windy = true',
            '"sun", windy = true',
            "covers.*'cloud', windy = 'true'",
        ),
        ("play = 0.4", "play = 0.5", "Rule 2: the probabilities sum to 1.1"),
        ("play = 0.4", "play = 40", "Rule 2: 40 is no probability"),
        ("play = 0.4", "play = nan", "Rule 2: nan is no probability"),
        ("play = 0.4", "paly = 0.4", "Rule 2: 'paly' is no known class. Did you mean 'play'"),
        ('= "rain"', '= "rian"', "Rule 3: 'rian' is no known value of 'outlook'"),
        ('then = "rest"', "", "Rule 3 has no `then`"),
        ("[0.2, 0.1]", "[0.2, 0.2]", "Factor 1: the probabilities sum to 1.1"),
        ("[0.2, 0.1]", "[0.3]", "Factor 1.*2 entries for 'windy'"),
        ('"early", "late"', '"late", "late"', "attributes.weekday: 'late' is there twice"),
        ('"early", "late"', '"early", ""', "'' is no name"),
        (
            "[[factors]]",
            "[[factors]]\nattributes=['windy']\nprobabilities=[1,0]\n[[factors]]",
            "two",
        ),
    ],
)
def test_a_mistake_is_named_with_its_file_and_place(old, new, message):
    with pytest.raises(EliseError, match=rf"mine\.toml: .*{message}"):
        read(TEXT.replace(old, new))


@pytest.mark.parametrize(
    ("name", "message"), [("u4", "built-in name.*u1, u2, u3"), (".", "directory"), ("a\0", "null")]
)
def test_a_file_that_cannot_be_read_is_an_error(name, message):
    with pytest.raises(EliseError, match=message):
        read_universe(name)


def wide(n_attributes, factor):
    names = [f"a{n}" for n in range(n_attributes)]
    document = {"format": 1, "classes": ["x", "y"], "rules": [{"when": {}, "then": "x"}]}
    document["attributes"] = {name: list("abcde") for name in names}
    return tomli_w.dumps(
        document | {"factors": [{"attributes": names[:factor], "probabilities": []}]}
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"#" * 10_000_001, "limit is 10,000,000"),
        (lambda: "a = " + "[" * 100_000, "nested too deeply"),
        (lambda: "a." * 1_000_000 + "a = 1", "dotted parts"),
        (lambda: 'x = { s = """ " """, ' + '"a".' * 100_000 + "a = 1 }", "dotted parts"),
        (lambda: "a = " + '"\\' * 500_000, "not valid TOML"),
        (lambda: "format = " + "9" * 100_000, "not valid TOML"),
        (lambda: TEXT.replace("0.9", "0x" + "f" * 10_000), "no probability"),
        (lambda: TEXT.encode("utf-16"), "Save it as UTF-8"),
        (lambda: wide(201, 1), "Attributes: found 201"),
        (lambda: wide(20, 20), "cells of all factors"),
        (lambda: TEXT + "[[rules]]\n" * 2_000, "Rules: found 2,003"),
    ],
)
def test_a_file_past_a_limit_is_refused_quickly(make, message):
    started = time.process_time()
    with pytest.raises(EliseError, match=message):
        read(make())
    assert time.process_time() - started < 5


def test_a_changed_file_is_read_again_and_an_unchanged_one_is_not():
    first = read(TEXT)

    assert read(TEXT) is first
    assert read(TEXT.replace("0.9, rest = 0.1", "0.8, rest = 0.2")).bayes_rate == pytest.approx(
        0.82
    )


def test_a_file_is_replaced_only_on_request():
    Path("mine.toml").write_text("precious")

    with pytest.raises(EliseError, match="exists already"):
        write_universe(read_universe(KEPT), "mine.toml")
    assert Path("mine.toml").read_text() == "precious"
    write_universe(read_universe(KEPT), "mine.toml", overwrite=True)
    assert read_universe("mine.toml") == read_universe(KEPT)


@given(
    st.lists(st.text(min_size=1).filter(str.strip), min_size=2, max_size=2, unique=True), st.text()
)
def test_any_names_and_comment_survive_writing_and_reading(names, comment):
    one, two = names
    rules = [{"when": {one: value}, "then": value} for value in names]
    document = {"format": 1, "classes": names, "attributes": {one: names, two: names}}
    universe = from_document(document | {"rules": rules}, "odd")

    assert parse_universe(format_universe(universe, comment).encode(), "odd") == universe


def opens_or_is_refused(content):
    with suppress(EliseError):
        universe = parse_universe(content, "fuzzed")
        assert universe.coverage.sum() == pytest.approx(1)
        assert parse_universe(format_universe(universe).encode(), "again") == universe
        assert list(sample_csv(universe, 5))


@settings(max_examples=300)
@given(
    st.integers(0, len(TEXT)),
    st.integers(0, 12),
    st.binary(max_size=4) | st.text("[]{}\"'=,.\n#01e-", max_size=4).map(str.encode),
)
def test_damaged_text_gives_a_universe_or_a_clear_error(start, length, inserted):
    opens_or_is_refused(TEXT.encode()[:start] + inserted + TEXT.encode()[start + length :])


WORDS = st.sampled_from(["outlook", "windy", "sun", "rain", "play", "rest", "when", "then", ""])
VALUES = st.recursive(
    WORDS | st.booleans() | st.integers() | st.floats() | st.dates() | st.sampled_from([0, 0.5, 1]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@settings(max_examples=400)
@given(st.data(), VALUES)
def test_any_value_in_any_place_gives_a_universe_or_a_clear_error(data, value):
    document = tomllib.loads(TEXT)
    spots = list(places(document))
    node, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    node[key] = copy.deepcopy(value)

    opens_or_is_refused(tomli_w.dumps(document).encode())
