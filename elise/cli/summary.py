"""What `elise run` prints about the runs that it stored."""

from elise.api.result import Result
from elise.base.tables import table_rows
from elise.cli.terminal import percent, say, say_json, say_table


def show_result(result: Result, as_json: bool) -> None:
    runs = table_rows(result.store, "runs", result.run_ids)
    if as_json:
        say_json({"base": result.store.path, "runs": runs})
        return
    say_table(["run", "accuracy"], [[run["run_id"], percent(run["accuracy"])] for run in runs])
    say()
