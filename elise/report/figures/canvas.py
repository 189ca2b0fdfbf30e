"""What all figures share: one style, plain text, legends, and axes of time."""

import io
import math
import os
import re
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import dates, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory

from elise.base.reading.run_row import RunRow
from elise.core.arrays import Floats
from elise.core.time import format_moment

# As wide as a column of a paper. On a phone, its text is still about ten pixels high.
WIDTH = 4.8
LINE_HEIGHT = 0.19
INK, GREY, PALE = "#222222", "#777777", "#cccccc"
# Okabe and Ito's colours, which stay apart for colour-blind readers, with Tol's wine and olive
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#882255", "#999933")
MARKERS = "osD^vPX*"

_STYLE = {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.xmargin": 0.01,
    "grid.color": "#e8e8e8",
    "lines.linewidth": 1.5,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.handlelength": 1.7,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.1,
    "legend.labelspacing": 0.3,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0.5,
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
_LETTERS_ACROSS = 58  # of a legend
_LETTERS_IN_A_HANDLE = 6
_UNITS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def styled(salt: str = "elise") -> Iterator[None]:
    """Use our style, whatever the user's is, and put theirs back afterwards."""
    with matplotlib.style.context(["default", _STYLE, {"svg.hashsalt": salt}]):
        yield


class Plot(Figure):
    """A Matplotlib figure with a `heading` and a `caption`, which are not drawn on it."""

    heading = caption = ""

    def savefig(self, fname: Any, **options: Any) -> None:
        """Save as `Figure.savefig` does, but with no date, so that equal plots are equal files."""
        kind = options.get("format")
        if kind is None and isinstance(fname, str | os.PathLike):
            kind = os.path.splitext(fname)[1][1:]
        options.setdefault("metadata", _UNDATED.get(str(kind).lower()))
        with styled(self.heading or "elise"):
            super().savefig(fname, **options)

    def _repr_svg_(self) -> str:
        text = io.StringIO()
        with warnings.catch_warnings():  # the browser draws the text, with fonts of its own
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            self.savefig(text, format="svg")
        return text.getvalue()


def new_plot(
    heading: str, *caption: str, height: float = 2.7, rows: int = 1
) -> tuple[Plot, list[Axes]]:
    """Return a figure and its panels, which lie one above the other."""
    plot = Plot(figsize=(WIDTH, height), layout="constrained")
    plot.heading, plot.caption = heading, " ".join(filter(None, caption))
    return plot, list(plot.subplots(rows, squeeze=False, sharex=True)[:, 0])


def printable(raw: str) -> str:
    """Replace the characters that neither XML nor HTML may hold."""
    return _UNPRINTABLE.sub("\ufffd", raw)


def text(name: object, width: int = 42, lines: int = 2) -> str:
    r"""Return a user's text, wrapped, such that Matplotlib takes none of it for mathematics.

    >>> text("$x_$"), text("a\0b")
    ('\\$x_\\$', 'a�b')
    """
    whole = printable(" ".join(str(name).split()))
    parts = textwrap.wrap(whole, width, break_on_hyphens=False)
    if len(parts) > lines:  # names that are alike tend to differ at the end
        parts = [*parts[: lines - 1], "…" + whole[1 - width :]]
    return "\n".join(parts).replace("$", r"\$")


def legend(axes: Axes, entries: Mapping[str, Artist], title: str = "") -> None:
    """Put a legend above a panel, in as many columns as fit, and make room for it."""
    if not entries:
        return
    labels = [text(name) for name in entries]
    n_columns = max(n for n in range(1, 6) if n == 1 or _letters(labels, n) <= _LETTERS_ACROSS)
    figure = axes.get_figure(root=True)
    assert figure is not None
    box = axes.legend(
        list(entries.values()),
        ["-"] * len(labels),  # a label that starts with "_" would be dropped
        loc="lower left",
        bbox_to_anchor=(0.01, 1),
        bbox_transform=blended_transform_factory(figure.transFigure, axes.transAxes),
        ncols=min(n_columns, len(labels)),
        title=text(title, lines=1) or None,
        title_fontproperties={"weight": "bold"},
        alignment="left",
    )
    for item, label in zip(box.get_texts(), labels, strict=True):
        item.set_text(label)
    heights = np.array_split([label.count("\n") + 1 for label in labels], n_columns)
    n_lines = max(column.sum() for column in heights) + bool(title)
    # In the layout, a wide legend would narrow its panel. A blank title holds its place.
    box.set_in_layout(False)
    axes.set_title(" ", pad=72 * LINE_HEIGHT * (n_lines - 1) + 10)
    figure.set_figheight(figure.get_figheight() + LINE_HEIGHT * n_lines)


def _letters(labels: Sequence[str], n_columns: int) -> int:
    widths = np.array([max(map(len, label.split("\n"))) for label in labels])
    columns = np.array_split(widths, min(n_columns, len(widths)))
    return sum(int(column.max()) + _LETTERS_IN_A_HANDLE for column in columns)


def shares(axis: Axis, label: str) -> None:
    axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):zg}%")
    axis.set_label_text(label)


def counts(axis: Axis, label: str, whole: bool = False) -> None:
    locator = ticker.MaxNLocator(
        5, steps=[1, 2, 2.5, 5, 10], integer=whole, min_n_ticks=1 + (not whole)
    )
    axis.set_major_locator(locator)
    axis.set_major_formatter(lambda value, _: _tick(value, max(map(abs, axis.get_view_interval()))))
    axis.set_label_text(label)


def _tick(value: float, largest: float) -> str:
    scale, suffix = next(
        (
            pair
            for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k"))
            if largest >= 100 * pair[0] or largest >= pair[0] >= 1e6
        ),
        (1, ""),
    )
    return f"{round(value / scale, 9):z,.10g}{suffix if value else ''}".replace("-", "−")


def rank_ticks(worst: float) -> list[int]:
    """Return round ranks, and the first.

    >>> rank_ticks(4.2), rank_ticks(19)
    ([1, 2, 3, 4], [1, 5, 10, 15])
    """
    step = 1 if worst <= 6 else 3 if worst <= 12 else 5 * math.ceil(worst / 30)
    return sorted({1, *range(step, int(worst) + 1, step)})


def name_rows(axes: Axes, names: Sequence[str], width: int = 24) -> None:
    """Label the rows 0, 1, ... from the top, and make the figure as tall as they need."""
    labels = [text(name, width, lines=3) for name in names]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(False, axis="y")
    axes.grid(True, axis="x")
    figure = axes.get_figure(root=True)
    assert figure is not None
    tallest = max(label.count("\n") + 1 for label in labels)
    figure.set_figheight(figure.get_figheight() + len(labels) * (0.17 * tallest + 0.06))


class TimeAxis:
    """Places the times of a run on an axis: as dates in UTC, or else as plain numbers."""

    def __init__(self, run: Mapping[str, Any] | RunRow) -> None:
        self.dated, self._first_at, self._last_at = (
            bool(run["dated"]),
            run["first_at"],
            run["last_at"],
        )
        # Such as Unix seconds that were read as plain numbers, whose ticks would all look alike
        far_off = abs(self._first_at) >= max(1e6, 3 * (self._last_at - self._first_at))
        self._origin = self._first_at if far_off else 0.0

    def __call__(self, times: Any) -> Floats:
        times = np.asarray(times, float)
        if not self.dated:
            return times - self._origin
        return times / 86_400 + dates.date2num(np.datetime64(0, "s"))

    def label(self, axis: Axis, what: str = "Time") -> None:
        """Call this once all is drawn."""
        if not self.dated:
            counts(axis, what + (", counted from the first example" if self._origin else ""))
            return
        locator = dates.AutoDateLocator(tz=UTC, minticks=3, maxticks=7)
        formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%S.%f"]
        zeros = ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M"]
        axis.set_major_locator(locator)
        axis.set_major_formatter(
            dates.ConciseDateFormatter(locator, UTC, formats, zero_formats=zeros, show_offset=False)
        )
        end = max(self._last_at, round(float(axis.get_data_interval()[1] - self(0)) * 86_400))
        first, last = (format_moment(moment, True)[:10] for moment in (self._first_at, end))
        axis.set_label_text(f"{what} (UTC), {first}" + (f" to {last}" if last != first else ""))

    def unit(self, longest: float) -> tuple[float, str]:
        """Return a unit for lengths of time up to `longest`, and words to end a label with."""
        if not self.dated:
            return 1, ""
        name = next((name for name, size in _UNITS.items() if longest >= 2 * size), "seconds")
        return _UNITS[name], f" ({name})"
