"""Whole runs of `esn run`, with their memory and storage, beside the peers. About five minutes on 2 cores."""

import os
import subprocess
import sys
import time

from benchmarks.common import scratch_home
from esn_core.settings import load

RUNS = [
    ("continual-paper", {}),
    ("continual-paper", {"search.copies": "drop"}),  # so that no generation is cheap for being full of copies
    ("continual", {}),
    ("capacity-3", {}),
]
PEER_GENERATIONS = {"jax": 40, "jax-unbounded": 40, "reservoirpy": 1}


def whole_process(preset: str, changes: dict[str, str]) -> tuple[float, str]:
    """Its seconds, and what else it took."""
    command = [sys.executable, "-m", "esn_core", "run", preset, *(f"--set={k}={v}" for k, v in changes.items())]
    with scratch_home() as home:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            raise RuntimeError(f"{command} failed")
        stored = sum(path.stat().st_size for path in home.rglob("*"))
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    cores = (usage.ru_utime + usage.ru_stime) / seconds
    return seconds, f"{cores:.2f} cores busy, {peak / 1e6:.0f} MB of memory, {stored / 1e6:.1f} MB stored"


def main() -> None:
    peers = {}
    for peer, generations in PEER_GENERATIONS.items():
        peers[peer] = float(subprocess.check_output([sys.executable, "-m", "benchmarks.peers", peer, str(generations)]))
        print(f"{peer} + pymoo: {1000 * peers[peer]:.0f} ms a generation", flush=True)
    for preset, changes in RUNS:
        whole_process(preset, {"search.generations": "1"})  # compiles, if need be
        seconds, footprint = whole_process(preset, changes)
        each = seconds / load(preset).search.generations
        print(f"{preset} {changes or ''}: {seconds:.1f} s, {1000 * each:.1f} ms a generation, {footprint}")
        if preset == "continual-paper":
            print("  " + ", ".join(f"{theirs / each:.1f}× {peer}" for peer, theirs in peers.items()), flush=True)


if __name__ == "__main__":
    main()
