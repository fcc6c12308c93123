"""The templates' environment. It draws no chart, so a page without any needs no matplotlib."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from fewfit.report import text
from fewfit.tabular import rows_where, table_of, table_rows


@cache
def environment() -> Environment:
    found = Environment(
        loader=PackageLoader("fewfit.report"), autoescape=True, undefined=StrictUndefined,
        trim_blocks=True, lstrip_blocks=True,
    )  # fmt: skip
    found.filters |= {
        "number": text.number, "cells": text.cells, "heading": text.title, "percent": text.percent,
        "rounded": text.rounded, "rows": table_rows, "as_table": table_of, "where": rows_where,
        "member_of": lambda item, items: int(item in items),
    }  # fmt: skip
    return found
