"""Small SVG charts in a colour-blind-safe palette. Text stays text, so the browser's fonts draw it."""

import io
import math
import unicodedata
import warnings
from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import matplotlib
from cycler import cycler
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import Formatter

from fewfit.report.templating import row_level

# Okabe and Ito's palette.
BLUE, ORANGE, RED, BLACK = "#0072B2", "#E69F00", "#D55E00", "#000000"
COLOURS = [BLUE, ORANGE, "#009E73", RED, "#56B4E9", "#CC79A7", BLACK]
GREY = "#8a8f98"
WIDTH = 4.7
GUIDE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1}
DOTS: dict[str, Any] = {
    "marker": "o",
    "linestyle": "none",
    "markersize": 2.5,
    "markeredgewidth": 0,
    "alpha": 0.6,
}

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fewfit",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=COLOURS),
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.4,
}


@contextmanager
def chart_style() -> Iterator[None]:
    # matplotlib only measures the text here, so glyphs missing from its font do not matter.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class _PlainNumbers(Formatter):
    """No offset or exponent in a corner: each tick says its own value, in millions if all are that large."""

    def __call__(self, value: float, position: int | None = None) -> str:
        return f"{value:,.6g}"

    def format_ticks(self, values: Any) -> list[str]:
        step = float(abs(values[1] - values[0])) if len(values) > 1 else 1.0
        if not 1e-6 < step < 1e14:
            return [f"{value:.3g}" for value in values]
        unit, letter = next(
            pair
            for pair in ((1e9, "B"), (1e6, "M"), (1e3, "k"), (1, ""))
            if step >= 5 * pair[0] or pair[0] == 1 or (pair[0] > 1e3 and step >= pair[0] / 2)
        )
        size = float(f"{step / unit:.2g}")
        decimals = max(0, -math.floor(math.log10(size)) + (f"{size:.1e}"[2] != "0"))
        return [f"{value / unit:z,.{decimals}f}{letter * bool(value)}" for value in values]


class Sheet(Figure):
    """Several charts in one figure. A notebook shows it without pyplot."""

    def _repr_svg_(self) -> str:
        with chart_style():
            return _svg(self)


_PANELS: ContextVar[Iterator[SubFigure] | None] = ContextVar("panels", default=None)


@contextmanager
def sheet_of(count: int) -> Iterator[Sheet]:
    """Within this block, the next so many charts are panels of one figure."""
    columns = 1 + (count > 1)
    rows = max(1, -(-count // columns))
    with chart_style():
        sheet = Sheet((WIDTH * columns, 3.2 * rows))
        token = _PANELS.set(iter(sheet.subfigures(rows, columns, squeeze=False).flat))
        try:
            yield sheet
        finally:
            _PANELS.reset(token)


def chart(
    x_label: str, y_label: str, left: float = 0.15, right: float = 0.97, height: float = 3.0
) -> Axes:
    """Axes with fixed margins, since working them out would take longer than the drawing."""
    bottom = 0.48 / height
    panel = next(panels) if (panels := _PANELS.get()) else Figure((WIDTH, height))
    axes = panel.add_axes((left, bottom, right - left, 1 - bottom - 0.18 / height))
    axes.set_xlabel(x_label)
    axes.set_ylabel(y_label)
    axes.xaxis.set_label_coords(0.5, -0.27 / (height - 0.66))
    axes.yaxis.set_label_coords((0.04 - left) / (right - left), 0.5)
    axes.set_title("", y=1)
    axes.locator_params(nbins=5)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(_PlainNumbers())
    return axes


def short(name: object, most: int = 20) -> str:
    """A label that fits. A leading space stops matplotlib hiding names that start with `_`."""
    text = str(name)
    ends = list(
        accumulate(1.7 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)
    )
    if not ends or ends[-1] <= most:
        return " " + text
    # Long names often differ only in how they end.
    return f" {text[: bisect(ends, most - 6)]}…{text[bisect(ends, ends[-1] - 5) + 1 :]}"


def side_legend(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1.04), handlelength=1.6, labelspacing=0.3)


def _svg(drawing: Any) -> str:
    stream = io.StringIO()
    FigureCanvasSVG(drawing).print_svg(
        stream, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )
    return "<svg" + stream.getvalue().partition("<svg")[2]


@dataclass(frozen=True)
class Chart:
    """It is drawn when a page takes it. `private` says that it shows single rows."""

    axes: Axes
    caption: str
    private: bool = False

    def __html__(self) -> Markup:
        drawing = Markup(_svg(self.axes.figure))
        part = Markup("<figure>{}<figcaption>{}</figcaption></figure>").format(
            drawing, self.caption
        )
        return row_level(part) if self.private else part
