"""elise scenarios"""

from typing import Annotated

import typer

from elise.cli.terminal import JsonOption, say, say_json, say_table
from elise.core.errors import EliseError, suggest


def command(
    name: Annotated[str | None, typer.Argument(help="Print this scenario's file.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the built-in scenarios, or print one to start your own from."""
    from elise.core.shipped import shipped

    texts = {key: path.read_text("utf-8") for key, path in shipped("scenarios").items()}
    if name is not None and name not in texts:
        raise EliseError(f"There is no built-in scenario {name!r}. {suggest(name, texts)}")
    summaries = {key: text.partition("\n")[0].lstrip("# ") for key, text in texts.items()}
    if as_json:
        say_json(summaries if name is None else {name: texts[name]})
    elif name is None:
        say_table(["scenario", "what it shows"], summaries.items())
    else:
        say(texts[name].rstrip())
