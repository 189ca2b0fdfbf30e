"""Finding the attributes of a log that could not have been known at the event.

The checks look at values, never at names, and each forgives from 1% to 10% of odd rows. A field
that one class fills counts if that class is not the commonest, and fills at least a fifth of its
rows. An attribute with many values that each decide the class stays. Numbers count as dates if they
keep close behind event times that are far from zero, as day numbers and Unix seconds do. In a file
without label times, a copy of the class stays if it is the only attribute.
"""

from elise.core.arrays import Floats, Ints, Mask
from elise.core.samples import some_of_each_class
from elise.streams.tables.coding import Coded
from elise.streams.tables.leaks.giveaways import ClassCheck
from elise.streams.tables.leaks.later_dates import DateCheck
from elise.streams.tables.leaks.restatements import DelayCheck
from elise.streams.tables.leaks.stand_ins import WaitingCheck
from elise.streams.tables.ordering import Rows

_ROWS_OF_A_CLASS, _FEWER_OF_A_CLASS = 2_000, 300


def find_all(
    attributes: list[Coded],
    rows: Rows,
    classes: Ints,
    times: Floats | None,
    label_times: Floats | None,
    timed: Mask | None,
    dated: bool,
    one_sided: bool,
) -> dict[str, str]:
    """Return the attributes that leak, each with its reason.

    Classes, times and `timed` are those of `rows`, in order, and a class is -1 where it is unknown.
    Label times are in file order, and count only for the timed rows. All are as logged.
    """
    sample = some_of_each_class(classes, _ROWS_OF_A_CLASS)  # or a rare class could be missed
    few = sample[some_of_each_class(classes[sample], _FEWER_OF_A_CLASS)]
    checks: list[ClassCheck | DateCheck | DelayCheck | WaitingCheck] = []
    if times is not None and label_times is not None and timed is not None:
        if not one_sided:  # there, a row without a label time is of the silent class
            checks.append(WaitingCheck(attributes, rows, classes, timed))
        checks.append(DelayCheck(attributes, rows, classes, few, times, label_times, timed, dated))
    if label_times is not None or len(attributes) > 1:  # else it is an exercise, not a record
        checks.append(ClassCheck(rows, classes, sample, strict=label_times is None))
    if times is not None:
        checks.append(DateCheck(rows, classes, few, times, label_times is not None, dated))
    leaks = {}
    for coded in attributes:
        for check in checks:
            if reason := check.reason(coded):
                leaks[coded.attribute.name] = reason
                break
    return leaks
