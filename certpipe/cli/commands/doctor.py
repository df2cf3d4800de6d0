"""`certpipe doctor`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from certpipe.cli import FAILED, NOT_WHOLE
from certpipe.cli.arguments import SourceName
from certpipe.cli.output import print_table, progress_bar, say
from certpipe.model.errors import UsageError
from certpipe.model.text import counted

if TYPE_CHECKING:
    from certpipe.model.finding import Exam


def register(app: typer.Typer) -> None:
    app.command()(doctor)


def doctor(
    name: SourceName,
    folder: Annotated[
        Path | None, typer.Option("--save", metavar="DIR", help="Save the replies, masked, for a bug report.")
    ] = None,
    number: Annotated[
        str | None, typer.Option("--number", metavar="NUMBER", help="For kg: a number that the site shows.")
    ] = None,
) -> None:
    """Test the collector's assumptions on the live registry, with a few dozen requests."""
    import asyncio

    from certpipe.clean.number import parse_number
    from certpipe.cli.context import load_settings, open_runtime, ready_source
    from certpipe.model.finding import Outcome
    from certpipe.model.probing import ProbedSource
    from certpipe.monitor import masked_replies
    from certpipe.operations.doctor import examine
    from certpipe.sources import feed_named

    source_type = feed_named(name)
    if number is not None and not issubclass(source_type, ProbedSource):
        raise UsageError(f"{source_type.name} needs no number. Leave out --number.")
    if number is not None and not ((read := parse_number(number)) and read.country == source_type.country):
        raise UsageError(f"--number {number!r} is no document number of {source_type.title}.")
    if folder and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"--save {folder} is already in use. Name a new or an empty folder.")
    settings = load_settings()
    source = ready_source(settings, source_type)
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    with progress_bar() as bar:
        bar.start(f"Examining {source.title}")
        runtime = open_runtime(settings)
        exam, reached = asyncio.run(examine(runtime, source, number))
    _show(exam, reached)
    if folder:
        masked_replies.save(exam, folder, source.settings.secrets())
        say(f"Saved the findings and {counted(len(exam.exchanges), 'masked reply', 'masked replies')} in {folder}.")
    if any(finding.outcome is Outcome.FAILS for finding in exam.findings):
        raise typer.Exit(NOT_WHOLE if reached else FAILED)


def _show(exam: "Exam", reached: bool) -> None:
    from certpipe.model.finding import Outcome

    print_table(["assumption", "result", "seen"], ([f.assumption, f.outcome, f.seen] for f in exam.findings))
    for name, text in exam.proposals.items():
        say(f"\nProposed {name}:", "bold")
        say(text.rstrip())
    say()
    failed = [finding for finding in exam.findings if finding.outcome is Outcome.FAILS]
    for advice in dict.fromkeys(finding.advice for finding in failed):
        say(f"{', '.join(finding.assumption for finding in failed if finding.advice == advice)}: {advice}", "red")
    held, untested = (sum(f.outcome is outcome for f in exam.findings) for outcome in (Outcome.HOLDS, Outcome.UNTESTED))
    verdict = (
        f"Assumptions that fail: {len(failed)}; that hold: {held}" if failed else f"Tested assumptions hold: {held}"
    )
    rest = f"; {untested} more could not be tested" if untested else ""
    say(
        f"{verdict}{rest}. It took {counted(len(exam.exchanges), 'request')}."
        if reached
        else "The registry cannot be read."
    )
