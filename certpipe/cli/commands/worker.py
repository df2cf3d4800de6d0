"""`certpipe worker`."""

import os
from typing import Annotated

import typer

from certpipe.cli.output import say, warn
from certpipe.model.errors import SettingsError


def register(app: typer.Typer) -> None:
    app.command()(worker)


def worker(
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Take only its runs; repeatable. By default, every source that is set up."),
    ] = None,
    slots: Annotated[int, typer.Option(metavar="N", min=1, max=64, help="How many runs at once.")] = 2,
) -> None:
    """Join the farm, and execute runs that `certpipe up` hands out. Ctrl-C gives them back."""
    from certpipe.cli.context import load_settings, open_runtime, ready_source
    from certpipe.sources import SOURCES, source_named

    chosen = [source_named(name) for names in source or () for name in names.split(",")]
    settings = load_settings()
    if not settings.broker_url:
        raise SettingsError("A worker needs CERTPIPE_BROKER_URL: the farm's Redis, as redis://:password@host:6379/0.")
    names, refusals = [], []
    for each in dict.fromkeys(chosen or SOURCES):
        try:
            names.append(ready_source(settings, each).name)
        except SettingsError as error:  # a run that this worker took could only fail
            refusals.append((each.name, error))
    if refusals and (chosen or not names):
        raise refusals[0][1]
    for name, refusal in refusals:
        warn(f"Taking no runs of {name}. {refusal}")
    if os.geteuid() == 0:
        warn("This worker runs as root, which it does not need.")

    from certpipe.defs.instance import open_instance

    open_instance(settings).dispose()
    open_runtime(settings)

    from certpipe.defs.farm.worker import work

    work(settings, names, slots, lambda: say(f"Taking runs of {', '.join(names)}, {slots} at once. Ctrl-C stops."))
    say("Stopped.")
