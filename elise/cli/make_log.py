"""elise make-log"""

from pathlib import Path
from typing import Annotated

import typer

from elise.cli.terminal import say
from elise.core.output import new_file, refuse_to_overwrite


def command(
    folder: Annotated[Path, typer.Argument(help="Where to write the two files.")] = Path(),
    rows: Annotated[int, typer.Option("--rows", metavar="N", help="Payments in all.")] = 40_000,
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="Fixes the draws.")] = 1,
) -> None:
    """Write a made-up year of payments and chargebacks, to try the commands on."""
    from elise.streams.synthetic.payments_log import make_log

    tables = {folder / f"{name}.csv": t for name, t in make_log(rows, seed)._asdict().items()}
    for path in tables:
        refuse_to_overwrite(path)
    for path, table in tables.items():
        with new_file(path) as scratch:
            table.to_csv(scratch, index=False)
        say(f"{path}: {len(table):,} rows")
