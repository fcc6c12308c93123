"""Each earlier format of the model file, rewritten as the next one."""

from collections.abc import Callable
from typing import Any

Saved = dict[str, Any]


def _from_format_1(saved: Saved) -> Saved:
    """It had an `encoding` per variable, left out empty keys, and held nothing about training."""
    schema, terms = saved["schema"], []
    for old in saved["encoding"]:
        term = {"variable": old["name"], "centers": old["center"], "scales": old["scale"]}
        if "levels" in old:
            term |= {
                "kind": "levels",
                "levels": old["levels"],
                "counts": old["counts"],
                "pooled": [],
            }
        else:
            term |= {"kind": "line", "flat": False, "fill": old["fill"], "range": old["range"]}
            term["log"] = old["name"] in schema["logged"]
        terms.append(term)
    reading = {key: schema[key] for key in ("missing", "identifiers", "decimal")}
    return {key: value for key, value in saved.items() if key not in ("schema", "encoding")} | {
        "format_version": 2,
        "variables": {
            name: "category" if name in schema["categorical"] else "number"
            for name in schema["names"]
        },
        "reading": reading
        | {"value_labels": schema.get("value_labels", {}), "currencies": {}}
        | dict.fromkeys(["counts", "weights", "prior"]),
        "terms": terms,
        "degrees_of_freedom": None,
        "target": saved["target"] | {"log": False},
        "smearing": 1.0,
        "card": None,
        "training": None,
    }


MIGRATIONS: dict[int, Callable[[Saved], Saved]] = {1: _from_format_1}
