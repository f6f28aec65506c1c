"""Connects to SQLite or PostgreSQL, and brings the tables up to date."""

from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa
from filelock import FileLock

from esn_core.errors import UserError
from esn_core.store.schema import REVISION

MIGRATION_LOCK = 0x45534E


def connect(address: str | None, folder: Path) -> sa.Engine:
    try:
        url = sa.make_url(address) if address else sa.URL.create("sqlite", database=str(folder / "runs.sqlite"))
    except (sa.exc.ArgumentError, ValueError):
        raise UserError("ESN_DATABASE_URL should look like postgresql://user:password@host/database") from None
    try:
        engine = _engine(url)
        if _revision(engine) != REVISION:
            with FileLock(folder / "migration.lock"):
                _migrate(engine)
    except ModuleNotFoundError as error:
        raise UserError(f"the database needs {error.name}: install with pip install '.[postgres]'") from None
    except sa.exc.DBAPIError as error:
        raise UserError(f"cannot open the database {url.set(query={})}: {error.orig}") from None
    return engine


def _engine(url: sa.URL) -> sa.Engine:
    options = {
        "json_serializer": lambda value: orjson.dumps(value).decode(),
        "json_deserializer": orjson.loads,
    }
    if url.get_backend_name() == "postgresql":
        return sa.create_engine(url, connect_args={"connect_timeout": 5}, pool_pre_ping=True, **options)
    if url.get_backend_name() != "sqlite":
        raise UserError(f"ESN_DATABASE_URL should be for postgresql or sqlite, not {url.get_backend_name()}")
    engine = sa.create_engine(url, connect_args={"timeout": 60}, **options)

    @sa.event.listens_for(engine, "connect")
    def _configure(connection: Any, _: Any) -> None:
        for pragma in ("foreign_keys = ON", "synchronous = NORMAL", "journal_size_limit = 4000000"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _revision(engine: sa.Engine) -> str | None:
    with engine.connect() as connection:
        if not sa.inspect(connection).has_table("alembic_version"):
            return None
        return connection.scalar(sa.text("SELECT version_num FROM alembic_version"))


def _migrate(engine: sa.Engine) -> None:
    from alembic import command  # slow to import, and seldom needed
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config()
    config.set_main_option("script_location", "esn_core.store:migrations")
    known = {None, *(script.revision for script in ScriptDirectory.from_config(config).walk_revisions())}
    if (found := _revision(engine)) not in known:
        raise UserError(f"the store has format {found}, from a newer ESN Evolve. Upgrade to open it.")
    with engine.connect() as connection:
        if engine.dialect.name == "sqlite":
            # The driver would not begin a transaction for DDL by itself.
            for statement in ("PRAGMA auto_vacuum = FULL", "PRAGMA journal_mode = WAL", "BEGIN IMMEDIATE"):
                connection.exec_driver_sql(statement)
        else:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
        connection.commit()
