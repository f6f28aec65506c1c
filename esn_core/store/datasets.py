"""Users' own arrays. Each run or study keeps a copy, which goes when it does."""

import sqlalchemy as sa

from esn_core.arrays import Array
from esn_core.data import Data
from esn_core.errors import UserError
from esn_core.store.packing import pack, unpack
from esn_core.store.schema import datasets


def keep_data(connection: sa.Connection, own: set[Data], **owner: str) -> None:
    for data in own:
        connection.execute(datasets.insert().values(key=data.key, arrays=pack({"values": data.values}), **owner))


def fetch_data(engine: sa.Engine, key: str) -> Array:
    with engine.connect() as connection:
        packed = connection.scalar(sa.select(datasets.c.arrays).filter_by(key=key).limit(1))
    if packed is None:
        raise UserError("the data is not in the store: its run was deleted")
    return unpack(packed)["values"]
