"""The settings that describe a table."""

from typing import Annotated, Literal

from pydantic import Field

from fewfit.settings import Settings, Text, Texts


class DataSettings(Settings):
    path: Text = ""
    """The table: CSV, Excel, Parquet, SPSS, Stata or SAS."""
    target: Text = ""
    """The column to predict. Two values mean logistic regression."""
    positive: Text | None = None
    """The class whose probability is modelled."""
    categorical: Texts = []
    """Numeric codes to treat as categories. Text always is."""
    numeric: Texts = []
    """Columns to keep as numbers even if they look like identifiers, dates or codes."""
    exclude: Texts = []
    """Columns to leave out."""
    force: Texts = []
    """Variables that every model keeps."""
    log: Texts = []
    """Variables, or a numeric target, to model by their natural logarithm."""
    splines: Texts = []
    """Numbers to model by a restricted cubic spline."""
    interactions: list[Annotated[list[Text], Field(min_length=2, max_length=2)]] = []
    """Pairs of variables whose product is a term: [[age, sex]]."""
    reference: dict[Text, Text] = {}
    """A category's baseline, in place of its first level: {region: North}."""
    min_level: int | None = Field(None, ge=1)
    """Pool a category's levels that have fewer training rows."""
    monotone: dict[Text, Literal["up", "down"]] = {}
    """For additive and scorecard, the one way that a variable may move the prediction: {income: down}."""
    counts: Text | None = None
    """A column of whole numbers: how many times each row occurs."""
    weights: Text | None = None
    """A column of sampling weights, on any scale."""
    prior: float | None = Field(None, gt=0, lt=1)
    """The population's share of positives, if the table's is another."""
    id: Text | None = None
    """The column that names each row."""
    drop_rows: Texts = []
    """Rows to leave out, by their value in the id column."""
    missing: Texts | dict[Text, Texts] = []
    """More codes for a missing value: [-999] for all columns, or {smoker: [9]} for some."""
    incomplete: Literal["fill", "drop"] = "fill"
    """Rows with a missing variable: fill or drop."""
    sheet: Text | None = None
    """The Excel sheet. Unset: the first visible one that has the target."""
    encoding: str | None = None
    """The character encoding, if detection fails."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Unset: as the file shows it."""
