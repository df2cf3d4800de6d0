"""The proof behind a verdict: which queries were asked, what each showed, what follows, and what to do."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from certpipe.language import joined, tr, trc, trn
from certpipe.model.document import Kind
from certpipe.model.errors import UsageError
from certpipe.model.partition import Partition, body_slug
from certpipe.model.proof import MOST_IDS, Asked, End, Ground, Proof, Purpose
from certpipe.model.source import Source
from certpipe.model.verdict import Verdict, VerdictReport
from certpipe.query import listings
from certpipe.query import proof_words as words
from certpipe.store.coverage import bodies, ledgers, verdicts
from certpipe.store.engine.database import Database
from certpipe.store.records import holdings

MOST_LINES = 200

Cell = str | int | None


class Section(NamedTuple):
    title: str
    paragraphs: Sequence[str]
    headings: Sequence[str] = ()
    lines: Sequence[Sequence[Cell]] = ()


class Explanation(NamedTuple):
    report: VerdictReport
    sections: Sequence[Section]

    def markdown(self) -> str:
        blocks = []
        for title, paragraphs, headings, lines in self.sections:
            rows = [headings, ["---"] * len(headings), *lines] if lines else []
            table = "\n".join("| " + " | ".join(map(_escaped, row)) + " |" for row in rows)
            blocks += [f"### {title}", *map(_escaped, paragraphs), table]
        return "\n\n".join(filter(None, blocks))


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
    return [explanation_of(database, source, report) for report in found]


def explanation_of(database: Database, source: type[Source], report: VerdictReport) -> Explanation:
    outline = ledgers.latest(database, report.partition)
    sections = [_queries(outline), _conclusion(database, report.partition, outline)] if outline else []
    held = Section(tr("What our copy holds"), list(_holdings(database, report)))
    steps = Section(tr("What to do"), list(_steps(database, source, report, outline and outline.proof)))
    return Explanation(report, [*sections, held, steps])


def _queries(outline: ledgers.Outline) -> Section:
    title = tr("What the registry was asked, at {time} UTC", time=outline.walked_at)
    if not outline.asked:
        return Section(title, [tr("No query was answered.")])
    if outline.asked[0].purpose is Purpose.SEARCH:
        found = [(each.filters, each.rows) for each in outline.asked]
        return _cut(Section(title, [words.ABOUT_SERIALS], [tr("Asked for"), tr("Documents found")], found))
    lines = list(_lines(outline.asked))
    shown = [n for n, _ in enumerate(words.HEADINGS) if any(line[n] is not None for line in lines)]
    headings = [words.HEADINGS[n] for n in shown]
    return _cut(Section(title, [words.ABOUT_LISTS], headings, [[line[n] for n in shown] for line in lines]))


def _cut(section: Section) -> Section:
    more = len(section.lines) - MOST_LINES
    note = [trn("{count} more line is not shown.", "{count} more lines are not shown.", more)] * (more > 0)
    return section._replace(paragraphs=[*section.paragraphs, *note], lines=section.lines[:MOST_LINES])


def _readings(asked: Sequence[Asked]) -> dict[tuple[str, int], int]:
    """Numbered in the order in which they began."""
    begun = dict.fromkeys((each.list_name, each.cover) for each in asked if each.cover)
    return {reading: number for number, reading in enumerate(begun, 1)}


def _lines(asked: Sequence[Asked]) -> Iterator[list[Cell]]:
    readings, several = _readings(asked), len({each.list_name for each in asked}) > 1
    divided = set(_divided(asked))
    for (name, cover, empty), run in groupby(asked, key=lambda each: (each.list_name, each.cover, _is_empty(each))):
        queries, reading, prefix = list(run), readings.get((name, cover)), name * several
        if empty and len(queries) > 2:
            parts = trn("{count} more part of the list", "{count} more parts of the list", len(queries))
            yield [reading, joined([prefix, parts], ": "), None, 0, 0, None, tr("All were empty")]
            continue
        for each in queries:
            what = words.PURPOSES.get(each.purpose) or each.filters or tr("the whole list")
            order = (tr("newest first") if each.descending else tr("oldest first")) if cover else None
            end = words.IN_PARTS.format(outcome=_end(each)) if each in divided else _end(each)
            # As plain text, since a filter's words come from the store.
            yield [reading, ": ".join(filter(None, [prefix, what])), order, each.rows, each.new, each.total, end]


def _divided(asked: Sequence[Asked]) -> Iterator[Asked]:
    """The queries whose list the same reading later asked for in parts. A part has the list's filters, and more."""
    wholes = set[tuple[str, int, str]]()
    for each in reversed(asked):
        if each.purpose is Purpose.COVER and (each.list_name, each.cover, each.filters) in wholes:
            yield each
        *wider, _ = accumulate(each.filters.split(", "), "{}, {}".format)
        wholes.update((each.list_name, each.cover, filters) for filters in ["", *wider] if each.filters)


def _is_empty(asked: Asked) -> bool:
    return (
        asked.purpose is Purpose.COVER and asked.end is End.WHOLE and not (asked.rows or asked.left_out or asked.total)
    )


def _end(asked: Asked) -> str:
    if asked.left_out:
        return trn(
            "It left out {count} document that other queries showed: {id}",
            "It left out {count} documents that other queries showed, such as {id}",
            asked.left_out,
            id=asked.example,
        )
    if asked.purpose is Purpose.COVER and asked.end is End.WHOLE and (asked.total or 0) > asked.rows:
        return words.BELOW_ITS_COUNT
    if asked.end in (End.WHOLE, End.MET, End.ENOUGH) and (said := words.OUTCOMES.get((asked.purpose, asked.confirms))):
        return said
    return words.ENDS[asked.end]


def _conclusion(database: Database, at: Partition, outline: ledgers.Outline) -> Section:
    ground, facts = outline.proof.ground, dict(outline.proof.facts)
    if ground is Ground.AGREED:
        readings = _readings(outline.asked)
        facts |= {n: readings.get((str(facts["list"]), int(facts[n])), facts[n]) for n in ("first", "second")}
    said = [words.WHY[ground].format(**facts), words.UNCUT.get(str(facts.get("uncut")))]
    paragraphs = [joined(said)]
    if ground is Ground.LEAVES_OUT:
        ids = _named(database, at, str(facts["ids"]).split("\n"), int(facts["hidden"]))
        paragraphs.append(tr("The ids that it leaves out: {ids}.", ids=ids))
    return Section(tr("Why the list is whole") if outline.proof.whole else tr("What the proof lacks"), paragraphs)


def _holdings(database: Database, report: VerdictReport) -> Iterator[str]:
    at = report.partition
    counts = {
        tr("stored in full, with their cards"): report.stored_count,
        tr("stored as rows, with no card yet"): report.row_count,
        tr("waiting for a number"): report.buffered_count,
        tr("in quarantine"): report.quarantined_count,
        tr("with a card that the registry denies"): report.absent_count,
    }
    parts = [joined([what, count], ": ") for what, count in counts.items() if count]
    parts.append(joined([trc("documents", "missing"), report.missing_count or trc("documents", "none")], ": "))
    yield trn(
        "The registry has shown {count} document. Of that, {parts}.",
        "The registry has shown {count} documents. Of those, {parts}.",
        report.listed_count,
        parts=joined(parts, "; "),
    )
    if report.missing_count and (missing := listings.missing_ids(database, at)):
        yield tr("The ids that are missing: {ids}.", ids=_named(database, at, missing, len(missing)))
    held = holdings.of_partition(database, at) if report.quarantined_count or report.absent_count else {}
    for states, message in words.SET_ASIDE.items():
        if ids := sorted(i for i, holding in held.items() if holding.state in states):
            yield message.format(ids=_named(database, at, ids, len(ids)))


def _named(database: Database, at: Partition, ids: Sequence[str], count: int) -> str:
    """Each with its document's number, where the store has that."""
    sql = """SELECT source_id, number FROM records
        WHERE source = {source:String} AND kind = {kind:String} AND source_id IN {ids:Array(String)} AND number != ''"""
    shown = list(ids[:MOST_IDS])
    numbers = {row[0]: row[1] for row in database.rows(sql, source=at.source, kind=at.kind.value, ids=shown)}
    named = ", ".join(f"{i} ({numbers[i]})" if i in numbers else i for i in shown)
    return tr("{ids} and {count} more", ids=named, count=count - len(shown)) if count > len(shown) else named


def _steps(database: Database, source: type[Source], report: VerdictReport, proof: Proof | None) -> Iterator[str]:
    at, verdict = report.partition, report.verdict
    if verdict is Verdict.COMPLETE and proof:
        yield tr("Nothing.")
        return
    step = words.WALKING if report.walking else words.STEPS[verdict] if proof else words.NO_PROOF
    yield step.format(collect=_collect_command(database, source, at))
    if report.walking or not verdict.needs_repair:
        return
    if proof and not proof.whole and proof.ground is not Ground.INTERRUPTED:
        accept = f"certpipe acknowledge {at.source} --cause {proof.ground} --reason TEXT"
        yield words.IF_UNPROVED.format(doctor=f"certpipe doctor {at.source}", accept=accept)
    else:
        yield words.IF_SHORT.format(accept=f"certpipe acknowledge {at.source} {at.key} --kind {at.kind} --reason TEXT")


def _collect_command(database: Database, source: type[Source], at: Partition) -> str:
    choice = ["--from", at.key, "--to", at.key]
    if not source.partitioning.dated:
        code = next((body.code for body in bodies.load(database, at.source) if body.partition == at), at.key)
        choice = ["--body", code, f"--{source.partitioning.thorough}"]
    return shlex.join(["certpipe", "collect", at.source, *choice, "--kind", at.kind])


def _escaped(cell: Cell) -> str:
    """A registry's text stays text, and a command stays code."""
    text = " ".join(("" if cell is None else f"{cell:,}" if isinstance(cell, int) else cell).split())
    return re.sub(r"(`certpipe [^`|]*`)|[\\`*_\[\]<>|!&]", lambda found: found[1] or f"\\{found[0]}", text)
