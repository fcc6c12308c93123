"""The templates' environment. It draws no chart, so a page without any needs no matplotlib."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fewfit import figures
from fewfit.report import text
from fewfit.tabular import rows_where, table_of, table_rows


@cache
def environment() -> Environment:
    found = Environment(
        loader=PackageLoader("fewfit.report"), autoescape=True, undefined=StrictUndefined,
        trim_blocks=True, lstrip_blocks=True,
    )  # fmt: skip
    found.filters |= {
        "number": text.number, "cells": text.cells, "heading": text.title, "percent": figures.percent,
        "rounded": figures.rounded, "about": figures.about,
        "ratio": figures.ratio_text, "whole": lambda rows: f"{rows:,.0f}",
        "rows": table_rows, "as_table": table_of, "where": rows_where,
        "lookup": lambda table, key, value: dict(zip(table[key], table[value], strict=True)),
        "among": lambda table, key, kept: table_of([own for own in table_rows(table) if own[key] in kept]),
        "member_of": lambda item, items: int(item in items),
    }  # fmt: skip
    # The pages' one script is allowed by its digest, so no other can run.
    script = Path(__file__).with_name("templates").joinpath("page.js").read_text(encoding="utf-8")
    found.globals |= {
        "script": Markup(script),
        "script_digest": b64encode(sha256(script.encode()).digest()).decode(),
    }
    return found
