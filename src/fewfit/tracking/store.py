"""The MLflow store: `mlflow.db` in the project's folder, or wherever MLFLOW_TRACKING_URI points."""

import itertools
import logging
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fewfit.errors import FewfitError

ARTIFACTS = "mlartifacts"
# MLflow reports usage and fetches a catalogue unless told not to. By default it would also retry
# a server that is down for minutes.
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
UNUSED_SERVER_FEATURES = (
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION",
    "MLFLOW_ENABLE_AI_GATEWAY",
    "MLFLOW_ENABLE_ASSISTANT_SANDBOX",
)
# The first tells the UI that these are not language models; the second marks them as fewfit's own.
EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development", "fewfit": "true"}
# MLflow stores absolute paths and has no call to change them. Where each checked revision of its
# schema holds them:
PATH_COLUMNS = {
    "a8f7c2d654e9": [
        ("experiments", "artifact_location"),
        ("runs", "artifact_uri"),
        ("logged_models", "artifact_location"),
        ("model_versions", "source"),
        ("model_versions", "storage_location"),
    ]
}


class RefusedError(FewfitError):
    """The store will not take this study, however often it is offered."""


@dataclass(frozen=True)
class Study:
    """A results folder. `sweep`, `preset` and `swept` are set for a sweep's jobs."""

    folder: Path
    experiment: str
    sweep: str | None = None
    preset: str | None = None
    row_level: bool = False
    swept: dict[str, str] = field(default_factory=dict)


def sqlite_uri(path: Path) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(path)).render_as_string()


class Store:
    def __init__(self) -> None:
        # Under `dvc exp run --temp` the working directory vanishes, and DVC_ROOT is the project.
        self.root = Path(os.environ.get("DVC_ROOT", ".")).resolve()
        self.remote = os.environ.get("MLFLOW_TRACKING_URI")
        self.database, self.state = self.root / "mlflow.db", self.root / ".fewfit"

    @property
    def uri(self) -> str:
        return self.remote or sqlite_uri(self.database)

    @property
    def shown(self) -> str:
        """The store's address, without any password in it."""
        return re.sub(r"//[^/]*@", "//", self.remote) if self.remote else str(self.database)

    def stamp(self) -> list[int] | None:
        """Changes whenever the local store does."""
        if self.remote or not self.database.exists():
            return None
        status = self.database.stat()
        return [status.st_ino, status.st_size, status.st_mtime_ns]

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """A client, held by one process of this project at a time."""
        from filelock import FileLock

        for key, value in ENVIRONMENT.items():
            os.environ.setdefault(key, value)
        from mlflow import MlflowClient, MlflowException

        for noisy in ("mlflow", "alembic", "urllib3"):
            logging.getLogger(noisy).setLevel(logging.ERROR)
        self.state.mkdir(exist_ok=True)
        with FileLock(self.state / "tracking.lock"):
            if not self.remote and not self.database.exists():
                self._create()
            try:
                client = MlflowClient(self.uri)
            except MlflowException as error:
                if "out-of-date database schema" not in error.message:
                    raise
                raise FewfitError(
                    "another version of MLflow made this store. If it was an older one, back the store "
                    f"up and run: mlflow db upgrade {self.shown if self.remote else 'sqlite:///mlflow.db'}"
                ) from None
            if not self.remote:
                self._follow_move(client)
            yield client

    def _create(self) -> None:
        """A half-migrated database is unusable, so build it under another name."""
        from mlflow import MlflowClient

        journals = [Path(f"{self.database}-{end}") for end in ("journal", "wal", "shm")]
        for abandoned in [*self.state.glob("new*.db*"), *journals]:
            with suppress(OSError):
                abandoned.unlink()
        # MLflow remembers each address and keeps its file open, so use a new name and move a copy.
        built, copy = self.state / f"new-{uuid.uuid4().hex}.db", self.state / "new.db"
        MlflowClient(sqlite_uri(built)).search_experiments()
        shutil.copyfile(built, copy)
        copy.replace(self.database)
        with suppress(OSError):
            built.unlink()

    def _follow_move(self, client: Any) -> None:
        """Point runs and registered models at the artifacts, if the folder has moved."""
        from mlflow.entities import ViewType

        here = self.root / ARTIFACTS
        own = client.search_experiments(ViewType.ALL, filter_string="tags.fewfit = 'true'")
        if not (moved := {each.artifact_location for each in own} - {here.as_uri()}):
            return
        with closing(sqlite3.connect(self.database, timeout=30)) as connection, connection:
            (revision,) = connection.execute("SELECT version_num FROM alembic_version").fetchone()
            if revision not in PATH_COLUMNS:
                raise FewfitError(
                    f"its artifacts were in {min(moved)}, and fewfit cannot follow a move in this "
                    "version of MLflow's schema. Move the folder back, or start a new mlflow.db."
                )
            for old, (table, column) in itertools.product(moved, PATH_COLUMNS[revision]):
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                    {"old": old, "new": here.as_uri()},
                )

    def experiment_id(self, client: Any, name: str) -> str:
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            served = self.remote and not self.remote.startswith("sqlite")
            return str(
                client.create_experiment(
                    name, None if served else (self.root / ARTIFACTS).as_uri(), EXPERIMENT_TAGS
                )
            )
        if experiment.lifecycle_stage == "deleted":
            raise RefusedError(
                f"the experiment '{name}' was deleted. Set another tracking.experiment, or restore it: "
                f"mlflow experiments restore --experiment-id {experiment.experiment_id}"
                + " (with MLFLOW_TRACKING_URI=sqlite:///mlflow.db)"
                * (not self.remote)
            )
        return str(experiment.experiment_id)

    def serve(self, port: int) -> int:
        """Run the MLflow UI on loopback until it is stopped; return its exit status."""
        with self.opened() as client:
            newest = client.search_experiments(max_results=1, order_by=["creation_time DESC"])[0]
        served = bool(self.remote and self.remote.startswith("http"))
        address = self.shown.rstrip("/") if served else f"http://127.0.0.1:{port}"
        print(f"Runs: {address}/#/experiments/{newest.experiment_id}/runs", flush=True)
        if served:
            return 0
        print("The page is ready in a few seconds. Ctrl-C stops it.", flush=True)
        command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", self.uri]
        command += ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
        command += ["--uvicorn-opts", "--log-level warning"]
        environment = os.environ | dict.fromkeys(UNUSED_SERVER_FEATURES, "false")
        return subprocess.run(command, env=environment, cwd=self.root).returncode
