"""The `esn` command. Each subcommand imports what it needs, so that the quick ones stay quick."""

import json
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

import esn_core
from esn_core.errors import UserError


class _Mistake(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except UserError as error:
            raise _Mistake(str(error)) from None


@click.group("esn", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="esn-evolve")
def main() -> None:
    """Evolve echo state networks with NSGA-II, and look inside them."""
    # A wheel carries app.py, pages and workers inside the package; a checkout has them beside it.
    package = Path(__file__).parent
    sys.path.insert(0, str(package / "_app" if (package / "_app").is_dir() else package.parent))


def _changes(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    from esn_core.settings.design import parse_pairs

    return parse_pairs(pairs)


def _describes_a_run(command: Callable[..., None]) -> Callable[..., None]:
    set_help = "Change a setting, such as search.generations=200. May be repeated."
    command = click.option("--name", help="What to call it. By default, SPEC.")(command)
    command = click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", callback=_changes, help=set_help)(
        command
    )
    return click.argument("spec")(command)


@contextmanager
def _interruptible(advice: str) -> Iterator[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        click.echo(f"Stopped. {advice}", err=True)
        sys.exit(130)


_run_id = click.argument("run_id", metavar="ID")


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs ESN_PASSWORD.")
@click.option("--port", type=click.IntRange(0, 65535), default=8050, show_default=True)
@click.option("--workers", type=click.IntRange(0, 256), default=2, show_default=True, help="Local workers.")
def serve(host: str, port: int, workers: int) -> None:
    """Start the dashboard and its workers."""
    from app import serve as serve_dashboard

    serve_dashboard(host, port, workers)


@main.command()
@click.option("--supervised", is_flag=True, hidden=True)
def worker(supervised: bool) -> None:
    """Start one worker."""
    from workers.worker import work

    work(supervised)


@main.command()
@_describes_a_run
@click.option("--out", metavar="DIR", help="Export the run to this folder.")
def run(spec: str, changes: dict[str, str], name: str | None, out: str | None) -> None:
    """Evolve in the foreground. SPEC is a preset's name or a TOML file."""
    from esn_core.home import make_folder
    from esn_core.settings import load

    if out is not None:  # a bad folder should show now, but bad settings should not leave one behind
        load(spec, changes)
        make_folder(out)
    with _interruptible("`esn list` shows the run, and `esn resume ID` continues it."):
        result = esn_core.run(spec, changes, name=name)
    click.echo(result.id)
    if result.status != "finished":
        raise click.ClickException(f"run {result.id} was stopped or taken over from elsewhere")
    if out is not None:
        result.export(out)


@main.command()
@_describes_a_run
def submit(spec: str, changes: dict[str, str], name: str | None) -> None:
    """Queue a run for the workers, and print its id."""
    click.echo(_enqueue(lambda: esn_core.submit(spec, changes, name=name)))


@main.command()
@_run_id
@click.option("--generations", type=int, metavar="N", help="The new total; a larger one extends the run.")
def resume(run_id: str, generations: int | None) -> None:
    """Queue a run again."""
    _enqueue(lambda: esn_core.open_run(run_id).queue(generations))


def _enqueue(queue: Callable[[], "esn_core.Run"]) -> str:
    from esn_core.store import open_store
    from workers.tasks import check_broker, dispatch

    check_broker()
    run_id = queue().id
    dispatch()
    if not open_store().leases.worker_count():
        click.echo("No worker is running. The run waits for `esn serve` or `esn worker`.", err=True)
    return run_id


@main.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
def list_runs(as_json: bool) -> None:
    """Show the runs, newest first."""
    from esn_core.store import open_store

    records = open_store().runs.all()
    if as_json:
        keys = ("id", "name", "status", "generation", "generations", "seconds", "error", "latest")
        each = [{key: getattr(one, key) for key in keys} | {"experiment": one.settings.experiment} for one in records]
        click.echo(json.dumps(each, indent=2))
        return
    click.echo(f"{'ID':10}  {'STATUS':8}  {'GENERATION':>13}  NAME")
    for one in records:
        click.echo(f"{one.id}  {one.status:8}  {f'{one.generation}/{one.generations}':>13}  {one.name}")


@main.command()
@_run_id
def stop(run_id: str) -> None:
    """Stop a run. It keeps what it has, and can be resumed."""
    esn_core.open_run(run_id).stop()


@main.command()
@_run_id
def delete(run_id: str) -> None:
    """Delete a run for good."""
    esn_core.open_run(run_id).delete()


@main.command()
@_run_id
@click.option("--out", metavar="DIR", required=True)
def export(run_id: str, out: str) -> None:
    """Write a run's settings, history and front as plain files."""
    click.echo(esn_core.open_run(run_id).export(out))


@main.command()
@_run_id
@click.option("--individual", type=int, default=0, metavar="K", help="A row of front.csv, from 0.  [default: 0]")
@click.option("--generation", type=int, help="One that has a snapshot. By default, the last.")
@click.option("--bins", type=int, help="For transfer entropy.  [default: 2]")
@click.option("--history", type=int, help="For transfer entropy.  [default: 1]")
@click.option("--length", type=int, help="Steps recorded for transfer entropy.  [default: 10000]")
@click.option("--out", metavar="DIR", required=True)
def inspect(run_id: str, individual: int, generation: int | None, out: str, **flow: int | None) -> None:
    """Write one reservoir's analysis and a self-contained report."""
    given = {name: value for name, value in flow.items() if value is not None}
    click.echo(esn_core.open_run(run_id).inspect(out, individual, generation, **given))


@main.command()
@_describes_a_run
@click.option("--vary", multiple=True, metavar="KEY=A,B", help="Values to try. Several make a grid.")
@click.option("--condition", multiple=True, metavar="NAME:KEY=VALUE,…", help="A named condition.")
@click.option("--question", metavar="cost|approaches", help="A paper's own conditions, held against its claims.")
@click.option("--seeds", type=int, required=True, metavar="N", help="Counted up from the setting `seed`.")
@click.option("--out", metavar="DIR", required=True)
def study(
    spec: str,
    changes: dict[str, str],
    vary: tuple[str, ...],
    condition: tuple[str, ...],
    out: str,
    **options: Any,
) -> None:
    """Run conditions × seeds, on the workers or else by itself, and write their comparison."""
    from esn_core.home import make_folder
    from esn_core.settings.design import parse_lines

    named, varied = parse_lines([*condition, *vary])
    made = esn_core.study(spec, changes, vary=varied, conditions=named, **options)
    try:
        make_folder(out)
    except UserError:
        made.delete()
        raise
    with _interruptible("The dashboard shows the study, and can resume it."):
        made.wait().export(out)
    click.echo(made.id)
    if unfinished := [run.id for run in made.run_records() if run.status != "finished"]:
        raise click.ClickException(f"these runs did not finish, as the files show: {', '.join(unfinished)}")
