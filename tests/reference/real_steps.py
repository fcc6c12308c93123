"""Write real_steps.json: R's forward and backward `step` on the real tables, with gaps filled by medians."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
sys.path += [str(HERE.parent), str(HERE.parent.parent / "benchmarks")]


def steps_in_r(frame, logistic):
    from twins import Refitter

    names = {f"v{index}": name for index, name in enumerate(Refitter(frame, logistic).names)}
    table = frame[[*names.values(), "y"]].set_axis([*names, "y"], axis=1)
    table = table.fillna(table.median(numeric_only=True)).fillna("~")
    for name in table.select_dtypes("str"):
        table[name] = "level " + table[name]
    with tempfile.TemporaryDirectory() as folder:
        given, out = Path(folder, "table.csv"), Path(folder, "out.json")
        table.to_csv(given, index=False)
        family = "binomial" if logistic else "gaussian"
        subprocess.run(["Rscript", HERE / "real_steps.R", given, family, out], check=True)
        found = json.loads(out.read_text())
    for search in found.values():
        search["moves"] = [move[:2] + names[move[2:]] for move in search["moves"]]
    return found


def main():
    from real_tables import CREDIT_CARD, SOURCES, load

    lines = []
    for name, source in (SOURCES | {"CreditCard": CREDIT_CARD}).items():
        lines.append(
            f'"{name}": {json.dumps(steps_in_r(load(source), source.positive is not None))}'
        )
        print(lines[-1], flush=True)
    (HERE / "real_steps.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
