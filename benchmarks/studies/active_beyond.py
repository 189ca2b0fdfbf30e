"""Do three of the closing suggestions of Pham et al. (2021) beat their FS.B+pal and FS.F+pal?

    ELISE_DATA=folder python -m benchmarks.studies.active_beyond develop   # D0 to D5, all variants
    ELISE_DATA=folder python -m benchmarks.studies.active_beyond judge     # D6 to D10, the chosen

The setting is that of the paper's Figure 9: latency uniform from 50 to 300, budget 8%, ten
repetitions. Each variant is ranked with the two FS algorithms alone, from 1 (best) to 3.
Change detection is tried without F, whereas the paper would give F an estimated change point.

The folder holds the data sets as streams/NAME.csv.gz. Each suggestion was tuned on D0 to D5, and
its best variant judged once on D6 to D10. With five data sets, the ranks are a description and not
a test. The other columns are accuracy in percent.

                                             rank    D6    D7    D8    D9   D10
    FS.B+pal                                       64.0  56.6  55.8  64.9  68.2
    FS.F+pal                                       63.6  56.9  56.0  64.3  67.7
    FS.F+pal, lifetime = 8                   1.64  66.0  57.6  55.3  68.3  67.8
    FS.F+pal, forgetting early               2.16  64.0  56.4  55.7  63.1  67.8
    S.F+pal, change detection                1.04  73.2  58.5  59.5  71.4  76.8
    control: buy the quickest labels         1.62  67.0  55.5  55.8  69.5  68.8
    control: S.F+pal, the latest 500 labels  1.04  73.3  58.5  60.3  71.1  77.0

Only `lifetime` is built in. Forgetting early loses, and the detector adds nothing to a longer
window.
"""

import os
import sys
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import xlogy
from scipy.stats import rankdata

from elise.learners.capabilities import own_steps
from elise.learners.parzen.learner import Parzen
from elise.scenario.loading import load_scenario
from elise.scenario.playing import play
from elise.studies.papers.pham2021_data import REAL

WINDOW = 500


class ForgetEarly:
    """Forgets labels that last for less than a share of the new one's life, or fades them all."""

    def __init__(self, share=None):
        self.share = share

    def wrap(self, utility, x, view):
        labelled = view.labelled
        overlap = (labelled.classified_at + WINDOW - view.due_at) / (
            view.now + WINDOW - view.due_at
        )
        kept = overlap.clip(0, 1) if self.share is None else overlap >= self.share
        return utility(x, view.reweighted(labelled.weights * kept))


class Quickest:
    """A control: buys the labels that come soonest, whatever they are worth."""

    def utility(self, x, view):
        return view.now - view.due_at


class ChangeDetection(Parzen):
    """Keeps its labels until their error rate rises, and then those classified since."""

    def __init__(self, evidence=5.0):
        super().__init__()
        self.evidence, self.predicted, self.errors = evidence, [], []

    @own_steps
    def steps(self, stretch):
        self.predicted.append((stretch.first_id, stretch.predicted))
        return DetectingSteps(self, super().steps(stretch), stretch)

    def note(self, id_, class_, classified_at):
        first_id, predicted = next(pair for pair in reversed(self.predicted) if pair[0] <= id_)
        self.errors.append((classified_at, predicted[id_ - first_id] != class_))

    def cut(self):
        """Return the likeliest time of a rise, if its log likelihood ratio is large enough."""
        self.errors = sorted(self.errors)[-self.state.most :]
        if len(self.errors) < 8:
            return None
        times, errors = np.array(self.errors).T
        n_before, wrong_before = np.arange(1, len(errors)), errors.cumsum()[:-1]
        n_after, wrong_after = len(errors) - n_before, errors.sum() - wrong_before
        ratios = log_likelihood(wrong_before, n_before) + log_likelihood(wrong_after, n_after)
        ratios -= log_likelihood(errors.sum(), len(errors))
        ratios *= wrong_after / n_after > wrong_before / n_before
        if ratios.max() <= self.evidence:
            return None
        self.errors = []
        return times[ratios.argmax() + 1]


def log_likelihood(wrong, n):
    return xlogy(wrong, wrong / n) + xlogy(n - wrong, 1 - wrong / n)


class DetectingSteps:
    def __init__(self, learner, window, stretch):
        self.learner, self.window, self.stretch = learner, window, stretch
        self.classify, self.observe = window.classify, window.observe

    def learn(self, now, first, last):
        window, labels = self.window, self.stretch.labels
        window.learn(now, first, last)
        for i in self.stretch.taken[first:last]:
            self.learner.note(labels.ids[i], labels.classes[i], labels.classified_at[i])
        if (cut := self.learner.cut()) is not None:
            window.labelled.slide(cut, window.most)
            window.spread.slide(cut, window.most)


def unwindowed(**learner):
    return {"learner": learner, "active.forget": False}


RIVALS = {"FS.B+pal": {"active.simulate": "bagging"}, "FS.F+pal": {}}
VARIANTS = {
    **{f"lifetime {p}": {"active.lifetime": p} for p in (1, 2, 4, 8, 16)},
    **{f"forget early {s}": {"active.wrapper": ForgetEarly(s)} for s in (0.25, 0.5)},
    "forget early, fading": {"active.wrapper": ForgetEarly()},
    **{f"change detection {e}": unwindowed(name=ChangeDetection, evidence=e) for e in (2, 3, 5, 8)},
    "control: quickest labels": {"active.strategy": Quickest, "active.simulate": "none"},
    "control: latest 500 labels": unwindowed(name="parzen"),
}
CHOSEN = [  # of each kind, the best rank on D0 to D5
    "lifetime 8",
    "forget early, fading",
    "change detection 8",
    "control: quickest labels",
    "control: latest 500 labels",
]


@cache
def accuracies(name, data_set):
    paper = {
        "draws": "pham2021",
        "record": "summary",
        "verification": {"distribution": "uniform", "low": 50, "high": 300},
    }
    scenario = load_scenario(
        "active-learning", paper | stream(data_set) | (RIVALS | VARIANTS)[name]
    )
    return [play(scenario, repeat).run["accuracy"] for repeat in range(10)]


def stream(label):
    real = next((data_set for data_set in REAL if data_set.label == label), None)
    if real is None:
        return {"stream": {"synthetic": label.lower()}}
    table = {"file": Path(os.environ["ELISE_DATA"], "streams", f"{real.name}.csv.gz")}
    if real.static:
        table |= {"induced_drift": True, "seed": real.seed}
    return {"stream": table, "seed": real.seed}


def show(names, data_sets):
    print("| variant |", " | ".join(data_sets), "| rank | better FS |")
    print("|---|" + "--:|" * (len(data_sets) + 2))
    for name in [*RIVALS, *names]:
        scores = np.array([[accuracies(n, d) for d in data_sets] for n in [name, *RIVALS]])
        own, *rivals = rankdata(-scores, axis=0).mean(axis=(1, 2))
        ranks = " | " if name in RIVALS else f"{own:.2f} | {min(rivals):.2f}"
        percents = " | ".join(f"{100 * mean:.1f}" for mean in scores[0].mean(axis=1))
        print(f"| {name} | {percents} | {ranks} |", flush=True)


if __name__ == "__main__":
    stage, *names = sys.argv[1:]
    if stage == "judge":
        show(names or CHOSEN, [f"D{number}" for number in range(6, 11)])
    else:
        show(names or VARIANTS, [f"D{number}" for number in range(6)])
