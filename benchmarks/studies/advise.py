"""How good the advice is: python -m benchmarks.studies.advise [PART]...

`best` sets the recommendation beside the best policy of worlds that drift. A policy's worth is its
expected log loss, by a plain loop on other logs of the same world. The regret is the share of
the gap from the best policy to the median that the recommendation leaves. `none` counts the gains
that are claimed with no drift, over the policy that is then the best. LOGS sets how many are drawn.
"""

import os
import sys
from itertools import product

import numpy as np
from sklearn.linear_model import LogisticRegression

import elise
from tests.studies.advice_worlds import READING, log_loss, moments, plain_loop, world

LOGS, ROWS = int(os.environ.get("LOGS", 5)), 30_000
OTHER_LOGS = range(1_000, 1_003)
MODEL = LogisticRegression(solver="newton-cholesky")
LISTS = {
    "every": ["7d", "14d", "28d", "never"],
    "window": ["45d", "90d", "all"],
    "wait": ["3d", "14d", "30d"],
}
WORLDS = {  # the drift, the median delay in days, and the number of attributes
    "slow drift, many attributes": ("slow", 8, 25),
    "slow drift": ("slow", 8, 3),
    "fast drift": ("fast", 8, 3),
    "fast drift, quick labels": ("fast", 2, 3),
    "abrupt drifts": ("abrupt", 8, 3),
}


def advised(log, current):
    return elise.advise(
        log,
        **READING | LISTS,
        learner=MODEL,
        metric="log_loss",
        current=dict(zip(LISTS, current, strict=True)),
        speeds=[],
        base=":memory:",
        jobs=1,
    )


def names(policy):
    return tuple(policy.names[axis] for axis in LISTS)


def expected_loss(log, truth, policy, advice, whole=False):
    """Return it on the rows of the gain or, if `whole`, on those of the choice too."""
    (first, _), (since, until) = map(moments, advice.parts.values())
    since = first if whole else since
    return log_loss(truth, plain_loop(log, MODEL, *policy, since, until, fit_once_at=first))


def covers(log, truth, advice):
    found = advice.findings
    current, chosen = (
        expected_loss(log, truth, names(policy), advice)
        for policy in (found.current.policy, found.challenger.policy)
    )
    return advice.challenger.gain.low <= current - chosen <= advice.challenger.gain.high


def best():
    print("| world | best policy | mean regret | worst | within a tenth | interval covers |")
    print("|---|---|--:|--:|--:|--:|")
    for name, (drift, *shape) in WORLDS.items():
        logs = [world(drift, ROWS, seed, *shape) for seed in range(LOGS)]
        advices = [advised(log, ("28d", "all", "30d")) for log, _ in logs]
        others = [world(drift, ROWS, seed, *shape) for seed in OTHER_LOGS]
        worth = {
            policy: np.mean([expected_loss(*other, policy, advices[0], True) for other in others])
            for policy in product(*LISTS.values())
        }
        least, middle = min(worth.values()), np.median(list(worth.values()))
        losses = np.array([worth[names(a.findings.recommended.policy)] for a in advices])
        regrets = (losses - least) / (middle - least)
        n_covered = sum(covers(*log, advice) for log, advice in zip(logs, advices, strict=True))
        print(
            f"| {name} | {', '.join(min(worth, key=worth.get))} | {regrets.mean():.1%} "
            f"| {regrets.max():.1%} | {(regrets <= 0.1).sum()} of {LOGS} | {n_covered} of {LOGS} |",
            flush=True,
        )


def none():
    print("| current policy, with no drift | gains claimed | false ones | interval covers |")
    print("|---|--:|--:|--:|")
    for current in (("7d", "all", "30d"), ("28d", "all", "30d")):
        n_claimed = n_false = n_covered = 0
        for seed in range(4 * LOGS):
            log, truth = world("none", ROWS // 3, seed)
            advice = advised(log, current)
            n_covered += covers(log, truth, advice)
            if advice.gain.low > 0:
                chosen = names(advice.findings.recommended.policy)
                was, now = (expected_loss(log, truth, p, advice) for p in (current, chosen))
                n_claimed, n_false = n_claimed + 1, n_false + (now >= was)
        of = f" of {4 * LOGS}"
        print(
            f"| {', '.join(current)} | {n_claimed}{of} | {n_false} | {n_covered}{of} |", flush=True
        )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("best", "none"):
        {"best": best, "none": none}[part]()
        print()
