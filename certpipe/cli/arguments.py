"""Arguments that several commands take."""

import re
from datetime import date
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from certpipe.model.errors import UsageError

if TYPE_CHECKING:
    from certpipe.model.document import Kind
    from certpipe.model.source import Feed, Source

SourceName = Annotated[str, typer.Argument(metavar="SOURCE", help="`certpipe sources` lists them.", show_default=False)]
AnySource = Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="By default, every source that has data.")]
FromDay = Annotated[
    str | None, typer.Option("--from", metavar="DAY", help="The first day, as YYYY-MM-DD; for ru_opendata, YYYY-MM.")
]
ToDay = Annotated[str | None, typer.Option("--to", metavar="DAY", help="The last day; by default, the first.")]
KindName = Annotated[
    str | None, typer.Option("--kind", metavar="KIND", help="declaration, certificate or identification_act.")
]
BodyName = Annotated[str | None, typer.Option("--body", metavar="BODY", help="A body's code; by default, all.")]
Headings = Annotated[Literal["en", "ru"] | None, typer.Option(help="Their language; by default, CERTPIPE_HEADINGS.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say how large the work is.")]


def parse_day(text: str, option: str) -> date:
    try:
        if russian := re.fullmatch(r"(\d\d?)\.(\d\d?)\.(\d{4})", text.strip()):
            return date(int(russian[3]), int(russian[2]), int(russian[1]))
        if iso := re.fullmatch(r"(\d{4})-(\d\d?)-(\d\d?)", text.strip()):
            return date(*map(int, iso.groups()))
    except ValueError:
        pass
    raise UsageError(f"{option} {text!r} is not a date. Write a day as YYYY-MM-DD, such as 2023-05-19.")


def source_day(source: "type[Feed]", text: str, option: str, today: date) -> date:
    from certpipe.settings import Settings, first_day_setting

    day = parse_day(text, option)
    if day > today:
        raise UsageError(
            f"{option} {day} is in the future: today is {today} in {source.zone.key}. Give an earlier day."
        )
    if day < source.first_day and day < (first := min(source.first_day, Settings.load().first_day(source))):
        setting = first_day_setting(source)
        raise UsageError(f"{option} {day} is too early. Give a day from {first} on, or set {setting}={day}.")
    return day


def day_range(source: "type[Source]", first: str | None, last: str | None, today: date) -> tuple[date, date]:
    if first is None:
        raise UsageError(f"{source.name} is collected by day. Give --from DAY, as YYYY-MM-DD.")
    start = source_day(source, first, "--from", today)
    end = source_day(source, last, "--to", today) if last else start
    if end < start:
        raise UsageError(f"--to {end} is before --from {start}. Swap the dates.")
    return start, end


def parse_kinds(source: "type[Source]", text: str | None) -> "tuple[Kind, ...]":
    kinds = tuple(kind for kind in source.kinds if text is None or text.lower() in (kind, f"{kind}s"))
    if not kinds:
        raise UsageError(f"{source.name} has no kind {text!r}. Give --kind {' or '.join(source.kinds)}.")
    return kinds
