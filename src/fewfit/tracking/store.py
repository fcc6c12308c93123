"""The MLflow store: `mlflow.db` in the project's folder, or wherever MLFLOW_TRACKING_URI points."""

import logging
import os
import re
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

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
        from mlflow import MlflowClient

        for noisy in ("mlflow", "alembic", "urllib3"):
            logging.getLogger(noisy).setLevel(logging.ERROR)
        self.state.mkdir(exist_ok=True)
        with FileLock(self.state / "tracking.lock"):
            if not self.remote:
                self._follow_move() if self.database.exists() else self._create()
            yield MlflowClient(self.remote or sqlite_uri(self.database))

    def _create(self) -> None:
        """A half-migrated database is unusable, so build it under another name."""
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        journals = [Path(f"{self.database}-{end}") for end in ("journal", "wal", "shm")]
        for abandoned in [*self.state.glob("new.db*"), *journals]:
            abandoned.unlink(missing_ok=True)
        new = self.state / "new.db"
        SqlAlchemyStore(sqlite_uri(new), (self.root / ARTIFACTS).as_uri()).engine.dispose()
        new.replace(self.database)

    def _follow_move(self) -> None:
        """MLflow stores absolute artifact paths, and has no call to change them."""
        here = (self.root / ARTIFACTS).as_uri()
        with closing(sqlite3.connect(self.database, timeout=30)) as connection, connection:
            moved = connection.execute(
                "SELECT experiment_id, artifact_location FROM experiments "
                "JOIN experiment_tags USING (experiment_id) "
                "WHERE key = 'fewfit' AND artifact_location != ?",
                [here],
            )
            for experiment, old in moved.fetchall():
                for table, column in (
                    ("experiments", "artifact_location"),
                    ("runs", "artifact_uri"),
                ):
                    connection.execute(
                        f"UPDATE {table} SET {column} = replace({column}, ?, ?) WHERE experiment_id = ?",
                        [old, here, experiment],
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
            client.restore_experiment(experiment.experiment_id)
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
        command = [
            sys.executable,
            "-m",
            "mlflow",
            "server",
            "--backend-store-uri",
            self.remote or sqlite_uri(self.database),
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
            "--workers",
            "1",
            "--uvicorn-opts",
            "--log-level warning",
        ]
        environment = os.environ | dict.fromkeys(UNUSED_SERVER_FEATURES, "false")
        return subprocess.run(command, env=environment, cwd=self.root).returncode
