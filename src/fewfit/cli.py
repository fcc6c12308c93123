"""The `fewfit` command. Each subcommand imports what it needs, so that `--help` is instant."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from fewfit import __version__
from fewfit.commands import FILE, FOLDER, export, predict, validate
from fewfit.terminal import prepare_process, without_tracebacks


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
@click.pass_context
def main(context: click.Context) -> None:
    """Find the few variables that a logistic or linear model should keep.

    Start with:  fewfit run TABLE --target NAME
    """
    prepare_process()
    context.with_resource(without_tracebacks())


for each in (predict, export, validate):
    main.add_command(each)


def column_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.argument("settings", nargs=-1, metavar="[KEY=VALUE]..."),
        click.option(
            "--exclude", multiple=True, metavar="NAME", help="Leave a column out. Repeatable."
        ),
        click.option(
            "--categorical",
            multiple=True,
            metavar="NAME",
            help="Treat a column's codes as categories. Repeatable.",
        ),
        click.option(
            "--positive",
            metavar="LABEL",
            help="The class to model, unless the labels are 0/1, true/false or yes/no.",
        ),
        click.option("--target", metavar="NAME", help="The column to predict."),
    ):
        command = option(command)
    return command


def _config(
    base: dict[str, Any], table: Path | None, settings: tuple[str, ...], columns: dict[str, Any]
) -> Any:
    from fewfit.pipeline.params import parse_overrides
    from fewfit.study.config import study_config

    data = {
        key: value for key, value in (columns | {"path": table and str(table)}).items() if value
    }
    if not base and "target" not in data:
        raise click.UsageError("Name the column to predict with --target.")
    return study_config(base, {"data": data}, parse_overrides(settings))


@main.command()
@click.argument("table", type=FILE)
@column_options
@click.option(
    "--out", type=FOLDER, default="results", show_default=True, help="The folder for the results."
)
def run(table: Path, out: Path, settings: tuple[str, ...], **columns: Any) -> None:
    """Run the whole study on TABLE (CSV, Excel, Parquet, SPSS, Stata or SAS).

    \b
    KEY=VALUE changes any setting of params.yaml. For example:
      fewfit run loans.xlsx --target default --positive yes
      fewfit run loans.csv --target default "run=[forward,lasso]" cutoff.cost_fn=5
    """
    config = _config({}, table, settings, columns)
    from fewfit.report.ownership import FILES, PLOTS, check_free, locked
    from fewfit.report.publish import publish
    from fewfit.study.load import load_rows
    from fewfit.study.whole import run_study
    from fewfit.tracking.delivery import track

    models = [*config.run, "recommended", *["final"] * config.split.refit]
    check_free(out, [*FILES, *PLOTS, *(f"models/{name}.json" for name in models)])
    found = run_study(config, partial(load_rows, config), progress=True)
    with locked(out):  # so that another run cannot replace the results before they are logged
        publish(found, out)
        click.echo((out / "summary.txt").read_text(encoding="utf-8"))
        click.echo(f"Report: {out / 'report.html'}")
        model = out / "models" / ("final.json" if found.final else "recommended.json")
        click.echo(f'Score new rows: fewfit predict "{model}" TABLE --out scores.csv')
        if config.tracking.enabled:
            click.echo(track(out, config.tracking))


@main.command()
@click.argument("folder", type=FOLDER, metavar="DIR")
@click.option("--study", metavar="NAME", help="Start from an example, such as german_credit.")
@click.option("--data", "table", type=FILE, metavar="TABLE", help="Start from your own table.")
@column_options
def init(
    folder: Path, study: str | None, table: Path | None, settings: tuple[str, ...], **columns: Any
) -> None:
    """Make a DVC project in DIR. Nothing is overwritten.

    \b
      fewfit init credit --study german_credit
      fewfit init churn --data customers.csv --target left --positive yes
    """
    if (study is None) == (table is None):
        raise click.UsageError("Give either --study or --data.")
    from fewfit.pipeline.presets import preset_config
    from fewfit.pipeline.project import describe_table, init_project
    from fewfit.pipeline.template import TEMPLATE

    config = _config(preset_config(study).model_dump() if study else {}, table, settings, columns)
    notes: list[str] = []
    if table:
        config, notes = describe_table(config)
    notes += init_project(folder, config, table or TEMPLATE / config.data.path)
    notes.append(f"Made {folder}. Look over its params.yaml, then run `dvc repro` there.")
    click.echo("\n".join(notes))


@main.command()
@click.argument("study")
def use(study: str) -> None:
    """Write a preset from conf/study into params.yaml. Your own edits are kept in a copy."""
    from fewfit.pipeline.project import use_study

    if backup := use_study(study):
        click.echo(f"Your edited params.yaml is kept as {backup}.")
    click.echo(f"params.yaml now holds {study}. Run `dvc repro`.")


@main.command()
def upgrade() -> None:
    """Bring this project's scripts and dvc.yaml up to date. Edited ones are kept in a copy."""
    from fewfit.pipeline.upgrade import upgrade_project

    click.echo("\n".join(upgrade_project(Path())))


@main.command()
@click.option("--port", type=click.IntRange(1, 65535), default=5000, show_default=True)
def ui(port: int) -> None:
    """Open the MLflow UI on this folder's runs, at 127.0.0.1."""
    from fewfit.errors import FewfitError
    from fewfit.tracking.store import Store

    store = Store()
    if not store.remote and not store.database.exists():
        raise FewfitError("There is no mlflow.db here. Run a study first, or go to its folder.")
    sys.exit(store.serve(port))
