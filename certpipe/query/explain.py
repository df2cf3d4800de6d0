"""The proof behind a verdict, in words: which queries were asked, what each showed, and what follows."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from certpipe.model.document import Kind
from certpipe.model.errors import UsageError
from certpipe.model.partition import Partition, body_slug
from certpipe.model.proof import Asked, End, Ground, Proof, Purpose
from certpipe.model.source import Source
from certpipe.model.verdict import VerdictReport
from certpipe.store.coverage import ledgers, verdicts
from certpipe.store.engine.database import Database

HEADINGS = ("reading", "asked for", "pages", "rows", "count", "how it ended")
MOST_LINES = 200

_PURPOSES = {
    Purpose.COVER: "{what}, {order}",
    Purpose.BACK: "{what}, from its other end",
    Purpose.HEAD: "the newest rows",
    Purpose.TAIL: "the last page",
    Purpose.WIDER: "a wider list of the same form",
    Purpose.CONTROL: "a control: other rows, in the same way",
    Purpose.SEARCH: "{what}",
}
_ENDS = {
    End.WHOLE: "at its last row",
    End.MET: "it met rows that were read before",
    End.ENOUGH: "no more was needed",
    End.CAPPED: "the registry pages no further",
    End.REPEATED: "rows came twice, so others may have been skipped",
    End.GAPPED: "a page in its middle was short",
    End.STRAY: "its filter was ignored",
    End.REFUSED: "its filter was refused",
    End.FAILED: "the walk broke off",
}
_UNCUT = {
    "one row": "A single row cannot have been cut short.",
    "ends": "It was not cut short: read from the other end, the same rows came in reverse.",
    "wider": "It was not cut short: a wider list of the same form goes on past its length.",
    "slices": "It was not cut short: a limit would cut the longest reply, and shorter slices showed no other row.",
}
_WHY = {
    Ground.COUNTED: "The registry counts {count:,} rows, and its lists showed {rows:,} different ids.",
    Ground.AGREED: "No count of the registry's could prove the list, so it was read in two ways. Readings {first} and "
    "{second} agree on {rows:,} ids, and no query of theirs left out an id that another had shown.",
    Ground.GROWN: "The list was read whole within the last week. It now counts {rows:,} rows, which is {new:,} more. "
    "The old first rows follow exactly that many new ones, and its last row is the same.",
    Ground.EMPTY: "Two readings found nothing. Between them, a query of the same form showed other rows, so the "
    "registry was answering.",
    Ground.SERIALS: "This register has no list, so numbers were tried in order, from one that the registry has shown.",
    Ground.OPEN: "Rows are still arriving, so the list was read once. It is proved when the day is over.",
    Ground.LEAVES_OUT: "A list must show every document that is known to be in it. One that does not proves nothing.",
    Ground.MAY_BE_CUT: "What is lacking is any of these: the same rows in reverse, a wider list that is longer, or "
    "shorter slices that add up to it.",
    Ground.DISAGREE: "What is lacking is a count that equals the rows, or two readings that each show every known id.",
}


class Explanation(NamedTuple):
    report: VerdictReport
    walked_at: datetime | None  # None if no walk's ledger is kept
    lines: Sequence[Sequence[str | int | None]]  # under `HEADINGS`
    why: list[str]

    def markdown(self) -> str:
        rows = [HEADINGS, ["---"] * len(HEADINGS), *self.lines] if self.lines else []
        table = "\n".join("| " + " | ".join(_escaped(cell) for cell in row) + " |" for row in rows)
        return "\n\n".join(filter(None, [table, *map(_escaped, self.why)]))


def explain(database: Database, source: type[Source], name: str, kinds: Sequence[Kind]) -> list[Explanation]:
    """`name` is a partition's key, or a body as a person types it."""
    reports = verdicts.current(database, source.name)
    if not source.partitioning.dated and all(at.key != name for at in reports):
        name = body_slug(source.body_code(name))
    found = [report for kind in kinds if (report := reports.get(Partition(source.name, kind, name)))]
    if not found:
        raise UsageError(
            f"{source.name} has no collected partition {name!r}. `certpipe status` shows what is collected."
        )
    return [explanation_of(database, report) for report in found]


def explanation_of(database: Database, report: VerdictReport) -> Explanation:
    outline = ledgers.latest(database, report.partition)
    if outline is None:
        return Explanation(report, None, [], ["No walk of it has been recorded. Collect it again to see its proof."])
    lines = _lines(outline.asked)
    why = [f"{len(lines) - MOST_LINES:,} more queries are not shown."] * (len(lines) > MOST_LINES)
    return Explanation(report, outline.walked_at, lines[:MOST_LINES], [*why, _why(outline.proof), _holdings(report)])


def _lines(asked: Sequence[Asked]) -> list[list[str | int | None]]:
    lines: list[list[str | int | None]] = []
    several = len({each.list_name for each in asked}) > 1
    for (name, cover, empty), run in groupby(asked, key=lambda each: (each.list_name, each.cover, _is_empty(each))):
        queries, prefix = list(run), f"{name}: " * (several and bool(name))
        if empty and len(queries) > 2:
            pages = sum(each.pages for each in queries)
            lines.append([cover, f"{prefix}{len(queries)} more slices", pages, 0, None, "all were empty"])
        else:
            lines += [_line(each, prefix) for each in queries]
    return lines


def _is_empty(asked: Asked) -> bool:
    return asked.purpose is Purpose.COVER and asked.end is End.WHOLE and not asked.rows and not asked.left_out


def _line(asked: Asked, prefix: str) -> list[str | int | None]:
    order = "newest first" if asked.descending else "oldest first"
    what = _PURPOSES[asked.purpose].format(what=asked.filters or "the whole list", order=order)
    ended = _ENDS[asked.end] + f", but without {asked.left_out:,} that others showed" * bool(asked.left_out)
    if asked.purpose is Purpose.SEARCH:
        ended = "found" if asked.rows else "not found"
    return [asked.cover or None, prefix + what, asked.pages or None, asked.rows, asked.total, ended]


def _why(proof: Proof) -> str:
    said = [_WHY.get(proof.ground, "").format_map(proof.facts), _UNCUT.get(str(proof.facts.get("uncut")), "")]
    if not proof.whole:
        said.insert(0, f"It is not proved whole (cause: {proof.ground}): {str(proof).rstrip('.')}.")
    return " ".join(filter(None, said)) or f"It is taken to be empty: {proof}."


def _holdings(report: VerdictReport) -> str:
    counts = {
        "stored with their cards": report.stored_count,
        "stored as rows": report.row_count,
        "waiting for a number": report.buffered_count,
        "in quarantine": report.quarantined_count,
        "denied by the registry": report.absent_count,
    }
    held = "".join(f"{count:,} {what}, " for what, count in counts.items() if count)
    return f"Of the {report.listed_count:,} documents that are listed: {held}{report.missing_count:,} missing."


def _escaped(cell: object) -> str:
    """A registry's text stays text."""
    return "".join(
        f"\\{sign}" if sign in "\\`*_[]<>|!&" else sign for sign in " ".join(str("" if cell is None else cell).split())
    )
