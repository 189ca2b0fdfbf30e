"""What any answer from a log must say about the log itself."""

from collections.abc import Iterator

from elise.core.time import format_moment, format_span
from elise.core.words import counted, listed
from elise.streams.tables.doubt import Doubt
from elise.streams.tables.reading import Reading

GIVE_A_HORIZON = "If outcomes count only within a shorter span, give it as --horizon."


def the_horizon(reading: Reading) -> str:
    kind = "fitted horizon" if reading.horizon_fitted else "horizon"
    return f"the {kind} of {format_span(reading.horizon or 0, reading.dated)}"


def how_to_score_more(reading: Reading) -> str:
    if reading.reported is None and len(reading.classes) == 2:
        return "To ask whether one class comes within a span, give --reported and --horizon."
    return GIVE_A_HORIZON


def faults_of_the_log(reading: Reading) -> Iterator[str]:
    if (stretch := reading.stretch) is not None:
        since, until = (format_moment(at, reading.dated) for at in (stretch.since, stretch.until))
        yield (
            f"No row from {since} to {until} is {reading.positive!r}, which is beyond chance. "
            "If labels were lost then, these figures are wrong."
        )
    if reading.late and reading.reported is None and not reading.horizon_fitted:
        yield f"{counted(reading.late, 'label')} came after the horizon, and did not count."
    yield from (note for note in reading.notes if isinstance(note, Doubt))
    if leaks := [column.name for column in reading.left_out if column.leak]:
        yield f"Left out as not known at the event: {listed(leaks)}."
