"""Each released format has a file in tests/stored, which is never changed. Every later version must open it."""

import shutil
from pathlib import Path

import pytest

import esn_core


@pytest.mark.parametrize("stored", sorted(Path(__file__).parent.glob("stored/*.sqlite")), ids=lambda path: path.stem)
def test_an_old_store_opens_whole_and_its_runs_go_on(home, tmp_path, stored):
    home.mkdir()
    shutil.copy(stored, home / "runs.sqlite")
    capacity, continual = esn_core.runs()
    for run in (capacity, continual):
        check(run, tmp_path)
    [study] = esn_core.studies()
    assert [len(runs) for runs in study.add_seeds(1).wait(progress=False).comparison().finished.values()] == [2]


@pytest.mark.parametrize("stored", sorted(Path(__file__).parent.glob("stored/*.esnrun")), ids=lambda path: path.stem)
def test_an_old_archive_is_imported_whole_and_goes_on(home, tmp_path, stored):
    check(esn_core.import_run(stored), tmp_path)


def check(run, tmp_path):
    for generation in (0, 5, 6):
        reservoir, (name, scores) = run.reservoir(0, generation), next(iter(run.front(generation).items()))
        again = reservoir.trace().mse if name == "mse" else reservoir.capacity.mc
        assert again == pytest.approx(scores[0], rel=1e-4)
    before = (run.export(tmp_path / run.id) / "history.csv").read_text()
    after = (run.resume(8, progress=False).export(tmp_path / run.id) / "history.csv").read_text()
    assert after.startswith(before)
    assert (len(before.splitlines()), len(after.splitlines())) == (8, 10)
