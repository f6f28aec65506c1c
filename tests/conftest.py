import os
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import hypothesis
import numpy as np
import pytest

from tests.support import free_port, require

hypothesis.settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """No test may touch the user's runs, broker or database."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ESN_")]:
            patch.delenv(name)
        patch.setenv("ESN_HOME", str(tmp_path_factory.mktemp("shared-home")))
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty store."""
    monkeypatch.setenv("ESN_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def postgres():
    """Makes a new database on a server of the tests' own, and returns its URL."""
    require(find_spec("psycopg"), "psycopg")
    import psycopg

    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    programs, port = Path(require(found[0], "PostgreSQL")).parent, free_port()
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "-U", "esn", "-A", "trust", "-E", "UTF8", "--no-sync")
        call("pg_ctl", "-w", "-o", f"-p {port} -h 127.0.0.1 -k {folder} -F", "start")
        server, names = f"postgresql://esn@127.0.0.1:{port}", iter(range(1000))

        def new_database():
            with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {(name := f'test{next(names)}')}")
            return f"{server}/{name}"

        try:
            yield new_database
        finally:
            call("pg_ctl", "-w", "-m", "immediate", "stop")
