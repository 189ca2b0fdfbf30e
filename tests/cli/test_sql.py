import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

import elise
from tests.cli.support import command
from tests.report.inspection.worlds import BY_HAND

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    path = tmp_path_factory.mktemp("sql") / "elise.db"
    elise.run(BY_HAND, base=path)
    return path


def test_a_query_prints_a_table_csv_or_json(capsys, base):
    query = "SELECT true_class, max(arrived_at) AS last FROM examples GROUP BY 1"

    table, as_csv, as_json = (
        command(capsys, "sql", base, query, *form)[1] for form in ([], ["--csv"], ["--json"])
    )

    assert table.splitlines() == [
        "true_class  last",
        "----------  ----",
        "",
        "a              6",
        "b              8",
    ]
    assert as_csv == "true_class,last\n,\na,6.0\nb,8.0\n"
    assert [tuple(row.values()) for row in json.loads(as_json)] == [
        (None, None),
        ("a", 6),
        ("b", 8),
    ]


def test_json_stays_valid_whatever_the_rows(capsys, base):
    def parsed(query):
        return json.loads(command(capsys, "sql", base, query, "--json")[1])

    assert parsed("SELECT 1 WHERE 0") == []
    assert parsed("SELECT 1e999 AS a, x'ff' AS a") == [{"a": None, "a:2": "ff"}]
    assert [row["i"] for row in parsed(f"{ENDLESS} LIMIT 4001")] == list(range(1, 4002))


def test_text_stays_text(capsys, base):
    texts = ["=1+1", 'a"b', "[red]", "\x1b[2J", "two\nlines", "x\r=1", "-5"]
    query = "SELECT " + ", ".join(f"'{text}' AS \"+{n}x\"" for n, text in enumerate(texts))

    table = command(capsys, "sql", base, query)[1]
    header, row = csv.reader(
        io.StringIO(command(capsys, "sql", base, query, "--csv")[1], newline="")
    )

    assert table.splitlines()[2].split() == [*texts[:3], "\\x1b[2J", "two\\nlines", "x\\r=1", "-5"]
    assert (header[0], row) == ("'+0x", ["'=1+1", *texts[1:]])


def test_wide_characters_keep_the_columns_straight(capsys, base):
    out = command(capsys, "sql", base, "SELECT '詐欺' AS a, 'x' AS b UNION SELECT 'abc', 'y'")[1]

    assert out.splitlines()[2:] == ["abc   y", "詐欺  x"]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM runs",
        "DROP VIEW examples",
        "PRAGMA query_only = OFF",
        "PRAGMA user_version = 9",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "CREATE TEMP TABLE t AS SELECT 1",
        "SELECT 1; DELETE FROM runs",
        "",
    ],
)
@pytest.mark.parametrize("earlier", [[], ["--at", 3]])
def test_a_query_cannot_write(capsys, base, query, earlier):
    stored = base.read_bytes()

    status, out, _ = command(capsys, "sql", base, query, *earlier)

    assert (status, out, base.read_bytes() == stored) == (2, "", True)
    assert not Path("other.db").exists()


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("SELECT * FROM example", "Did you mean 'examples'? The choices are: runs, examples,"),
        (
            "SELECT e.fates FROM examples e",
            "In examples: Did you mean 'fate'? The choices are: run",
        ),
        ('SELECT avg("acuracy") FROM runs', "Did you mean 'accuracy'?"),
        ("""SELECT 1 FROM examples WHERE fate IN ("arrived")""", "put it in single quotes"),
    ],
)
def test_a_wrong_name_lists_the_real_ones(capsys, base, query, advice):
    status, _, err = command(capsys, "sql", base, query)

    assert status == 2 and advice in err


def test_double_quotes_that_are_no_mistake_pass(capsys, base):
    query = '''SELECT count("fate") AS "a ""b""`", '"x"' AS c FROM "examples" -- "y"
        WHERE fate = "pending"'''

    assert json.loads(command(capsys, "sql", base, query, "--json")[1]) == [
        {'a "b"`': 1, "c": '"x"'}
    ]


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_rows_are_printed_as_they_come_and_a_closed_pipe_is_quiet(base, form):
    arguments = [sys.executable, "-m", "elise", "sql", base, ENDLESS, "--format", form]

    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"100" in process.stdout.read(10_000)
        process.stdout.close()
        assert process.stderr.read() == b""
