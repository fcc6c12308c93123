"""The templates' environment. It draws no chart, so a page without any needs no matplotlib."""

import math
from base64 import b64encode
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket
from markupsafe import Markup

from fewfit import figures
from fewfit.files import ROWS_BEGIN, ROWS_END, cache_folder
from fewfit.fingerprint import code_digests
from fewfit.report import text
from fewfit.tabular import rows_where, table_of, table_rows


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Compiling them takes a tenth of a report's time. Where they cannot be kept, they are not."""

    def get_source_checksum(self, source: str) -> str:
        return super().get_source_checksum(source + jinja2.__version__ + code_digests()["assess"])

    def load_bytecode(self, bucket: Bucket) -> None:
        try:
            super().load_bytecode(bucket)
        except Exception:  # a damaged file can raise almost anything, and is then written anew
            bucket.reset()

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


def row_level(part: Markup, instead: str = "") -> Markup:
    """Mark a part that shows single rows, so that the copy in MLflow can have other text `instead`."""
    return Markup(ROWS_BEGIN) + part + Markup(ROWS_END).format(instead)


@cache
def environment() -> jinja2.Environment:
    found = jinja2.Environment(
        loader=jinja2.PackageLoader("fewfit.report"), autoescape=True, undefined=jinja2.StrictUndefined,
        trim_blocks=True, lstrip_blocks=True,
        bytecode_cache=_CompiledTemplates(str(kept / "templates")) if (kept := cache_folder()) else None,
    )  # fmt: skip
    found.filters |= {
        "number": text.number, "cells": text.cells, "heading": text.title, "percent": figures.percent,
        "rounded": figures.rounded, "about": figures.about,
        "ratio": figures.ratio_text, "whole": lambda rows: f"{rows:,.0f}",
        "rows": table_rows, "as_table": table_of, "where": rows_where,
        "lookup": lambda table, key, value: dict(zip(table[key], table[value], strict=True)),
        "among": lambda table, key, kept: table_of([own for own in table_rows(table) if own[key] in kept]),
        "member_of": lambda item, items: int(item in items), "row_level": row_level,
        "exp": lambda value: None if value is None else math.exp(min(value, 700)),
    }  # fmt: skip
    # The pages' one script is allowed by its digest, so no other can run.
    script = Path(__file__).with_name("templates").joinpath("page.js").read_text(encoding="utf-8")
    found.globals |= {
        "script": Markup(script),
        "script_digest": b64encode(sha256(script.encode()).digest()).decode(),
    }
    return found
