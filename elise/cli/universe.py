"""`elise universe`: make, change, describe and sample universes."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from elise.cli.terminal import JsonOption, note, say, say_json, say_table
from elise.core.errors import EliseError
from elise.results.wording import percent

app = typer.Typer(help="Make, change, describe and sample universes.", no_args_is_help=True)

_UniverseArgument = Annotated[str, typer.Argument(help="A universe file, or u1, u2 or u3.")]
_Out = Annotated[Path, typer.Option("--out", "-o", help="The universe file to write.")]
_Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a file that exists.")]
_Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
_LengthOption = Annotated[
    float | None, typer.Option(help="The mean number of conditions in a rule.")
]
_CONCENTRATION = "The lower, the more uneven the chances of descriptions."


@app.command()
def generate(
    context: typer.Context,
    out: _Out,
    attributes: Annotated[
        int | None,
        typer.Option(
            help="Attributes that rules may test.", show_default="one for each of values, or 8"
        ),
    ] = None,
    values: Annotated[
        str, typer.Option(help="Their numbers of values: one number, or a list taken in turn.")
    ] = "2,2,2,3,3,3,4,5",
    noise_attributes: Annotated[int, typer.Option(help="Attributes that no rule tests.")] = 2,
    classes: Annotated[int, typer.Option(help="The number of classes.")] = 4,
    rules: Annotated[int, typer.Option(help="The number of rules.")] = 60,
    length: _LengthOption = None,
    bayes_rate: Annotated[float, typer.Option(help="The best accuracy possible.")] = 0.786,
    concentration: Annotated[float, typer.Option(help=_CONCENTRATION)] = 5.0,
    seed: _Seed = 1,
    overwrite: _Overwrite = False,
    as_json: JsonOption = False,
) -> None:
    """Write a random universe, by default of the shape in Marrs, Hickey and Black (2010)."""
    from elise.streams.universes.generate import generate_universe

    try:
        sizes = [int(size) for size in values.split(",")]
    except ValueError:
        raise EliseError(f"--values is {values!r}. Give whole numbers, such as 2,3,5.") from None
    universe = generate_universe(**_settings(context, values=sizes))
    _save(universe, out, _command_line(context), overwrite)
    _show([out], [], as_json)


@app.command()
def drift(
    context: typer.Context,
    universe: _UniverseArgument,
    out: _Out,
    change: Annotated[str, typer.Option(help="What drifts: rules, population or both.")] = "rules",
    xcr: Annotated[
        float | None, typer.Option(help="The wanted accuracy of the old best classifier.")
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="UNIVERSE=XCR", help="The same for an earlier universe. Repeatable."),
    ] = None,
    share: Annotated[
        float | None, typer.Option(help="Only relabel rules that cover this share of cases.")
    ] = None,
    relabel: Annotated[int | None, typer.Option(help="Only relabel this many rules.")] = None,
    rules: Annotated[
        int | None, typer.Option(help="The new number of rules.", show_default="as before")
    ] = None,
    length: _LengthOption = None,
    bayes_rate: Annotated[
        float | None, typer.Option(help="The new Bayes rate.", show_default="as before")
    ] = None,
    concentration: Annotated[
        float | None, typer.Option(help=_CONCENTRATION, show_default="5")
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(help="The error allowed.", show_default="0.0002 in an XCR, 0.005 in a share"),
    ] = None,
    seed: _Seed = 1,
    overwrite: _Overwrite = False,
    as_json: JsonOption = False,
) -> None:
    """Write what a universe becomes after a drift."""
    from elise.streams.universes.drift import drift_universe
    from elise.streams.universes.files import read_universe

    earlier = dict(map(_target, against or []))
    drifted = drift_universe(**_settings(context, against=earlier))
    before = [read_universe(name) for name in (universe, *earlier)]  # `out` may be one of them
    _save(drifted, out, _command_line(context), overwrite)
    _show([out], before, as_json)


@app.command()
def triple(
    seed: Annotated[int, typer.Argument(help="The same seed gives the same three.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write them in.")],
    overwrite: _Overwrite = False,
    as_json: JsonOption = False,
) -> None:
    """Write a fresh u1, u2 and u3 with the sizes and rates in Marrs, Hickey and Black (2010)."""
    from elise.core.output import refuse_to_overwrite
    from elise.streams.universes.triple import generate_triple

    files = {out / f"{universe.name}.toml": universe for universe in generate_triple(seed)}
    for path in () if overwrite else files:
        refuse_to_overwrite(path)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EliseError(f"Cannot make the folder {out}: {error.strerror}.") from None
    for path, universe in files.items():
        _save(universe, path, ["triple", str(seed), "--out", str(out)], overwrite)
    _show(list(files), [], as_json)


@app.command()
def describe(
    universes: Annotated[list[str], typer.Argument(help="Universe files, or u1, u2 or u3.")],
    rules: Annotated[bool, typer.Option("--rules", help="List the rules too.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show the exact rates of universes, and the XCR from each to those after it."""
    _show(universes, [], as_json, rules)


@app.command()
def sample(
    universe: _UniverseArgument,
    examples: Annotated[int, typer.Option("--examples", "-n", help="How many to draw.")] = 1000,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The CSV file to write.", show_default="standard output"),
    ] = None,
    seed: _Seed = 1,
    overwrite: _Overwrite = False,
    as_json: JsonOption = False,
) -> None:
    """Draw examples from a universe, as CSV with the class last."""
    from elise.core.output import new_file
    from elise.streams.universes.samples import sample_csv, sample_universe

    if out is None and as_json:
        say_json(sample_universe(universe, examples, seed).to_dict("records"))
    elif out is None:
        sys.stdout.buffer.writelines(sample_csv(universe, examples, seed))
    elif out.suffix.lower() not in ("", ".csv", ".txt"):
        raise EliseError(f"--out is {out}, but a sample is plain CSV. Name the file *.csv.")
    else:
        with new_file(out, overwrite) as scratch, scratch.open("wb") as file:
            file.writelines(sample_csv(universe, examples, seed))
        note(f"Wrote {examples:,} examples to {out}.")
        if as_json:
            say_json({"file": out, "examples": examples})


def _target(text: str) -> tuple[str, float]:
    name, _, rate = text.rpartition("=")
    try:
        return name or text, float(rate if name else "")
    except ValueError:
        raise EliseError(f"--against is {text!r}. Give UNIVERSE=XCR, such as u1=0.3.") from None


def _settings(context: typer.Context, **parsed: Any) -> dict[str, Any]:
    """Return the parameters that decide the universe, named as in the Python function."""
    given = context.params | parsed
    return {key: given[key] for key in given if key not in ("out", "overwrite", "as_json")}


def _command_line(context: typer.Context) -> list[str]:
    """Return the words that make the same universe again."""
    settings = _settings(context)
    words = [str(context.info_name), *filter(None, [settings.pop("universe", None)])]
    for key, value in sorted(settings.items()):
        for item in value if isinstance(value, list | tuple) else [value]:
            words += [] if item is None else [f"--{key.replace('_', '-')}", str(item)]
    return [*words, "--out", str(context.params["out"])]


def _save(universe: Any, out: Path, words: list[str], overwrite: bool) -> None:
    from elise.streams.universes.files import write_universe

    write_universe(universe, out, f"Made by: elise universe {shlex.join(words)}", overwrite)
    note(f"Wrote {out}.")


def _show(
    sources: Sequence[str | Path], before: Sequence[Any], as_json: bool, rules: bool = False
) -> None:
    from elise.streams.universes.describe import describe_universe
    from elise.streams.universes.files import read_universe

    universes = [read_universe(source) for source in sources]
    facts = [describe_universe(u, [*before, *universes[:i]]) for i, u in enumerate(universes)]
    if as_json:
        say_json(facts)
        return
    columns = [_figures(universe) for universe in facts]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    for index, old in enumerate([*before, *universes[:-1]]):
        rates = [f["xcr"][index]["rate"] if index < len(f["xcr"]) else None for f in facts]
        rows.append([f"XCR from {old.name}", *map(percent, rates)])
    say_table(["universe", *(universe["name"] for universe in facts)], rows)
    for universe in facts if rules else []:
        say()
        rows = [[number, *_rule(rule)] for number, rule in enumerate(universe["rules"], 1)]
        say_table(["rule", "covers", "class", "chance", "when"], rows, universe["name"])


def _figures(facts: dict[str, Any]) -> dict[str, object]:
    length = facts["rule_length"]
    return {
        "relevant attributes": len(facts["relevant"]),
        "noise attributes": len(facts["attributes"]) - len(facts["relevant"]),
        "classes": len(facts["classes"]),
        "rules": len(facts["rules"]),
        "rule length": f"{length['shortest']} to {length['longest']}",
        "mean rule length": f"{length['mean']:.2f}",
        "Bayes rate": percent(facts["bayes_rate"]),
        "noise": percent(facts["noise"]),
        "commonest class": percent(facts["default_rate"]),
    }


def _rule(rule: dict[str, Any]) -> list[str]:
    when = " and ".join(f"{name} = {' | '.join(values)}" for name, values in rule["when"].items())
    best = rule["best"]
    return [f"{rule['coverage']:.2%}", best, percent(rule["then"][best]), when or "always"]
