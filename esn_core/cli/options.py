"""Arguments that several commands take."""

from collections.abc import Callable

import click


def _changes(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    from esn_core.settings.design import parse_pairs

    return parse_pairs(pairs)


run_id = click.argument("run_id", metavar="ID")
name = click.option("--name", help="What to call it.")
changes = click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_changes,
    help="Change a setting, such as search.generations=200. May be repeated.",
)


def describes_a_run(command: Callable[..., None]) -> Callable[..., None]:
    return click.argument("spec")(changes(name(command)))
