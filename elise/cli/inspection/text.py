"""What `elise inspect` prints about a base, an example and a tree."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from elise.cli.inspection.run import show_run
from elise.cli.inspection.words import count, moment, pairs, say_heading, say_section
from elise.cli.terminal import say
from elise.core.words import counted
from elise.results.wording import percent

if TYPE_CHECKING:
    from elise.report.inspection.life import Event, Life
    from elise.report.inspection.overview import Overview
    from elise.report.inspection.rules import Rules

_EVENTS = {
    "given": "given as an initial example",
    "classified": "classified as {name} by the classifier of episode {episode}",
    "queued": "queued for review",
    "review began": "review began",
    "verified": "verified by the oracle",
    "assumed": "reached the base with the provisional class {name}",
    "arrived": "reached the base as {name}",
    "confirmed": "confirmed as {name}",
    "corrected": "corrected to {name}",
    "learned": "learned as {name} in episode {episode}",
    "too old to learn": "not learned, being older than the window",
    "left the window": "left the window",
    "purged": "purged in episode {episode}",
}
_FATES = {
    "arrived": "its label reached the base",
    "unselected": "nobody asked for its label",
    "untrackable": "its label could not be tracked",
    "pending": "its label has not come",
}


def show(found: Any) -> None:
    shows = {"Overview": _overview, "RunInspection": show_run, "Life": _life, "Rules": _rules}
    shows[type(found).__name__](found)  # type: ignore[operator]


def _overview(base: Overview) -> None:
    failed = f"; {base.n_failed:,} more failed" if base.n_failed else ""
    say(f"{counted(base.n_runs, 'run')} in {counted(base.n_studies, 'study', 'studies')}{failed}.")
    if base.n_runs > 1:
        say_section(
            _title("Studies", len(base.studies), base.n_studies),
            ["study", "scenario", "runs", "ids", "variants", "summaries", "accuracy"],
            map(_study_row, base.studies),
        )
        _runs(base)
    for failure in base.failures:
        variant = f" (such as {pairs(failure['variant'])})" if failure["variant"] else ""
        say(f"\n{counted(failure['runs'], 'run')} of {failure['scenario']} failed{variant}:")
        say(f"  {failure['error']}")
    if base.failures:
        say("The table failures holds each error with its traceback.")


def _study_row(study: dict[str, Any]) -> list[Any]:
    ids = dict.fromkeys(str(study[end]) for end in ("first_run", "last_run"))
    accuracy = dict.fromkeys(percent(study[f"{end}_accuracy"]) for end in ("lowest", "highest"))
    return [
        study["study"] or "-",
        study["scenario"] or "-",
        count(study["runs"]),
        "-".join(ids),
        count(study["variants"]),
        count(study["summaries"] or None),
        " to ".join(accuracy),
    ]


def _runs(base: Overview) -> None:
    """What all the listed runs have in common is said once."""
    columns = _describing(base.runs)
    varying = {name: column for name, column in columns.items() if len(set(column)) > 1}
    common = [f"{name} {cells[0]}" for name, cells in columns.items() if name not in varying]
    accuracies = ("accuracy", "observed_accuracy", "test_accuracy")
    say_section(
        "; ".join([_title("Runs", len(base.runs), base.n_runs), *common]),
        ["run", *varying, "repeat", "accuracy", "observed", "held-out"],
        (
            [run["run_id"], *cells, run["repeat"], *(percent(run[name]) for name in accuracies)]
            for run, *cells in zip(base.runs, *varying.values(), strict=True)
        ),
    )


def _describing(runs: list[dict[str, Any]]) -> dict[str, list[str]]:
    """Return the columns that tell runs apart. A swept value that repeats a name is left out."""
    names = ("study", "stream", "learner", "strategy", "replay_of")
    columns = {name: [str(run[name] or "") for run in runs] for name in names}
    named = list(columns.values())
    for key in dict.fromkeys(key for run in runs for key in run["variant"]):
        if (column := [str(run["variant"].get(key, "")) for run in runs]) not in named:
            columns[f"swept {key}" if key in (*names, "examples") else key] = column
    columns["examples"] = [count(run["examples"]) for run in runs]
    return {name: column for name, column in columns.items() if any(column)}


def _title(what: str, shown: int, in_all: int) -> str:
    return what if shown == in_all else f"{what} (the latest {shown:,}; --limit 0 lists all)"


def _life(life: Life) -> None:
    say_heading(life.run)
    known = "true class" if life.run.as_of is None else "class as delivered"
    facts = [f"{known} {life.true_class}" if life.true_class is not None else "class not known"]
    if life.concept is not None:
        facts.append(f"concept {life.concept}")
    say(f"\nExample {life.example_id}: {', '.join(facts)}")
    say(f"Fate: {life.fate} ({_FATES[life.fate]})")
    if life.probabilities:
        shares = (f"{name} {percent(share)}" for name, share in life.probabilities.items())
        say(f"Probabilities: {', '.join(shares)}")
    if life.offered is False:
        say("Selection: not offered for labelling")
    elif life.queried is not None:
        utility = "" if life.utility is None else f"utility {life.utility:.4g}, "
        say(f"Strategy: {utility}label {'bought' if life.queried else 'not bought'}")
    if life.chance is not None and life.chance < 1:
        say(f"Chance of being labelled: {percent(life.chance)}")
    say_section("Life", ["at", "event"], ([moment(e.at), _event(e)] for e in life.events))
    values = ([name, "(missing)" if v is None else v] for name, v in life.attributes.items())
    say_section("Attributes", ["attribute", "value"], values)


def _event(event: Event) -> str:
    if event.event == "classified" and event.class_name is None:
        return "got no prediction, as nothing had been learned"
    if event.event == "classified" and event.episode is None:
        return f"classified as {event.class_name}, before anything had been learned"
    return _EVENTS[event.event].format(name=event.class_name, episode=event.episode)


def _rules(rules: Rules) -> None:
    say_heading(rules.run)
    say(f"\nAfter episode {rules.episode}, at {moment(rules.at)}, trained again from the base.")
    if rules.difference is None:
        checked = (
            counted(rules.episode, "episode"),
            counted(rules.predictions_checked, "prediction"),
        )
        say(f"It agrees with the stored {' and '.join(checked)}.")
    else:
        say(
            f"WARNING: these may not be the rules that the run used. In episode "
            f"{rules.difference.episode}, {rules.difference.what}. "
            "The base was edited, or written by another version of ELISE."
        )
    say(f"\n{rules.rules}")
