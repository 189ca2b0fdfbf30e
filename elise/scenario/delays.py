"""The tables [verification], [administration] and [arrivals]."""

from numbers import Real
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from elise.core.errors import EliseError, suggest
from elise.lifecycle import delays, distributions
from elise.lifecycle.conditions import Condition
from elise.lifecycle.distributions import Distribution
from elise.lifecycle.functions import UserFunction
from elise.lifecycle.timetable import Ticks, Timetable
from elise.scenario.conditions import When
from elise.scenario.plugins import resolve, split
from elise.scenario.settings import Moment, Plugin, Settings, Span, moment, span
from elise.scenario.world import World

# The keys that each distribution needs, and those that it may have
_KEYS = {
    "constant": ((), ("mean",)),
    "exponential": (("mean",), ()),
    "normal": (("mean",), ("sd", "spread")),
    "uniform": (("low", "high"), ()),
    "never": ((), ()),
}
_PARAMETERS = ("mean", "sd", "spread", "low", "high")
_GAPS_AT_ONCE = 2**16  # so that only the times take memory


class Drawn(Settings):
    """A distribution: ours by name, one of scipy.stats by name or as an object, or a function.

    A bare number or duration is short for a constant, and anything else for `distribution`.
    """

    model_config = ConfigDict(extra="allow")  # a SciPy distribution has keys of its own

    distribution: Plugin = "constant"
    """Or `exponential`, `normal`, `uniform`, `never`, a function, or a name in `scipy.stats`, whose
    shape parameters, `loc` and `scale` are then keys.

    From Python, a frozen SciPy distribution will do too.
    """
    mean: Span | None = None
    """A span, for `constant`, `exponential` and `normal`."""
    sd: Span | None = None
    """A span, for `normal`."""
    spread: Literal["narrow", "wide", "marrs2010"] | None = None
    """In place of `sd`: `"narrow"` (19.2% of the mean), `"wide"` (25.8%), or by default
    `"marrs2010"`.

    That is narrow up to a mean of 500, wide from 2000, and in between otherwise, which gives the
    paper's 96 and 516.
    """
    low: Span | None = None
    """The shortest span, for `uniform`."""
    high: Span | None = None
    """The longest span, for `uniform`."""

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        if isinstance(value, Drawn):
            return value.as_table()
        return cls._with_parameters(value) if isinstance(value, dict) else delay_table(value)

    @classmethod
    def _with_parameters(cls, table: dict[str, Any]) -> dict[str, Any]:
        """Put the keys that are for a user's function into one table with its name."""
        if "name" in table and "distribution" not in table:
            table = {"distribution" if key == "name" else key: table[key] for key in table}
        given = table.get("distribution")
        plugin = given if isinstance(given, dict) else {"name": given}
        name = plugin.get("name")
        if not (callable(name) or (isinstance(name, str) and ":" in name)):
            is_ours = isinstance(given, dict) and name is not None
            return split(plugin)[1] | table | {"distribution": name} if is_ours else table
        theirs = {k: v for k, v in table.items() if k in _PARAMETERS or k not in cls.model_fields}
        theirs = {key: value for key, value in theirs.items() if value is not None}
        ours = {key: value for key, value in table.items() if key not in theirs}
        return ours | {"distribution": plugin | theirs}

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        name = self.distribution if isinstance(self.distribution, str) else "a function or object"
        needed, optional = self._keys()
        given = [key for key in _PARAMETERS if getattr(self, key) is not None]
        for key in [*(self.model_extra or ()), *given]:
            if key not in needed + optional:
                others = [k for k in type(self).model_fields if k not in _PARAMETERS]
                valid = suggest(key, [*needed, *optional, *others])
                raise ValueError(f"unknown key {key!r} for the distribution {name!r}. {valid}")
        if self.sd is not None and self.spread is not None:
            raise ValueError("give either sd or spread, not both")
        return self

    def _keys(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        name, _ = split(self.distribution)
        if not isinstance(name, str) or ":" in name:
            if not (isinstance(name, str) or callable(name) or hasattr(name, "mean")):
                raise ValueError(f"distribution should be a name or a function; found {name!r}")
            return (), ()
        if name in _KEYS:
            return _KEYS[name]
        family = _scipy_family(name)
        shapes = tuple(family.shapes.replace(" ", "").split(",")) if family.shapes else ()
        return shapes, ("loc", "scale")

    def source(self, world: World, key: str) -> Distribution | UserFunction:
        stream, table = world.stream, self.as_table()
        # Not checked with the other keys, since a sweep may yet supply these.
        if missing := [name for name in self._keys()[0] if name not in table]:
            needs = " and ".join(missing)
            raise EliseError(f"{key}: the distribution {self.distribution!r} needs {needs}.")

        def length(name: str) -> float:
            return span(getattr(self, name) or 0, stream.dated, f"{key}.{name}")

        match self.distribution:
            case "constant":
                return distributions.constant(length("mean"))
            case "never":
                return distributions.constant(np.inf)
            case "exponential":
                return distributions.exponential(length("mean"))
            case "normal":
                preset = distributions.preset_sd(self.spread or "marrs2010", length("mean"))
                sd = preset if self.sd is None else length("sd")
                return distributions.normal(length("mean"), sd)
            case "uniform":
                if length("low") > length("high"):
                    raise EliseError(f"{key}: low is above high. Swap them.")
                return distributions.uniform(length("low"), length("high"))
            case str(name) if ":" not in name:
                return self._from_scipy(name, stream.dated, key)
        name, parameters = split(self.distribution)
        given = resolve(name)
        if isinstance(given, type) or not hasattr(given, "mean"):
            return world.function(self.distribution, key, "distribution")
        if parameters:
            raise EliseError(
                f"{key}.{next(iter(parameters))} cannot be given to a distribution that is "
                "already made. Set it there, or name one of scipy.stats."
            )
        return distributions.from_scipy(given)

    def _from_scipy(self, name: str, dated: bool, key: str) -> Distribution:
        shapes, others = self._keys()
        parameters = {k: value for k, value in self.as_table().items() if k in shapes + others}
        if dated and "scale" not in parameters:
            raise EliseError(f"{key}: the times are date-times, so give a scale such as '1d'.")
        for parameter, value in parameters.items():
            if hasattr(value, "total_seconds"):
                value = f"{value.total_seconds():f}s"
            if parameter in others and (isinstance(value, str) or _is_number(value)):
                parameters[parameter] = span(value, dated, f"{key}.{parameter}")
            elif not (_is_number(value) or (parameter in shapes and _are_numbers(value))):
                raise EliseError(f"{key}.{parameter} should be a number; found {value!r}.")
        # SciPy's discrete families have no scale, so both are applied here.
        loc, scale = parameters.get("loc", 0), parameters.get("scale", 1)
        standard = _scipy_family(name)(**{shape: parameters[shape] for shape in shapes})
        median = standard.ppf(0.5)
        if np.ndim(median) or not (np.isfinite(median) and scale > 0):
            raise EliseError(f"{key}: {name} is not defined for {parameters}. See SciPy's docs.")
        return distributions.from_scipy(standard, loc, scale)


def delay_table(value: Any) -> dict[str, Any]:
    """Return the table that a bare value is short for.

    >>> delay_table("30d"), delay_table("never")
    ({'mean': '30d'}, {'distribution': 'never'})
    """
    if isinstance(value, str):
        drawn = value in _KEYS or ":" in value
    else:
        drawn = callable(value) or (hasattr(value, "mean") and not np.isscalar(value))
    return {"distribution" if drawn else "mean": value}


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _are_numbers(value: Any) -> bool:
    """A shape may be a list, as the chances of `poisson_binom` are."""
    return isinstance(value, list) and all(map(_is_number, value))


def _scipy_family(name: str) -> Any:
    from scipy import stats

    kinds = (stats.rv_continuous, stats.rv_discrete)
    families = {key: value for key, value in vars(stats).items() if isinstance(value, kinds)}
    if name not in families:
        raise ValueError(f"unknown distribution {name!r}. {suggest(name, [*_KEYS, *families])}")
    return families[name]


class Case(Drawn):
    """The delay of the examples that match `when`.

    >>> Case(when={"class": "fraud"}, distribution="exponential", mean="20d").when.class_
    'fraud'
    """

    when: When
    """The examples that have this delay: a `When`."""


class Delay(Drawn):
    """A delay for each example. A bare span is short for a constant one.

    Delays are cut off at zero. `administration` adds to `verification`, or to a log's own delays.

    >>> Delay(mean="30d", cases=[Case(when={"class": "fraud"}, mean="5d")]).cases[0].mean
    '5d'
    """

    cases: list[Case] = Field(default_factory=list)
    """Tables with a `when` and a distribution of their own. The first match wins."""
    round: bool = False
    """Round to whole time units."""
    trend: list[Annotated[list[Moment], Field(min_length=2, max_length=2)]] | None = None
    """Pairs of a moment and a factor on the delay, joined by straight lines."""
    speed: Annotated[float, Field(gt=0)] = 1.0
    """Divides every delay, so 2 halves them. It is the only key of `[verification]` that a log
    takes.

    In a log it also shortens the wait for silence, and the same rows are scored.
    """

    @property
    def only_speeds_up(self) -> bool:
        """Whether it gives no delay of its own, and so can change those of a log."""
        return self.as_table().keys() == {"speed"}

    def build(self, world: World, key: str) -> delays.DelayRule:
        cases = [
            delays.DelayCase(
                case.when.build(world.stream, f"{key}.cases.{number}.when"),
                case.source(world, f"{key}.cases.{number}"),
            )
            for number, case in enumerate(self.cases)
        ]
        cases.append(delays.DelayCase(Condition(), self.source(world, key)))
        trend = self._trend(world.stream.dated, key)
        return delays.DelayRule(key, tuple(cases), trend, self.round, self.speed)

    def _trend(self, dated: bool, key: str) -> Any:
        if not self.trend:
            return None
        times = [moment(time, dated, f"{key}.trend") for time, _ in self.trend]
        factors = [factor for _, factor in self.trend]
        if times != sorted(set(times)) or any(isinstance(f, str) or f < 0 for f in factors):
            raise EliseError(
                f"{key}.trend is {self.trend}. Give pairs of a time and a factor of zero or more, "
                "in rising order of time."
            )
        return np.array(times), np.array(factors)


class Arrivals(Drawn):
    """The gaps between examples, where there is no `stream.time`.

    A function is given the time of the example before.

    >>> Arrivals(distribution="exponential", mean=2).mean
    2.0
    """

    round: bool = False
    """Round each gap to whole time units."""

    def build(self, world: World) -> Timetable:
        """Return the times of the examples after the initial ones. The first is at time 1."""
        stream, seeds = world.stream, world.seeds
        n_examples = stream.n_rows - stream.n_initial
        source = self.source(world, "arrivals")
        if isinstance(source, UserFunction):
            times = np.ones(n_examples)
            for row in range(1, n_examples):
                gap = source.ask(float(times[row - 1]), stream.n_initial + row + 1)
                times[row] = times[row - 1] + (np.rint(gap) if self.round else gap)
        elif source.quantile is None:
            gap = 1 if self.mean is None and source.mean == 0 else source.mean
            times = Ticks(1.0, float(np.rint(gap)) if self.round else gap, n_examples)  # type: ignore[assignment]
        else:
            times = np.ones(n_examples)
            for start in range(1, n_examples, _GAPS_AT_ONCE):
                stop = min(start + _GAPS_AT_ONCE, n_examples)
                gaps = source.quantile(seeds.uniforms("arrivals", start, stop))
                times[start:stop] = delays.finished(gaps, self.round, "arrivals")
            times.cumsum(out=times)
        if not np.isfinite(times[n_examples - 1]):
            raise EliseError("arrivals: a gap between examples is infinite. Give finite gaps.")
        return times
