"""`certpipe status` and `certpipe acknowledge`."""

from typing import Annotated

import typer

from certpipe.cli.arguments import AnySource, KindName, SourceName, parse_kinds
from certpipe.model.errors import UsageError

_SOURCES = ["source", "switch", "stored", "missing", "buffered", "complete", "not whole", "to collect", "last success"]
_DAILY = [
    "day",
    "kind",
    "verdict",
    "on_site",
    "stored",
    "missing",
    "buffered",
    "quarantined",
    "requests",
    "failures",
    "bans",
]


def register(app: typer.Typer) -> None:
    app.command()(status)
    app.command()(acknowledge)


def status(
    name: AnySource = None,
    days: Annotated[int, typer.Option(min=0, help="How many of the latest days to show.")] = 7,
    checks: Annotated[bool, typer.Option("--checks", help="Also run each source's checks now.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="For scripts.")] = False,
) -> None:
    """Show the state of collection."""
    from certpipe.cli.context import load_settings, open_runtime
    from certpipe.cli.output import print_table, say
    from certpipe.model.clock import system_clock
    from certpipe.monitor.alerts.incidents import standing
    from certpipe.monitor.health import examine
    from certpipe.monitor.health.problem import some
    from certpipe.monitor.overview import source_states
    from certpipe.monitor.statistics import daily_statistics
    from certpipe.operations.sources import sources_with_data
    from certpipe.query.collection import damages, open_data_months, unfinished
    from certpipe.sources import SOURCES, source_named
    from certpipe.sources.ru import Russia

    sources = [source_named(name)] if name else SOURCES
    settings = load_settings()
    database, now = open_runtime(settings).database, system_clock()
    if as_json:
        import orjson

        from certpipe.monitor.figures import figures

        print(orjson.dumps(figures(database, settings, sources, now), option=orjson.OPT_INDENT_2).decode())
        return
    states = source_states(database, sources, now)
    more = {"no card": [s.rows for s in states], "files, look-ups": [s.unwalked for s in states]}
    more = {heading: counts for heading, counts in more.items() if any(counts)}
    print_table(
        [*_SOURCES, *more],
        (
            [
                s.source.name,
                "on" if s.enabled else "off",
                s.stored,
                s.missing,
                s.buffered,
                s.complete,
                len(s.not_whole),
                s.not_collected,
                s.last_success,
            ]
            + [counts[place] for counts in more.values()]
            for place, s in enumerate(states)
        ),
    )
    for each in (*damages(database, now), *unfinished(database, now)):
        say(str(each), "red")
    for state in states:
        for line in state.catch_up.lines(settings.rate(state.source), now) if state.catch_up else ():
            say(f"{state.source.name}, catching up. {line}")
    for age in filter(None, (state.age for state in states)):
        say(f"{age.source.name}: {age.summary}", "yellow" if age.problem else "")
    for kind in Russia.kinds if Russia in sources else ():
        if months := [each for each in open_data_months(database) if each.kind == kind]:
            gaps = [f"{each.month} ({each.state})" for each in months if each.state != "loaded"]
            say(
                f"Open data of {kind}s: {months[0].month} to {months[-1].month}{', but for ' * bool(gaps)}{some(gaps)}."
            )
    if not any(state.reports for state in states) and not sources_with_data(database, None):
        say("\nNothing has been collected yet. Try `certpipe demo`, or `certpipe collect --help`.")
    for state in (state for state in states if state.reports):
        source = state.source
        today, most = source.day_at(now), days * len(source.kinds)
        if rows := daily_statistics(database, source.name, state.first_of_last(most, today), today, most):
            print_table([c.replace("_", " ") for c in _DAILY], ([row[c] for c in _DAILY] for row in rows), source.title)
        for report in state.not_whole[:10]:
            note = " (acknowledged)" if report.partition in state.acknowledged else ""
            say(f"{report.partition} is {report.verdict}{note}: {report.reason}", "red")
        if len(state.not_whole) > 10:
            say("The rest: certpipe sql \"SELECT * FROM completeness WHERE verdict IN ('short', 'unverified')\"")
        for check, problem in (examine(database, source, now) if checks else {}).items():
            say(
                f"{check}: {f'{problem.summary} {problem.next_step}' if problem else 'ok'}", "yellow" if problem else ""
            )
    if trouble := standing(database, now):
        rows_of_trouble = ([i.source, i.since, i.summary, i.next_step] for i in trouble)
        print_table(["source", "since", "what", "next step"], rows_of_trouble, "Open incidents")


def acknowledge(
    name: SourceName,
    reason: Annotated[str, typer.Option(help="Why it is accepted.", show_default=False)],
    key: Annotated[str | None, typer.Argument(metavar="[PARTITION]", help="A day, or a body.")] = None,
    kind: KindName = None,
    cause: Annotated[
        str | None, typer.Option(help="In place of a partition: all that are unverified for this cause, now or later.")
    ] = None,
) -> None:
    """Accept a partition as it is: its verdict stays, and it stops alerting."""
    from certpipe.cli.context import author_now, open_runtime
    from certpipe.cli.output import say
    from certpipe.operations import partitions
    from certpipe.sources import source_named

    source = source_named(name)
    kinds = parse_kinds(source, kind)
    if not reason.strip():
        raise UsageError("Give a --reason.")
    if cause and not (key or kind):
        count = partitions.acknowledge_cause(open_runtime().database, source, cause, author_now(reason))
        say(f"Partitions of {source.name} that are unverified for {cause} no longer alert. Now: {count}.")
        return
    if cause or not key:
        raise UsageError("Give either a partition, or --cause with no --kind. `certpipe explain` names the cause.")
    for report in partitions.acknowledge(open_runtime().database, source, key, kinds, author_now(reason)):
        say(f"{report.partition} stays {report.verdict}, and no longer alerts.")
