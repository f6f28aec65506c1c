"""A run as plain files."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from esn_core.arrays import Array
from esn_core.errors import UserError
from esn_core.experiments import experiment_for
from esn_core.home import make_folder
from esn_core.settings import Settings, to_toml
from esn_core.store.records import Row, Snapshot

Files = dict[str, bytes]


def run_files(settings: Settings, history: list[Row], snapshot: Snapshot) -> Files:
    experiment = experiment_for(settings)
    individuals = zip(snapshot.genes, snapshot.scores, strict=True)
    reservoirs = [experiment.reservoir(genes, scores, snapshot.generation) for genes, scores in individuals]
    rows = [row for row in history if row["generation"] <= snapshot.generation]
    front = [reservoir.scores for reservoir in reservoirs]
    files = {
        "config.toml": to_toml(settings).encode(),
        "history.csv": csv_bytes(rows, [name for name in rows[0] if name != "survey"]),
        "front.csv": csv_bytes(front, front[0] if front else experiment.objective_signs),
        "front.npz": npz_bytes(experiment.front_arrays(reservoirs, snapshot.generation)),
    }
    if surveys := [{"generation": row["generation"], **row["survey"]} for row in rows if row.get("survey")]:
        files["population.csv"] = csv_bytes(surveys, surveys[0])
    return files


def csv_bytes(rows: Sequence[Mapping[str, Any]], columns: Iterable[str]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(columns), extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def npz_bytes(arrays: Mapping[str, Array]) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()


def write_files(files: Files, folder: str | Path) -> Path:
    folder = make_folder(folder)
    for name, content in files.items():
        try:
            (folder / name).write_bytes(content)
        except OSError as error:
            raise UserError(f"cannot write {folder / name}: {error.strerror}") from None
    return folder
