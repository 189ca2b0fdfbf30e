"""The base as programs see it that know nothing of ELISE."""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import elise
from elise.base import schema
from elise.base.reading.catalogue import PUBLIC
from elise.base.reading.run_row import RunRow
from elise.base.store import Store
from elise.base.storing.record import RunRecord
from elise.streams.schema import Attribute, Schema
from tests.report.inspection.worlds import DATED, DRIFTS, FEEDBACK, LOANS

DOCS = Path(__file__).parents[2] / "docs"
READABLE = [*PUBLIC, "attributes_1", "attributes_2", "attributes_3"]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    path = tmp_path_factory.mktemp("outsiders") / "elise.db"
    busy = LOANS | FEEDBACK["noise"] | FEEDBACK["review"] | FEEDBACK["untrackable"]
    for scenario in (DRIFTS, busy, DATED, LOANS | FEEDBACK["strategy"]):
        elise.run(scenario, base=path)
    return path


def query(path, text):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(text).fetchall()


def names_in(path):
    return [name for (name,) in query(path, "SELECT name FROM sqlite_master WHERE type != 'index'")]


@pytest.mark.parametrize("name", READABLE)
def test_the_stock_client_reads_what_we_read(base, name):
    arguments = ["sqlite3", "-readonly", "-json", base, f"SELECT * FROM {name}"]

    printed = subprocess.run(arguments, capture_output=True, check=True).stdout

    with Store(base) as store:
        assert json.loads(printed or "[]") == store.rows(f"SELECT * FROM {name}")
    assert printed or name == "failures"


def test_pandas_reads_a_copy_with_no_elise_to_import(base):
    Path("copy.db").write_bytes(base.read_bytes())
    program = f"""
import sys
sys.modules["elise"] = None
import sqlite3, pandas as pd
base = sqlite3.connect("copy.db")
tables = {{name: pd.read_sql(f"SELECT * FROM {{name}}", base) for name in {READABLE}}}
rows = tables["examples"].query("run_id == 1 and initial == 0")
print((rows.predicted_class == rows.true_class).mean(), len(rows.merge(tables["attributes_1"])))
"""

    printed = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, check=True
    ).stdout

    assert list(map(float, printed.split())) == [elise.open(base).runs["accuracy"][0], 1200]


def test_every_value_is_a_plain_number_or_text(base):
    for name in names_in(base):
        types = {type(value) for row in query(base, f"SELECT * FROM {name}") for value in row}
        assert types <= {int, float, str, type(None)}, name


def stored(attributes, codes):
    """Return the view's header and rows, the recorded names, and the codes as we read them back."""
    record = RunRecord(Schema(tuple(attributes), ("a", "b")))
    record.run |= {"settings": "{}", "classes": '["a", "b"]', "drift_points": "[]"}
    record.add_attributes(np.arange(1, len(codes) + 1), np.array(codes))
    with Store("elise.db", write=True) as store:
        store.add_runs([record])
        run = RunRow(store, 1)
        assert run.schema == record.schema
        np.testing.assert_array_equal(run.codes(1, len(codes)), codes)
    with closing(sqlite3.connect("elise.db")) as connection:
        rows = connection.execute("SELECT * FROM attributes_1")
        return [column[0] for column in rows.description], rows.fetchall()


def test_numbers_names_and_gaps_come_back_as_they_went_in():
    values = ("", "NULL", "007", "it's", "é\n")
    attributes = [Attribute("size"), Attribute("kind", values), Attribute("never", ())]
    sizes = [0.1, -1e308, 5e-324, 2.0**53, np.inf, np.nan]
    codes = [[size, kind, np.nan] for size, kind in zip(sizes, [*range(5), np.nan], strict=True)]

    _, rows = stored(attributes, codes)

    assert rows == list(
        zip(range(1, 7), [*sizes[:5], None], [*values, None], [None] * 6, strict=True)
    )


def test_hundreds_of_columns_of_every_width_come_back():
    rng = np.random.default_rng(0)
    sizes = [*rng.choice([0, 1, 2, 3, 4, 7, 8, 16, 255, 256], 599), 70_000]
    values = [tuple(f"v{code}" for code in range(size)) or None for size in sizes]
    codes = np.array([rng.integers(0, size or 1000, 20) for size in sizes], float).T
    codes[0], codes[rng.random(codes.shape) < 0.1] = np.array(sizes) - 1, np.nan

    _, rows = stored([Attribute(f"x{n}", names) for n, names in enumerate(values)], codes)

    for row, expected in zip(rows, codes, strict=True):
        assert list(row[1:]) == [
            None if np.isnan(code) else f"v{code:.0f}" if size else code
            for code, size in zip(expected, sizes, strict=True)
        ]


def test_hostile_names_are_kept_and_colliding_ones_get_a_recorded_suffix():
    hostile = ['a"b', "<script>", "$x_$", "[red]", "=1+1", "\x1b[2J", "x); DROP TABLE runs; --"]
    hostile += ["select", "rowid", "value", "code", ":x", "?", "%s", "true", "a:1"]
    names = ["Age", "age", "age_2", "example_id", *hostile]
    attributes = [Attribute(name, (name,)) for name in names]

    header, rows = stored(attributes, [[0.0] * len(names)])

    ((listed,),) = query("elise.db", "SELECT attributes FROM streams")
    assert [item["name"] for item in json.loads(listed)] == names == list(rows[0][1:])
    assert [item["column"] for item in json.loads(listed)] == header[1:]
    assert header[:5] == ["example_id", "Age", "age_3", "age_2", "example_id_2"]
    assert [name for name in hostile if name not in header] == ["true"]


def test_a_streams_attributes_are_stored_once_for_many_runs():
    for more in FEEDBACK.values():
        elise.run(LOANS | more | {"repeats": 2})
    elise.run(LOANS | {"seed": 99, "record": "summary"})

    views = query("elise.db", "SELECT DISTINCT repeat, record, attributes_view FROM runs")

    assert views == [
        (0, "examples", "attributes_1"),
        (1, "examples", "attributes_2"),
        (0, "summary", None),
    ]
    assert [name for name in names_in("elise.db") if re.match(r"stream_\d", name)] == [
        "stream_1",
        "stream_2",
    ]


def test_every_table_view_and_column_is_documented(base):
    page = (DOCS / "base.md").read_text()
    sections = dict(re.findall(r"^### `(\w+)`\n(.*?)(?=^#|\Z)", page, re.MULTILINE | re.DOTALL))
    documented = {
        name: set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|(.*?)\|", text, re.MULTILINE))))
        for name, text in sections.items()
    }
    in_one_row = page.partition("## Smaller tables")[2]
    for name, columns in re.findall(r"^\| `(\w+)` \|(.*)", in_one_row, re.MULTILINE):
        documented[name] = set(re.findall(r"`(\w+)`", columns))

    real = {}
    for name in names_in(base):
        columns = {
            re.sub(r"_\d+$", "_N", row[1]) for row in query(base, f"PRAGMA table_info({name})")
        }
        if name.startswith("attributes_"):
            columns &= {"example_id"}
        real.setdefault(re.sub(r"_\d+$", "_N", name), set()).update(columns)

    assert documented == real
    assert f"format version {schema.FORMAT_VERSION}" in page
    assert str(schema.APPLICATION_ID) in page


USUAL_QUERIES = [
    "SELECT * FROM examples WHERE run_id = 1",
    "SELECT * FROM examples JOIN attributes_1 USING (example_id) WHERE run_id = 1 AND a1 = 'v1'",
    "SELECT * FROM attributes_1 LEFT JOIN examples e USING (example_id) WHERE run_id = 1",
    "SELECT * FROM examples JOIN attributes_1 USING (example_id)",
    "SELECT * FROM examples JOIN runs USING (run_id) WHERE learner = 'cd3'",
    "SELECT * FROM examples JOIN probabilities USING (run_id, example_id) WHERE run_id = 1",
    "SELECT * FROM examples LEFT JOIN probabilities USING (run_id, example_id) WHERE run_id = 1",
    "SELECT * FROM examples JOIN deliveries USING (run_id, example_id) WHERE run_id = 1",
    "SELECT * FROM examples LEFT JOIN deliveries USING (run_id, example_id) WHERE run_id = 1",
    "SELECT * FROM examples a JOIN examples b USING (example_id) WHERE a.run_id=1 AND b.run_id=2",
    """SELECT * FROM examples x JOIN episodes e ON e.run_id = x.run_id AND e.at = x.episode_at
        WHERE x.run_id = 1""",
    """SELECT * FROM episodes e JOIN examples x ON e.run_id = x.run_id AND e.at = x.purged_at
        WHERE e.run_id = 1""",
    "SELECT * FROM runs JOIN metrics USING (run_id) WHERE metric = 'accuracy'",
    "SELECT * FROM runs LEFT JOIN curves USING (run_id)",
]


@pytest.fixture(scope="module")
def small_and_large(tmp_path_factory):
    """The second has four times the examples, episodes and runs."""
    paths = []
    for scale in (1, 4):
        paths.append(tmp_path_factory.mktemp("plans") / "elise.db")
        changes = {"stream.examples": 500 * scale, "stream.initial": 100 * scale}
        changes |= {"repeats": 2 * scale, "episodes.every": 20, "episodes.test": 10}
        elise.run(DRIFTS, base=paths[-1], set=changes | {"stream.drift_points": [100, 200]})
    return paths


def steps(path, text):
    """Count SQLite's own steps, in hundreds, which unlike time does not depend on the machine."""
    ticks = []
    with closing(sqlite3.connect(path)) as connection:
        connection.set_progress_handler(lambda: ticks.append(1), 100)
        n_rows = sum(1 for _ in connection.execute(text))
    return len(ticks), n_rows


@pytest.mark.parametrize("text", USUAL_QUERIES)
def test_usual_joins_take_steps_in_proportion_to_their_rows(small_and_large, text):
    (few_steps, few_rows), (steps_taken, n_rows) = (steps(path, text) for path in small_and_large)

    assert steps_taken / n_rows < 1.6 * max(few_steps, 1) / few_rows


def test_episodes_without_labels_do_not_slow_the_view_of_examples():
    never = {"verification": {"distribution": "never"}, "learner.name": "majority"}
    for every in (200, 5):
        elise.run(DRIFTS, base=f"{every}.db", set=never | {"episodes.every": every})

    (few, _), (many, _) = (steps(f"{every}.db", "SELECT * FROM examples") for every in (200, 5))

    assert many < 1.1 * few
