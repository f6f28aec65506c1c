"""Why runs are not moving."""

from esn_core.store import open_store
from esn_core.store.records import RunRecord, WorkerRecord
from esn_core.version import program_version


def reasons(runs: list[RunRecord]) -> dict[str, str]:
    """By id, for those that wait."""
    if not (active := [run for run in runs if run.active]):
        return {}
    store = open_store()
    if store.disk_is_full():
        return {run.id: "The disk that holds the store is full. It goes on when there is room." for run in active}
    workers = store.workers.all()
    return {run.id: reason for run in active if (reason := _reason(run, workers))}


def _reason(run: RunRecord, workers: list[WorkerRecord]) -> str | None:
    able = [worker for worker in workers if worker.version == run.version]
    if run.note and (able or run.status == "running"):
        return f"Trying again, because {run.note}"
    if run.status == "running":
        return None if run.latest else "Starting. The first run on a machine compiles, which takes some seconds."
    if any(not worker.note for worker in able):
        return "Waiting for a free worker."
    if able:
        return f"Waiting for a worker. {able[0].name}: {able[0].note}."
    if run.version != program_version():
        return (
            f"It belongs to version {run.version}, which no worker has. "
            f"Resume it to go on with {program_version()}, whose numbers may differ."
        )
    if workers:
        return f"It needs a worker of version {run.version}, and they have {workers[0].version}. Install the same."
    return "No worker is running. If none is starting, start one with “esn worker” or “esn serve”."
