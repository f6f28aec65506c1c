"""The only record of runs, and the only code that knows SQL."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from esn_core.home import home
from esn_core.store.catalogue import Catalogue
from esn_core.store.database import connect
from esn_core.store.leases import Leases
from esn_core.store.studies import Studies


class Store(NamedTuple):
    runs: Catalogue
    leases: Leases
    studies: Studies


def open_store() -> Store:
    """The store that ESN_DATABASE_URL names, or else the one in the data folder."""
    return _open(os.environ.get("ESN_DATABASE_URL"), home())


@cache
def _open(address: str | None, folder: Path) -> Store:
    engine = connect(address, folder)
    return Store(Catalogue(engine), Leases(engine), Studies(engine))
