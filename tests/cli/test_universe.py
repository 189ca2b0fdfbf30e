import json
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from elise.cli.universe import app
from elise.core.errors import EliseError
from elise.core.shipped import shipped
from elise.streams.universes.files import read_universe
from elise.streams.universes.generate import generate_universe


def universe(line):
    result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def made_by(path):
    return Path(path).read_text().splitlines()[0].removeprefix("# Made by: elise universe ")


def test_the_command_in_the_shipped_files_remakes_their_properties():
    [line] = {made_by(path) for path in shipped("universes").values()}

    remade = json.loads(universe(f"{line} --json"))

    for new, old in zip(remade, json.loads(universe("describe u1 u2 u3 --json")), strict=True):
        assert (new["name"], len(new["rules"])) == (old["name"], len(old["rules"]))
        assert new["bayes_rate"] == pytest.approx(old["bayes_rate"], abs=1e-4)
        assert new["rule_length"] == pytest.approx(old["rule_length"], abs=0.1)
        rates = [[xcr["rate"] for xcr in facts["xcr"]] for facts in (new, old)]
        assert rates[0] == pytest.approx(rates[1], abs=4e-4)


def test_the_command_and_the_function_have_the_same_defaults():
    universe("generate -o a.toml")

    assert read_universe("a.toml") == generate_universe()


@pytest.mark.parametrize(
    "line",
    [
        "generate --values 2,3 --attributes 5 --rules 12 --bayes-rate 0.9 --seed 4",
        "drift u2 --xcr 0.3 --against u1=0.35 --change both",
    ],
)
def test_a_file_opens_with_the_command_that_makes_it_again(line):
    universe(f"{line} --out 'my world.toml'")
    first = Path("my world.toml").rename("first.toml")

    universe(made_by(first))

    assert Path("my world.toml").read_text() == first.read_text()


def test_drift_reports_the_xcrs_that_were_asked_for():
    [facts] = json.loads(universe("drift u2 --xcr 0.3 --against u1=0.35 -o b.toml --json"))

    rates = {xcr["from"]: xcr["rate"] for xcr in facts["xcr"]}
    assert rates == pytest.approx({"u2": 0.3, "u1": 0.35}, abs=2e-4)


def test_describe_prints_the_papers_table_and_the_rules():
    lines = [" ".join(line.split()) for line in universe("describe u1 u2 u3 --rules").splitlines()]

    expected = {
        "Bayes rate 78.6% 80.5% 77.9%",
        "XCR from u1 – 32.1% 33.6%",
        "XCR from u2 – – 26.8%",
    }
    assert expected <= set(lines)
    assert sum(" = v" in line for line in lines) == 60 + 88 + 82


def test_a_sample_is_the_same_on_the_screen_in_a_file_and_as_json():
    universe("sample u1 -n 3 -o a.csv")
    header, *rows = (line.split(",") for line in Path("a.csv").read_text().splitlines())

    assert universe("sample u1 -n 3") == Path("a.csv").read_text()
    records = [dict(zip(header, row, strict=True)) for row in rows]
    assert json.loads(universe("sample u1 -n 3 --json")) == records


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("generate -o u3.toml", "exists already"),
        ("drift u1 -o u3.toml", "exists already"),
        ("triple 1 -o .", "exists already"),
        ("sample u1 -o kept.csv", "exists already"),
        ("sample u9 -o kept.csv --overwrite", "Cannot read the universe u9"),
        ("sample u1 -o a.parquet", "plain CSV"),
        ("generate -o nowhere/a.toml", "Cannot write nowhere/a.toml"),
        ("generate -o . --overwrite", "is a folder"),
        ("generate -o a.toml --values two", "whole numbers"),
        ("drift u1 -o a.toml --against u2", "UNIVERSE=XCR"),
        ("triple 1 -o kept.csv", "Cannot make the folder"),
    ],
)
def test_a_mistake_leaves_the_folder_as_it_was(line, message):
    kept = {"u3.toml": "precious", "kept.csv": "dear"}
    for name, text in kept.items():
        Path(name).write_text(text)

    with pytest.raises(EliseError, match=message):
        universe(line)

    assert {path.name: path.read_text() for path in Path().iterdir()} == kept
