"""The real data sets of Pham et al. (2021), found in a user's folder."""

from pathlib import Path
from typing import Any, NamedTuple

from elise.core.errors import EliseError
from elise.core.seeds import Seeds
from elise.scenario.sources.data import Data

SYNTHETIC = ("D0", "D1", "D2")
_FORMATS = (".csv", ".arff", ".parquet")


class DataSet(NamedTuple):
    label: str
    name: str
    rows: int
    attributes: int
    classes: int
    static: bool  # and so given a drift

    @property
    def seed(self) -> int:
        """The authors' program takes the first digit of the number, so D10 and D11 have 1."""
        return int(self.label[1])


REAL = (
    DataSet("D3", "phoneme", 5_404, 5, 2, static=True),
    DataSet("D4", "mfeat-morphological", 2_000, 6, 10, static=True),
    DataSet("D5", "segment", 2_310, 19, 7, static=True),
    DataSet("D6", "kin8nm", 8_192, 8, 2, static=True),
    DataSet("D7", "space_ga", 3_107, 6, 2, static=True),
    DataSet("D8", "electricity", 45_312, 8, 2, static=False),
    DataSet("D9", "luxembourg", 1_901, 31, 2, static=False),
    DataSet("D10", "noaa-weather", 18_159, 8, 2, static=False),
    DataSet("D11", "rialto", 82_250, 27, 10, static=False),
)
LABELS = (*SYNTHETIC, *(data_set.label for data_set in REAL))
_LABELS = {label.lower(): label for label in LABELS} | {each.name: each.label for each in REAL}


def label_of(stream_name: str) -> str | None:
    """Return the paper's label for a stream or a file.

    >>> label_of("d0"), label_of("Phoneme.csv.gz"), label_of("loans.csv")
    ('D0', 'D3', None)
    """
    return _LABELS.get(stream_name.partition(".")[0].lower())


def find_data_sets(folder: Path) -> list[dict[str, Any]]:
    """Return the changes to the scenario that play each data set in a folder."""
    try:
        files = sorted(folder.iterdir())
    except OSError as error:
        raise EliseError(f"Cannot read the folder of data {folder}: {error.strerror}.") from None
    files = [path for path in files if set(_FORMATS) & {suffix.lower() for suffix in path.suffixes}]
    found = []
    for data_set in REAL:
        if path := next((path for path in files if label_of(path.name) == data_set.label), None):
            found.append(_changes(data_set, path.absolute()))
    if not found:
        names = ", ".join(data_set.name for data_set in REAL)
        raise EliseError(
            f"{folder} holds none of the paper's data sets. Name the files {names}, "
            f"with one of the endings {', '.join(_FORMATS)}, compressed or not."
        )
    return found


def _changes(data_set: DataSet, path: Path) -> dict[str, Any]:
    stream = Data(file=path).build(Seeds(0))
    schema = stream.schema
    found = stream.n_rows, len(schema.attributes), len(schema.classes)
    expected = data_set.rows, data_set.attributes, data_set.classes
    if found != expected:
        shape = "{:,} rows, {} attributes and {} classes".format
        raise EliseError(
            f"{path} has {shape(*found)}, but {data_set.label} ({data_set.name}) has "
            f"{shape(*expected)}. Put the whole data set there, with the class last, or remove it."
        )
    table: dict[str, Any] = {"file": str(path)}
    if nominal := [attribute.name for attribute in schema.attributes if attribute.nominal]:
        table["numeric"] = nominal  # as the day of the week in OpenML's electricity
    if data_set.static:
        table |= {"induced_drift": True, "seed": data_set.seed}
    return {"sweep.stream.synthetic": None, "stream": table, "seed": data_set.seed}
