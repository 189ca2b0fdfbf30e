"""A made-up year of card payments and chargebacks, as the two files that a fraud team would have.

Fraudsters move from one kind of merchant to the next, and use a stolen card for some weeks. Late in
the year a new wave begins in grocery shops. Only fraud is ever reported.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from elise.core.arrays import Floats, Ints
from elise.core.errors import EliseError
from elise.core.limits import refuse_above

_FIRST_DAY = pd.Timestamp("2025-01-01")
_DAYS = 365
_MERCHANTS = ("electronics", "travel", "fuel", "games", "clothes", "groceries")
_PAYMENTS_PER_CARD = 120
_SHARE_STOLEN, _DAYS_STOLEN = 0.2, 45
_NEW_WAVE_FROM = 325  # day
_MEDIAN_DELAY, _LONGEST_DELAY = 12, 45  # days
_MOST_ROWS = 20_000_000


class MadeUpLog(NamedTuple):
    payments: pd.DataFrame
    chargebacks: pd.DataFrame


def make_log(rows: int = 40_000, seed: int = 1) -> MadeUpLog:
    """Return a year of invented payments, and the chargebacks that had come by its end.

    The column `score` is that of a model which is brought up to date every quarter.

    >>> payments, chargebacks = make_log(rows=1_000)
    >>> len(payments), list(chargebacks.columns)
    (1000, ['payment', 'reported_at'])
    """
    if not all(type(number) is int for number in (rows, seed)) or rows < 1 or seed < 0:
        raise EliseError("rows and seed are whole numbers: rows from 1, and seed from 0.")
    refuse_above(_MOST_ROWS, rows, "rows", "Use fewer.")
    rng = np.random.default_rng(seed)
    days = np.sort(rng.uniform(0, _DAYS, rows))
    n_cards = max(1, rows // _PAYMENTS_PER_CARD)
    cards, merchants = rng.integers(0, n_cards, rows), rng.integers(0, len(_MERCHANTS), rows)
    size, distance = rng.normal(size=(2, rows))
    online = rng.random(rows) < 0.35

    steady = -6.6 + 0.4 * size + 1.1 * distance + 1.0 * online
    stolen_at = rng.uniform(-_DAYS_STOLEN, _DAYS, n_cards)[cards]
    is_stolen = (rng.random(n_cards) < _SHARE_STOLEN)[cards]
    is_stolen &= (stolen_at < days) & (days < stolen_at + _DAYS_STOLEN)
    chances = expit(steady + _targeted(merchants, days) + 4.0 * is_stolen)
    in_new_wave = (days > _NEW_WAVE_FROM) & (merchants == len(_MERCHANTS) - 1) & ~online
    is_fraud = rng.random(rows) < np.maximum(chances, 0.2 * in_new_wave)
    delays = _MEDIAN_DELAY * rng.lognormal(0, 0.6, rows)
    reported = days + np.where(delays < _LONGEST_DELAY, delays, delays % _LONGEST_DELAY)
    is_reported = is_fraud & (reported <= days[-1])

    payments = pd.DataFrame(
        {
            "payment": np.arange(1, rows + 1),
            "paid_at": _moments(days),
            "card": [f"c{card:05}" for card in cards],
            "merchant": np.array(_MERCHANTS)[merchants],
            "channel": np.where(online, "online", "shop"),
            "amount": np.exp(3.8 + size).round(2),
            "distance_km": np.exp(2 + distance).round(1),
            "score": expit(steady + _targeted(merchants, days // 92 * 92) + 0.4).round(5),
        }
    )
    chargebacks = pd.DataFrame(
        {
            "payment": payments["payment"][is_reported],
            "reported_at": _moments(reported)[is_reported],
        }
    )
    return MadeUpLog(payments, chargebacks.sort_values("reported_at", ignore_index=True))


def _targeted(merchants: Ints, days: Floats) -> Floats:
    """Return the added log odds. Each kind of merchant has its season, in turn."""
    peaks = merchants * _DAYS / (len(_MERCHANTS) - 2)
    return 2.8 * np.exp(-0.5 * ((days - peaks) / 55) ** 2)


def _moments(days: Floats) -> pd.DatetimeIndex:
    return (_FIRST_DAY + pd.to_timedelta(days, unit="D")).round("s")
