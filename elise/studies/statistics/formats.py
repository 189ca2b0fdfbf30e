"""Writing a table as LaTeX, Markdown or CSV, such that a user's names stay text."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator

from elise.core.output import spreadsheet_text
from elise.studies.statistics.caption import BETTER, OVERSPENT, WORSE
from elise.studies.statistics.table import Cell, Row, ScoreTable

_LETTERS_ACROSS = 72  # of small type, on the narrow page of the article class
_LETTERS_BETWEEN = 2
_LETTERS_IN_A_HEAD = 13

_GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδζηθικμνξπρστυφχψω"
}
_MATH = {
    WORSE: r"\bullet", BETTER: r"\circ", OVERSPENT: r"\dagger", "±": r"\pm", "−": "-",
    "≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "≠": r"\neq", "∞": r"\infty", "→": r"\rightarrow",
    "ε": r"\varepsilon", "λ": r"\lambda", "Λ": r"\Lambda",
    **{letter: f"\\{name}" for letter, name in _GREEK.items()},
    **{letter: f"\\{_GREEK[letter.lower()].title()}" for letter in "ΓΔΘΞΠΦΨΩ"},
    "Σ": r"\Sigma",
}  # fmt: skip
_TEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"${command}$" for letter, command in _MATH.items()}
    | {letter: f"{{{letter}}}" for letter in "[]*"}  # after \\ they would be its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "–": "--",
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]|(?<=\w):(?=//)|@")


def latex(table: ScoreTable) -> str:
    """Methods that would not fit across a page go on below, under a head of their own."""
    n_titles = max(1, len(table.settings))
    blocks = list(_blocks(table))
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{tex(table.caption)}}}",
        r"\smallskip",
        rf"\begin{{tabular}}{{{'l' * n_titles}{'r@{}l' * max(map(len, blocks))}}}",
        r"\toprule",
    ]
    for block in blocks:
        heads = [rf"\multicolumn{{2}}{{c}}{{{_tex_head(table.methods[i])}}}" for i in block]
        lines += [_tex_line([*map(_tex_head, table.settings or [""]), *heads]), r"\midrule"]
        for row in _without_repeats(table.body):
            titles = map(tex, row.titles or ["Mean"])
            lines.append(_tex_line([*titles, *(_tex_cell(row.cells[i]) for i in block)]))
        if table.foot:
            lines.append(r"\midrule")
        for row in table.foot:
            title = rf"\multicolumn{{{n_titles}}}{{l}}{{{tex(row.titles[0])}}}"
            lines.append(_tex_line([title, *(_tex_cell(row.cells[i]) for i in block)]))
        lines.append(r"\bottomrule" if block is blocks[-1] else r"\midrule[\heavyrulewidth]")
    return "\n".join([*lines, r"\end{tabular}", r"\end{table}", ""])


def tex(text: str) -> str:
    r"""Return LaTeX that prints a text.

    >>> print(tex("R&D_1 at 5%, α--"))
    R\&D\_1 at 5\%, $\alpha$-{}-
    """
    pieces = _LIGATURE.sub("\\1\n", _one_line(text)).translate(_TEX)
    return pieces.replace("\n", "{}")


def _one_line(text: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return unicodedata.normalize("NFC", " ".join(printable.split()))


def _wrapped(name: str) -> list[str]:
    return textwrap.wrap(name, _LETTERS_IN_A_HEAD, break_long_words=False) or [""]


def _tex_head(name: str) -> str:
    lines = [tex(line) for line in _wrapped(name)]
    if len(lines) == 1:
        return lines[0]
    return r"\begin{tabular}[b]{@{}c@{}}" + r"\\".join(lines) + r"\end{tabular}"


def _tex_cell(cell: Cell) -> str:
    """Marks have a column of their own, so that the figures line up."""
    text = rf"\textbf{{\boldmath {tex(cell.text)}}}" if cell.bold else tex(cell.text)
    marks = "".join(_MATH[mark] for mark in cell.marks)
    return f"{text} & $^{{{marks}}}$" if marks else f"{text} &"


def _tex_line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _without_repeats(rows: list[Row]) -> Iterator[Row]:
    """Of two settings, the first is named only where it changes."""
    for before, row in zip([None, *rows], rows, strict=False):
        same = before is not None and len(row.titles) == 2 and before.titles[0] == row.titles[0]
        yield Row(["", row.titles[1]], row.cells) if same else row


def _blocks(table: ScoreTable) -> Iterator[list[int]]:
    """Yield the columns of as few equal blocks as fit across a page."""

    def width(head: str, texts: list[str]) -> int:
        return max(map(len, [*_wrapped(head), *texts])) + _LETTERS_BETWEEN

    titles = [
        width(name, [row.titles[i] for row in table.body]) for i, name in enumerate(table.settings)
    ]
    room = _LETTERS_ACROSS - max(sum(titles), width("", [row.titles[0] for row in table.foot]))
    widths = [
        width(name, [row.cells[i].text for row in table.body])
        for i, name in enumerate(table.methods)
    ]
    widest = sorted(widths, reverse=True)
    most = max(n for n in range(1, len(widths) + 1) if n == 1 or sum(widest[:n]) <= room)
    size = -(-len(widths) // -(-len(widths) // most))
    for start in range(0, len(widths), size):
        yield list(range(len(widths)))[start : start + size]


def markdown(table: ScoreTable) -> str:
    def text(name: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", _one_line(name))

    def cell(cell: Cell) -> str:
        return f"{f'**{cell.text}**' if cell.bold else cell.text} {cell.marks}".strip()

    heads = table.settings or [""]
    rows = [list(map(text, [*heads, *table.methods]))]
    rows.append([*("---" for _ in heads), *("--:" for _ in table.methods)])
    for row in [*table.body, *table.foot]:
        titles = [*(row.titles or ["Mean"]), ""][: len(heads)]
        rows.append([*map(text, titles), *map(cell, row.cells)])
    lines = [f"| {' | '.join(cells)} |" for cells in rows]
    return "\n".join([*lines, "", text(table.caption), ""])


def csv(table: ScoreTable) -> str:
    def guarded(value: object) -> object:
        return spreadsheet_text(value) if isinstance(value, str) else value

    lines = table.figures.map(guarded).rename(columns=guarded)
    return lines.to_csv(index=False, lineterminator="\n")
