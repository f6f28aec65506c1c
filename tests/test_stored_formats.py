"""Each released format has a store in tests/stored, which is never changed. Every later version must open it."""

import shutil
from pathlib import Path

import pytest

import esn_core


@pytest.mark.parametrize("stored", sorted(Path(__file__).parent.glob("stored/*.sqlite")), ids=lambda path: path.stem)
def test_an_old_store_opens_whole_and_its_runs_go_on(home, tmp_path, stored):
    home.mkdir()
    shutil.copy(stored, home / "runs.sqlite")
    capacity, continual = esn_core.runs()
    for generation in (0, 5, 6):
        error, memory = continual.front(generation)["mse"][0], capacity.front(generation)["mc"][0]
        assert continual.reservoir(0, generation).trace().mse == pytest.approx(error, rel=1e-4)
        assert capacity.reservoir(0, generation).capacity.mc == pytest.approx(memory, rel=1e-4)
    for run in (capacity, continual):
        before = (run.export(tmp_path / run.id) / "history.csv").read_text()
        after = (run.resume(8, progress=False).export(tmp_path / run.id) / "history.csv").read_text()
        assert after.startswith(before)
        assert (len(before.splitlines()), len(after.splitlines())) == (8, 10)
    [study] = esn_core.studies()
    assert [len(runs) for runs in study.add_seeds(1).wait(progress=False).comparison().finished.values()] == [2]
