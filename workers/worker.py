"""One worker process."""

import logging
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

from esn_core.kernels.threads import thread_count
from esn_core.runner import warm_up
from esn_core.settings import EXPERIMENTS, load
from esn_core.store import open_store
from esn_core.store.leases import LEASE_SECONDS
from workers.tasks import app, check_broker, dispatch

DISPATCH_SECONDS = 0.5

log = logging.getLogger(__name__)


def work(supervised: bool) -> None:
    threads, leases = thread_count(), open_store().leases
    check_broker()
    name = f"{os.getpid()}@{socket.gethostname()}"
    if supervised:
        threading.Thread(target=_end_with_parent, daemon=True).start()
        with suppress(AttributeError):  # Windows has no nice
            os.nice(5)  # the dashboard answers first
    else:
        print(f"Worker {name} is starting, with {threads} threads.", file=sys.stderr)
    threading.Thread(target=_look_after_runs, args=(name,), daemon=True).start()
    for experiment in EXPERIMENTS:
        warm_up(load({"experiment": experiment}))
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    try:
        # Solo, because the kernels bring their own threads.
        app.Worker(hostname=name, pool="solo", concurrency=1, quiet=True, loglevel="WARNING", **alone).start()
    finally:
        leases.announce_worker(name, alive=False)


def _look_after_runs(name: str) -> None:
    announced = -LEASE_SECONDS
    while True:
        try:
            if time.monotonic() - announced > LEASE_SECONDS / 4:
                open_store().leases.announce_worker(name)
                announced = time.monotonic()
            dispatch()
        except Exception as error:  # the database may be restarting
            log.warning("Cannot look for waiting runs: %s", error)
        time.sleep(DISPATCH_SECONDS)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the supervisor's end of the pipe closes, however it died
    os.kill(os.getpid(), signal.SIGTERM)
