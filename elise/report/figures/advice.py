"""What a search found: each choice alone, and the score against period and label speed."""

import numpy as np

from elise.report.figures import canvas
from elise.report.figures.canvas import COLOURS, GREY, INK, Plot
from elise.results.wording import SHARES
from elise.studies.advice.findings import SearchFindings, Worth
from elise.studies.advice.tables import policy_title
from elise.studies.advice.wording import TITLES

_BLUE = COLOURS[0]


def choices_alone(found: SearchFindings) -> Plot:
    rows = {
        f"{TITLES[axis]} {worth.policy.names[axis]}": worth.gain
        for axis, worth in found.alone.items()
        if worth.trial
    }
    if len(found.alone) > 1:
        rows["all together"] = found.challenger.gain
    measure = found.design.measure
    title = "Saving per example" if measure.metric == "cost" else f"Gain in {measure}"
    caption = "The current policy with one change, on rows that the choice never saw."
    with canvas.styled():
        plot, [axes] = canvas.new_plot(title, caption, "Bars are 95% intervals.", height=0.9)
        for row, (name, gain) in enumerate(rows.items()):
            colour = INK if name == "all together" else _BLUE
            axes.hlines(row, gain.low, gain.high, color=colour)
            axes.plot(gain.value, row, "o", color=colour)
        axes.axvline(0, color=GREY, lw=1)
        axes.margins(x=0.05)
        canvas.name_rows(axes, list(rows))
        (canvas.shares if measure.metric in SHARES else canvas.counts)(
            axes.xaxis, canvas.text(title)
        )
    return plot


def against_period(found: SearchFindings) -> Plot:
    own = [worth.policy for worth in found.periods].index(found.recommended.policy)
    caption = f"The {policy_title(found)}, in black, on other schedules."
    return _against(found, found.periods, own, "every", "Retrain every", caption)


def against_speed(found: SearchFindings) -> Plot:
    caption = "Labels as they come now are in black. Each speed has its own best wait and decision."
    return _against(found, found.speeds, 0, "speed", "Label delays", caption)


def _against(
    found: SearchFindings, worths: list[Worth], base: int, axis: str, label: str, caption: str
) -> Plot:
    measure = found.design.measure
    title = str(measure)[0].upper() + str(measure)[1:]
    heading = f"{title} against {'period' if axis == 'every' else 'label speed'}"
    values = np.array([worth.trial.value if worth.trial else np.nan for worth in worths])
    margins = np.array([worth.gain.high - worth.gain.value for worth in worths])
    places = np.arange(len(worths))
    with canvas.styled():
        bars = (
            "Bars are 95% intervals of the gap to it."
            if axis == "every"
            else ("Bars are 95% intervals of the gap to the first.")
        )
        plot, [axes] = canvas.new_plot(heading, caption, bars)
        axes.axhline(values[base], color=GREY, lw=1, ls=":")
        axes.vlines(places, values - margins, values + margins, color=_BLUE)
        axes.plot(places, values, "o", color=_BLUE)
        axes.plot(base, values[base], "o", color=INK, markersize=7)
        axes.set_xticks(places, [canvas.text(getattr(w.policy, axis).name, 10) for w in worths])
        axes.set_xlim(-0.5, len(worths) - 0.5)
        axes.set_xlabel(label)
        label_axis = canvas.shares if measure.metric in SHARES else canvas.counts
        label_axis(axes.yaxis, canvas.text(title, width=28))
    return plot
