"""`certpipe watchlist`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from certpipe.cli.output import print_table, say, warn
from certpipe.model.errors import CertpipeError
from certpipe.model.text import counted

group = typer.Typer(help="Standing interests: numbers, companies, bodies and goods whose changes are sent to you.")
Name = Annotated[str, typer.Argument(metavar="NAME", show_default=False)]


def register(app: typer.Typer) -> None:
    app.add_typer(group, name="watchlist", no_args_is_help=True)


@group.command()
def add(
    name: Name,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Any list that `check` reads.")] = None,
    tax_id: Annotated[list[str] | None, typer.Option(metavar="ID", help="An applicant or a manufacturer.")] = None,
    body: Annotated[list[str] | None, typer.Option(metavar="CODE", help="A certification body.")] = None,
    hs: Annotated[list[str] | None, typer.Option(metavar="PREFIX", help="The first digits of an HS code.")] = None,
) -> None:
    """Make a list, or add to one. Each option can be given several times."""
    from certpipe.cli.context import open_runtime
    from certpipe.operations import watchlists
    from certpipe.query.check import Layout, find_layout
    from certpipe.tabular import read_tables

    layout = find_layout(read_tables(file, prose=True)) if file else Layout([])
    mentions = layout.named()
    runtime = open_runtime()
    existed = watchlists.find(runtime.database, name)
    made = watchlists.add(runtime, name, mentions, tax_id or (), body or (), hs or ())
    if existed:
        say(f"{made.name} was there already, and has been added to.")
    say(f"Watching in {made.name}: {watchlists.interests(made)}.")
    for warning in layout.warnings:
        warn(warning)
    if unread := watchlists.unread(mentions):
        warn(f"These do not read as numbers, such as {unread[0][:80]!r}: {len(unread)}.")


@group.command("list")
def list_watchlists() -> None:
    """Show each list's size."""
    from certpipe.cli.context import open_runtime
    from certpipe.operations import watchlists

    print_table(
        ["name", "numbers", "tax ids", "bodies", "HS prefixes", "since"],
        (
            [each.name, len(each.numbers), len(each.tax_ids), len(each.bodies), len(each.hs_prefixes), each.created_at]
            for each in watchlists.every(open_runtime().database).values()
        ),
    )


@group.command()
def show(name: Name) -> None:
    """Show a list's interests, the verdicts of its numbers, and its latest news."""
    from certpipe.cli.context import open_runtime
    from certpipe.operations import watchlists
    from certpipe.operations.checking import check_numbers

    runtime = open_runtime()
    found = watchlists.named(runtime.database, name)
    interests = {"Tax ids": found.tax_ids, "Bodies": found.bodies, "HS prefixes": found.hs_prefixes}
    for what, values in (interests | {"Companies": found.companies, "Labs": found.labs}).items():
        if values:
            say(f"{what}: {', '.join(values)}")
    if answers := check_numbers(runtime, found.numbers):
        rows = ([n, a.verdict, a.valid_until, a.last_checked] for n, a in zip(found.numbers, answers, strict=True))
        print_table(["number", "verdict", "valid until", "as of (UTC)"], rows)
        say(", ".join(f"{verdict}: {count}" for verdict, count in Counter(a.verdict for a in answers).most_common()))
    if latest := watchlists.news(runtime.database, found, 50, runtime.clock()):
        told = ([each["told_at"], each["subject"], each["text"], "yes" if each["sent"] else "no"] for each in latest)
        print_table(["when", "of", "what", "sent"], told, "Latest news")


@group.command()
def remove(name: Name) -> None:
    """Stop watching a list."""
    from certpipe.cli.context import author_now, open_runtime
    from certpipe.operations import watchlists

    watchlists.remove(open_runtime().database, name, author_now())
    say(f"Removed {name}.")


@group.command()
def run() -> None:
    """Send what has changed since each list's last message. It asks no registry."""
    from certpipe.cli.context import open_runtime
    from certpipe.operations import watchlists

    sent = watchlists.run(open_runtime())
    for name, items in sent.news.items():
        say(f"{name}: {counted(len(items), 'change')}", "bold")
        for item in items[:20]:
            say(f"  {item.subject}: {item.text}")
    if not sent.news:
        say("Nothing has changed.")
    elif not sent.channels:
        warn("Nothing was sent, and the news are kept. Set CERTPIPE_WATCHLIST_URLS or CERTPIPE_ALERT_URLS.")
    if sent.failed:
        raise CertpipeError(f"Could not send to {', '.join(sent.failed)}. The news are kept for the next run.")
