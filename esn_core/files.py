"""Tables and arrays as the bytes of files, and those files written to a folder."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from esn_core.arrays import Array
from esn_core.errors import UserError
from esn_core.home import make_folder

Files = dict[str, bytes]


def csv_bytes(rows: Sequence[Mapping[str, Any]], columns: Iterable[str]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(columns), extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def npy_bytes(array: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def npz_bytes(arrays: Mapping[str, Array]) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()


def write_files(files: Files, folder: str | Path) -> Path:
    folder = make_folder(folder)
    for name, content in files.items():
        partial = folder / f".{name}.partial"  # a full disk then spoils no file that was there
        try:
            partial.write_bytes(content)
            partial.replace(folder / name)
        except OSError as error:
            with suppress(OSError):
                partial.unlink()
            raise UserError(f"cannot write {folder / name}: {error.strerror}") from None
    return folder
