"""Small SVG charts in a colour-blind-safe palette. Text stays text, so the browser's fonts draw it."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from cycler import cycler
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from fewfit.files import ROWS_BEGIN, ROWS_END

# Okabe and Ito's palette.
BLUE, ORANGE, GREEN, RED, SKY, PINK, BLACK = COLOURS = [
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#000000",
]  # fmt: skip
GREY = "#8a8f98"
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


def chart(
    x_label: str, y_label: str, left: float = 0.15, right: float = 0.97, height: float = 3.0
) -> Axes:
    """Axes with fixed margins, since working them out would take longer than the drawing."""
    bottom = 0.48 / height
    axes = Figure((4.7, height)).add_axes((left, bottom, right - left, 1 - bottom - 0.18 / height))
    axes.set_xlabel(x_label)
    axes.set_ylabel(y_label)
    axes.xaxis.set_label_coords(0.5, -0.27 / (height - 0.66))
    axes.yaxis.set_label_coords((0.04 - left) / (right - left), 0.5)
    axes.set_title("", y=1)
    axes.locator_params(nbins=5)
    return axes


def short(name: object, most: int = 20) -> str:
    """A label that fits. A leading space stops matplotlib hiding names that start with `_`."""
    text = str(name)
    return " " + (text if len(text) <= most else text[: most - 1] + "…")


def side_legend(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1.04), handlelength=1.6, labelspacing=0.3)


def figure(axes: Axes, caption: str) -> Markup:
    stream = io.StringIO()
    canvas = FigureCanvasSVG(axes.figure)  # type: ignore[arg-type]
    canvas.print_svg(stream, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    drawing = Markup("<svg" + stream.getvalue().partition("<svg")[2])
    return Markup("<figure>{}<figcaption>{}</figcaption></figure>").format(drawing, caption)


def row_level(part: Markup, instead: str = "") -> Markup:
    """Mark a part that shows single rows, so that the copy in MLflow can have other text `instead`."""
    return Markup(ROWS_BEGIN) + part + Markup(ROWS_END).format(instead)
