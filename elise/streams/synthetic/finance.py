"""Invented loans and card payments, in which a rare class gathers in a few risky segments.

The attributes are independent. An example takes the risk of the first segment that it falls in.
Each drift point moves on to the next pattern of segments, and the first follows the last.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from elise.core.arrays import Floats, Mask
from elise.streams.schema import Attribute, Schema
from elise.streams.synthetic.generated import Generated


@dataclass(frozen=True)
class Skewed:
    """A log-logistic number: mostly near the median, with a long upper tail."""

    median: float
    skew: float
    decimals: int = 0

    def __call__(self, uniforms: Floats) -> Floats:
        inner = 0.0005 + 0.999 * uniforms  # no absurd extremes
        return (self.median * (inner / (1 - inner)) ** self.skew).round(self.decimals)


@dataclass(frozen=True)
class Whole:
    """A whole number, uniform from `low` to `high`."""

    low: int
    high: int

    def __call__(self, uniforms: Floats) -> Floats:
        return np.floor(self.low + uniforms * (self.high - self.low + 1))


class Nominal:
    """Named values and their shares."""

    def __init__(self, **shares: float) -> None:
        self.values = tuple(sorted(shares))
        self._bounds = np.cumsum([shares[value] for value in self.values])[:-1]

    def __call__(self, uniforms: Floats) -> Floats:
        return sum((uniforms >= bound for bound in self._bounds), np.zeros(len(uniforms)))


class Segment(NamedTuple):
    risk: float
    conditions: Mapping[str, str]  # a nominal value, or a limit such as "<500" or ">20"


def _segment(risk: float, **conditions: str) -> Segment:
    return Segment(risk, conditions)


Distributions = Mapping[str, Skewed | Whole | Nominal]


def _schema(columns: Distributions, classes: tuple[str, str]) -> Schema:
    attributes = (Attribute(name, getattr(draw, "values", None)) for name, draw in columns.items())
    return Schema(tuple(attributes), classes)


class Segmented(Generated):
    """Two classes, of which the first is the rare one."""

    positive = 0

    columns: ClassVar[Distributions]
    patterns: ClassVar[tuple[tuple[Segment, ...], ...]]
    background_risk: ClassVar[float]

    def describe(self, uniforms: Floats, times: Floats) -> Floats:
        draws = zip(self.columns.values(), uniforms.T, strict=True)
        return np.column_stack([draw(column) for draw, column in draws])

    def probabilities(self, codes: Floats, times: Floats) -> Floats:
        risks = np.full(len(codes), self.background_risk)
        in_force = (self.concepts(times) - 1) % len(self.patterns)
        for index, pattern in enumerate(self.patterns):
            rows = in_force == index
            for segment in reversed(pattern) if rows.any() else ():
                risks[rows & self._covers(segment, codes)] = segment.risk
        return np.column_stack([risks, 1 - risks])

    def _covers(self, segment: Segment, codes: Floats) -> Mask:
        covered = np.ones(len(codes), dtype=bool)
        for name, condition in segment.conditions.items():
            column, draw = codes[:, self.schema.names.index(name)], self.columns[name]
            if isinstance(draw, Nominal):
                covered &= column == draw.values.index(condition)
            else:
                covered &= {"<": np.less, ">": np.greater}[condition[0]](
                    column, float(condition[1:])
                )
        return covered


class Loans(Segmented):
    """Loan applications, of which about 10% default."""

    name = "loans"
    columns: ClassVar[Distributions] = {
        "amount": Skewed(8_000, 0.4, decimals=-2),
        "income": Skewed(42_000, 0.25, decimals=-2),
        "credit_score": Whole(450, 849),
        "age": Whole(21, 70),
        "region": Nominal(north=0.25, east=0.2, south=0.3, west=0.25),
        "purpose": Nominal(business=0.15, car=0.3, debt=0.25, home=0.3),
        "employment": Nominal(permanent=0.6, self_employed=0.2, temporary=0.2),
    }
    schema = _schema(columns, ("default", "repaid"))
    n_uniforms = len(columns)
    background_risk = 0.012
    patterns = (
        (
            _segment(0.9, credit_score="<520", amount=">10000"),
            _segment(0.8, credit_score="<600", employment="temporary", purpose="debt"),
            _segment(0.25, credit_score="<520"),
        ),
        (
            _segment(0.9, income="<32000", employment="self_employed"),
            _segment(0.8, region="north", purpose="business"),
            _segment(0.15, income="<27000"),
        ),
        (
            _segment(0.9, age="<32", purpose="car"),
            _segment(0.8, amount=">18000", region="east"),
            _segment(0.15, amount=">18000"),
        ),
    )


class Payments(Segmented):
    """Card payments, of which about 2% are fraud."""

    name = "payments"
    columns: ClassVar[Distributions] = {
        "amount": Skewed(40, 0.65, decimals=2),
        "hour": Whole(0, 23),
        "card_age_days": Skewed(500, 0.45),
        "distance_km": Skewed(8, 0.9, decimals=1),
        "channel": Nominal(atm=0.1, online=0.35, shop=0.55),
        "merchant": Nominal(electronics=0.1, fuel=0.2, groceries=0.4, leisure=0.2, travel=0.1),
        "country": Nominal(abroad=0.12, home=0.88),
    }
    schema = _schema(columns, ("fraud", "legitimate"))
    n_uniforms = len(columns)
    background_risk = 0.002
    patterns = (
        (
            _segment(0.9, channel="online", country="abroad", amount=">80"),
            _segment(0.8, merchant="electronics", amount=">250"),
            _segment(0.12, channel="online", country="abroad"),
        ),
        (
            _segment(0.9, channel="atm", distance_km=">50"),
            _segment(0.8, card_age_days="<150", merchant="travel"),
            _segment(0.06, card_age_days="<150"),
        ),
        (
            _segment(0.9, hour="<4", merchant="leisure", channel="online"),
            _segment(0.8, amount="<5", merchant="groceries", channel="online"),
            _segment(0.1, amount="<5"),
        ),
    )
