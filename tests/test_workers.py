"""Real workers and brokers. Whatever happens to them, a run ends with the history of an undisturbed one."""

import shutil
import signal
import subprocess
import urllib.error
import urllib.request
from base64 import b64encode

import psutil
import pytest

import esn_core
from esn_core.store import open_store
from tests.support import ESN, SMALL, dashboard, esn, free_port, listening, require, running, sets, until

pytestmark = pytest.mark.usefixtures("home")
ENDLESS = {"search.population": 100, "search.generations": 1_000_000}


def assert_undisturbed(run):
    run.stop()
    alone = esn_core.run(run.settings, {"search.generations": run.generation}, progress=False)
    assert open_store().runs.history(run.id) == open_store().runs.history(alone.id)


def moves_on(run):
    reached = run.generation
    until(lambda: run.generation > reached)


def redis(port):
    program = require(shutil.which("redis-server"), "redis-server")
    return running(program, "--port", port, "--bind", "127.0.0.1", "--save", "", stdout=subprocess.DEVNULL)


def test_submit_stop_resume_and_extend_on_the_embedded_broker():
    short = esn_core.open_run(esn("submit", "continual", *sets(SMALL)).stdout)
    with running(*ESN, "worker"):
        assert short.wait(120).status == "finished"
        long = esn_core.submit("continual", ENDLESS)
        moves_on(long)
        esn("resume", short.id, "--generations", 20)
        assert (short.wait(120).generation, long.status) == (20, "running")  # one worker serves both
        esn("stop", long.id)
        assert long.status == "stopped"
        esn("resume", long.id)
        moves_on(long)
        assert_undisturbed(long)
    assert_undisturbed(short)


def test_a_run_outlives_its_workers_and_the_server():
    with dashboard("--workers", 1) as server:
        run = esn_core.submit("continual", ENDLESS)
        moves_on(run)
        [worker] = server.children()
        worker.kill()
        until(lambda: [child for child in server.children() if child.pid != worker.pid])
        moves_on(run)
        orphans = server.children()
        server.kill()
        until(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in orphans))
    until(lambda: run.status == "queued")
    with dashboard("--workers", 2) as server:
        moves_on(run)
        workers = server.children()
        server.send_signal(signal.SIGINT)
        server.wait(30)
        assert [one.is_running() for one in workers] == [False, False]
    assert_undisturbed(run)


def test_a_run_on_redis_and_postgresql_survives_a_wiped_broker(postgres, monkeypatch):
    port = free_port()
    monkeypatch.setenv("ESN_BROKER_URL", f"redis://127.0.0.1:{port}/0")
    monkeypatch.setenv("ESN_DATABASE_URL", postgres())
    with redis(port) as broker:
        until(lambda: listening(port))
        with running(*ESN, "worker", stderr=subprocess.DEVNULL):
            run = esn_core.open_run(esn("submit", "continual", *sets(ENDLESS)).stdout)
            moves_on(run)
            broker.kill()
            until(lambda: run.status == "queued")
            with redis(port):
                moves_on(run)
                assert_undisturbed(run)


def answer(url, **headers):
    try:
        return urllib.request.urlopen(urllib.request.Request(url, headers=headers)).status
    except urllib.error.HTTPError as error:
        return error.code


def test_other_sites_cannot_reach_the_dashboard_through_a_browser():
    with dashboard("--workers", 0) as server:
        assert answer(server.url, Origin=server.url) == 200
        assert answer(server.url, Origin="http://elsewhere.test") == 403
        assert answer(server.url, Host="rebound.test") == 403
        assert "cannot listen" in esn("serve", "--port", server.url.split(":")[-1], status=2).stderr


def test_a_password_guards_every_route(monkeypatch):
    monkeypatch.setenv("ESN_PASSWORD", "sésame")
    right, wrong = (f"Basic {b64encode(f'me:{word}'.encode()).decode()}" for word in ("sésame", "sesame"))
    with dashboard("--workers", 0) as server:
        for url in (server.url + path for path in ("/", "/_dash-layout", "/assets/style.css")):
            assert (answer(url), answer(url, Authorization=wrong), answer(url, Authorization=right)) == (401, 401, 200)
