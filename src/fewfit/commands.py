"""The subcommands that put a saved model to work. Each imports what it needs, as in `cli`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from fewfit.errors import FewfitError

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
# 1 is an error, and 2 a mistake in the command.
FAILED_VALIDATION = 3

keep_option = click.option(
    "--keep", multiple=True, metavar="NAME", help="Copy another column to the scores. Repeatable."
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option(
            "--decimal",
            type=click.Choice([".", ","]),
            help="The decimal mark. Unset: as the file shows it.",
        ),
        click.option("--encoding", help="The character encoding, if detection fails."),
        click.option(
            "--sheet", help="The Excel sheet. Unset: the first visible one with the variables."
        ),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("model", type=FILE)
@click.argument("table", type=FILE)
@click.option("--out", type=FILE, required=True, help="The file to write: .csv or .parquet.")
@keep_option
@click.option(
    "--explain", is_flag=True, help="Add each row's three main reasons, with their effects."
)
@click.option(
    "--force", is_flag=True, help="Score even if a variable is empty or unseen in nearly every row."
)
@reading_options
def predict(
    model: Path,
    table: Path,
    out: Path,
    keep: tuple[str, ...],
    explain: bool,
    force: bool,
    **reading: Any,
) -> None:
    """Score the rows of TABLE with MODEL, such as results/models/recommended.json."""
    from fewfit.model.score_files import check_destination, write_scores
    from fewfit.model.storage import load_model
    from fewfit.reading.tables import read_cells

    check_destination(out, [model, table])
    fitted = load_model(model)
    scores = fitted.score(read_cells(table, needs=fitted.variables, **reading), keep, explain)
    for note in scores.attrs["notes"]:
        click.echo(note)
    if (faults := scores.attrs["faults"]) and not force:
        advice = "The feed looks broken, so nothing was written. To score it anyway, add --force."
        raise FewfitError(" ".join([*faults, advice]))
    write_scores(scores, out)
    click.echo(f"Wrote {len(scores):,} row(s) to {out}: {fitted.target}.")
    if "decision" in fitted.outputs:
        positives = (scores["decision"] == fitted.target.positive).sum()
        points = f" ({fitted.card.cutoff_in_words(fitted.cutoff)})" if fitted.card else ""
        click.echo(f"{positives:,} reach the cutoff of {fitted.cutoff:.4g}{points}.")
    if "flags" not in scores:
        click.echo("No row is flagged.")
        return
    reasons = scores["flags"].value_counts().drop("", errors="ignore")
    click.echo(f"{reasons.sum():,} row(s) are flagged:")
    for reason, count in reasons.head(10).items():
        click.echo(f"  {count:,} with {reason}")


@click.command()
@click.argument("model", type=FILE)
@click.option(
    "--dialect", required=True, help="postgres, sqlite, duckdb, or another that sqlglot writes."
)
@click.option(
    "--table", required=True, metavar="NAME", help="The table to score, such as risk.loans."
)
@click.option("--out", type=FILE, help="The .sql file to write. Unset: print the query.")
@keep_option
@click.option(
    "--identifiers/--no-identifiers",
    default=True,
    help="Whether the table has the model's identifiers.",
)
def export(
    model: Path,
    dialect: str,
    table: str,
    out: Path | None,
    keep: tuple[str, ...],
    identifiers: bool,
) -> None:
    """Write MODEL as one SELECT that gives the columns of `fewfit predict`."""
    from fewfit.files import write_text
    from fewfit.model.storage import load_model

    if out and out.suffix.lower() != ".sql":
        raise FewfitError(f"--out: {out} must end in .sql.")
    fitted = load_model(model)
    query = fitted.to_sql(table, dialect, keep, identifiers)
    if out is None:
        click.echo(query, nl=False)
        return
    write_text(out, query)
    click.echo(f"Wrote {out}: {fitted.target}.")
    if not (keep or (identifiers and fitted.schema.identifiers)):
        click.echo(
            "Its rows have only their numbers, which a database does not keep. Add a key with --keep."
        )


@click.command()
@click.argument("model", type=FILE)
@click.argument("table", type=FILE)
@click.argument("settings", nargs=-1, metavar="[tracking.KEY=VALUE]...")
@click.option(
    "--out",
    type=FOLDER,
    default="validation",
    show_default=True,
    help="The folder for the two files.",
)
@click.option(
    "--fail-on",
    type=click.Choice(["watch", "act"]),
    help="Exit with status 3 on this verdict, or a worse one.",
)
@click.option(
    "--target",
    metavar="NAME",
    help="The outcomes, if their column has another name than in training.",
)
@click.option(
    "--counts", metavar="NAME", help="A column of counts, if training had another or none."
)
@click.option("--weights", metavar="NAME", help="The same, for sampling weights.")
@reading_options
def validate(
    model: Path, table: Path, settings: tuple[str, ...], out: Path, fail_on: str | None,
    target: str | None, counts: str | None, weights: str | None, **reading: Any,
) -> None:  # fmt: skip
    """Check whether MODEL still holds on the rows of TABLE, with or without their outcomes."""
    from fewfit.files import file_digest
    from fewfit.model.storage import load_model
    from fewfit.monitoring import batch, outputs
    from fewfit.monitoring.validation import LEVELS
    from fewfit.pipeline.params import parse_overrides
    from fewfit.reading.tables import read_cells
    from fewfit.settings import validated
    from fewfit.study.tracking_options import TrackingSettings
    from fewfit.tracking.delivery import track_once

    given = {
        key.removeprefix("tracking."): value for key, value in parse_overrides(settings).items()
    }
    tracking = validated(TrackingSettings, {"experiment": outputs.EXPERIMENT, **given}, "tracking")
    outputs.check_folder(out)
    fitted = load_model(model)
    found = batch.validate(
        fitted,
        read_cells(table, needs=fitted.variables, **reading),
        target=target,
        counts=counts,
        weights=weights,
    )
    sources = {
        "model": str(model),
        "model_hash": file_digest(model),
        "table": str(table),
        "data_hash": file_digest(table),
    }
    outputs.write_validation(found, sources, out)
    click.echo("\n".join([*found.notes, str(found), f"Page: {out / outputs.PAGE}"]))
    if tracking.enabled and found.tells_of_single_rows and not tracking.row_level:
        click.echo(
            "MLflow: not logged, since so few rows could be told apart. tracking.row_level=true logs them."
        )
    elif tracking.enabled:
        log = partial(outputs.log_validation, found=found, sources=sources, folder=out)
        click.echo(track_once(tracking.experiment, log))
    if fail_on and LEVELS.index(found.verdict) >= LEVELS.index(fail_on):
        sys.exit(FAILED_VALIDATION)
