"""Turns a frame of cells into observations, each of the record that its line names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from typing import Any, NamedTuple

import polars as pl
from polars import col

from certpipe.clean.identity_papers import Subject, may_hold_papers, without_papers
from certpipe.clean.number import find_numbers, kind_of, match_key, parse_number
from certpipe.clean.placeholders import meant
from certpipe.clean.status_words import status_named
from certpipe.clean.terms import term_in
from certpipe.clean.typed_number import ANY_YEAR, read_numbers, with_zeros, without_label
from certpipe.ingest.files import rows
from certpipe.ingest.files.columns import BadRow, key_heads, mapped, quoted
from certpipe.ingest.files.dating import Dater, Dating
from certpipe.ingest.files.reading import Reading
from certpipe.ingest.files.rows import whole
from certpipe.language import tr
from certpipe.model.claim import MOMENT, TEXT, Face, completed
from certpipe.model.document import Kind
from certpipe.model.file_layout import DOUBTS
from certpipe.model.record import BY_NUMBER, REJECTED, UNDATED, Depth, Judgement, Via
from certpipe.model.source import Source
from certpipe.model.text import folded
from certpipe.sources import SOURCES

_DATED = re.compile(r"(?:[\s,(]+(?:(?:от|с|до|по)\s*)?\d\d?\.\d\d\.\d{2,4}(?:\s*г\w*\.?)?\)?){1,2}$", re.IGNORECASE)
_DRESSED = re.compile(r"^(?:серт|декл|номер|[сд]с\b|cert|decl)|\d\.\d\d\.\d", re.IGNORECASE)
_KINDS = {"деклар": Kind.DECLARATION, "сертиф": Kind.CERTIFICATE, "акт": Kind.IDENTIFICATION_ACT}
_KINDS |= {kind.value: kind for kind in Kind}
_NOT_ARCHIVED = ("source", "kind", "source_id", "as_of", "last_seen", *DOUBTS, "line", "fault", "text")
_TERM = ("registered_on", "valid_until")
_AS_REGISTERED = r"^ЕАЭС (?:N )?RU [ДС]-[A-Z]{2}\.[А-Я]{2}\d\d\.[АВ]\.\d{5}/\d\d$"
_YEARS_IN_NUMBERS_FROM = "2018"


class Observed(NamedTuple):
    source: type[Source]
    kind: Kind
    lines: pl.DataFrame  # the archive's columns, and the documents'. A rejected line is `unread`, and says no more


@dataclass(frozen=True)
class Observer:
    reading: Reading
    dating: Dating
    file_id: str
    loaded_at: datetime

    def observe(self, cells: pl.DataFrame) -> tuple[list[Observed], pl.DataFrame]:
        """Also gives the `line` and the `fault` of each line that is rejected."""
        layout, observed, rejected = self.reading.layout, [], []
        if "valid_until" in cells.columns and layout.typed:
            cells = mapped(cells, _TERM, _term, dict.fromkeys((*_TERM, "no_term"), TEXT))
        if self.reading.unread_dates:
            cells = cells.with_columns(no_term=pl.lit("1"))  # the archive does not tell a blank cell from none
        if layout.typed:
            cells = _with_links_apart(cells)
        names = [name for name in cells.columns if name not in _NOT_ARCHIVED]
        names += ["status_raw"] * ("status" in names)
        cells = mapped(
            cells, ["source"], lambda name: {"source": _source(name or layout.source).name}, {"source": TEXT}
        )
        for (name,), own in cells.group_by("source", maintain_order=True):
            source = _source(name or layout.source or SOURCES[0].name)
            lines = Dater(self.reading, self.dating, self.loaded_at, source.zone).dated(self._keyed(source, own))
            for (kind,), some in lines.filter(col("fault").is_null()).group_by("kind", maintain_order=True):
                values = some.select(*names, "source_id", "number_key")
                read = rows.documents(source, Kind(kind), values).with_columns(some["line"])
                kept = pl.struct(pl.when(col(n) != "").then(n).alias(n) for n in names).struct.json_encode()
                archived = self._archived(source, some.with_columns(row=kept, unread=False))
                observed.append(
                    Observed(source, Kind(kind), archived.hstack(read.drop("line")).filter(col("fault").is_null()))
                )
                if (failed := read.filter(col("fault").is_not_null())).height:
                    lines = lines.update(failed.select("line", "fault"), on="line")
            bad = lines.filter(col("fault").is_not_null())
            rejected.append(bad.select("line", "fault"))
            # A number that is not spelt as a registry spells it may be a slip for one that we hold.
            ended = col("lapsed") | (~col("active") & (col("status") != "" if "status" in lines.columns else False))
            loose = col("fault").is_null() & ended & ~col("number").str.contains(_AS_REGISTERED) & layout.typed
            observed += self._objections(source, lines.filter(col("fault").is_not_null() | loose))
        return [each for each in observed if each.lines.height], pl.concat(rejected).sort("line")

    def _keyed(self, source: type[Source], lines: pl.DataFrame) -> pl.DataFrame:
        given = lines.columns
        lines = lines.with_columns(
            pl.lit("").alias(name) for name in ("number", "source_id", "kind") if name not in given
        )
        lines = lines.with_columns(text=pl.coalesce("text", pl.concat_str("number", "source_id", separator="\n")))
        lines = mapped(
            lines, ["number"], partial(_number, self.reading.layout.typed), {"number": TEXT, "number_key": TEXT}
        )
        lines = mapped(
            lines.with_columns(head=key_heads()), ["kind", "head"], partial(self._kind, source), {"kind": TEXT}
        )
        if "url" in given:
            lines = lines.with_columns(source_id=_id_or_linked(source))
        # Nearly every id is sound as it stands, so only the others go to the function.
        sound = col("source_id").str.contains(r"^[\w-]+$") & col("source_id").str.contains(f"^(?:{source.id_pattern})$")
        odd = {f"odd_{n}": pl.when(~sound).then(n).fill_null("") for n in ("source_id", "number", "number_key")}
        lines = lines.with_columns(**odd, sound=sound)
        lines = mapped(lines, [*odd, "sound"], partial(_id, source), {"odd_source_id": TEXT})
        lines = lines.with_columns(source_id=pl.when("sound").then("source_id").otherwise("odd_source_id"))
        if "status" not in given:
            return lines
        return mapped(lines, ["status"], partial(self._status, source), {"status": TEXT, "status_raw": TEXT})

    def _archived(self, source: type[Source], lines: pl.DataFrame) -> pl.DataFrame:
        has_id = ~col("source_id").str.starts_with(BY_NUMBER) & ~col("unread")
        day = pl.when(has_id).then("registered_on").fill_null("") if "registered_on" in lines.columns else pl.lit("")
        lines = mapped(
            lines.with_columns(day=day),
            ["day"],
            lambda text: {"partition_key": source.partitioning.key_for(date.fromisoformat(text) if text else None)},
            {"partition_key": TEXT},
        )
        loaded_at = pl.lit(self.loaded_at, MOMENT)
        shared = {"handle": self.file_id, "origin": self.reading.layout.origin, "depth": Depth.ROW, "via": Via.FILE}
        shared |= {"judgement": Judgement.NONE, "face": Face.LINE}
        return lines.select(
            *("source_id", "partition_key", "doubt", "unread"),
            *(pl.lit(str(text)).alias(name) for name, text in shared.items()),
            fetched_at=loaded_at + pl.duration(microseconds="line"),
            as_of=pl.min_horizontal(col("at").cast(MOMENT), loaded_at),
            fingerprint=pl.lit(0, pl.UInt64),
            row=col("row").cast(pl.Binary),
            card=pl.lit(b""),
        )

    def _objections(self, source: type[Source], bad: pl.DataFrame) -> Iterator[Observed]:
        """A line that cannot be read may say that a document has ended, so it counts against each that it may mean."""
        named: dict[Kind, list[tuple[Any, ...]]] = {kind: [] for kind in source.kinds}
        columns = ("line", "fault", "text", "number_key", "kind", "source_id", "at", "doubt")
        day = col("registered_on").fill_null("") if "registered_on" in bad.columns else pl.lit("")
        for line, fault, text, own, kind, source_id, at, doubt, registered_on in bad.select(*columns, day=day).rows():
            keys = _meant_by(text, registered_on)
            if not fault:
                keys.pop(own.rpartition(":")[2], None)
            ids = {BY_NUMBER + key for key in keys.values()} or ({source_id} - {None} if fault else set())
            for each in [Kind(kind)] if kind else source.kinds:
                named[each] += [(line, i, None if doubt == UNDATED else at) for i in ids]
        for kind, found in named.items():
            if found:
                lines = pl.DataFrame(found, {"line": pl.Int64, "source_id": TEXT, "at": pl.Int64}, orient="row")
                lines = self._archived(
                    source, lines.with_columns(row=pl.lit("{}"), doubt=pl.lit(REJECTED), unread=True)
                )
                blanks = completed(lines.select("source_id"), rows.READ | {"source_id": TEXT}).drop("source_id")
                yield Observed(source, kind, lines.hstack(blanks))

    def _kind(self, source: type[Source], word: str, key: str) -> dict[str, Kind]:
        """A number knows its kind better than a person's map or column does, but not better than a registry."""
        named = (kind for start, kind in _KINDS.items() if word.lower().startswith(start))
        said, told = next(named, None) if word else self.reading.layout.kind, kind_of(key)
        kind = told or said if self.reading.layout.typed and said is not Kind.IDENTIFICATION_ACT else said or told
        if kind is None or kind not in source.kinds:
            raise BadRow(
                tr("{source} has no kind {text}", source=source.name, text=quoted(word))
                if word
                else tr("its number does not tell its kind")
            )
        return {"kind": kind}

    def _status(self, source: type[Source], word: str) -> dict[str, str]:
        known = self.reading.layout.statuses.get(folded(word)) or source.status_coded(whole(word))
        return {"status": word and (known or status_named(word)), "status_raw": word}


def _meant_by(text: str, registered_on: str) -> dict[str, str]:
    """A key for each number that the text may mean, by that key without its series."""
    keys = [key for each in read_numbers(text)[1] for key in (*each.keys, *(guess for guess, _ in each.guesses))]
    keys = keys or [key for cell in text.splitlines() for key, _ in with_zeros(cell)]
    if registered_on >= _YEARS_IN_NUMBERS_FROM:
        keys = [key.replace(ANY_YEAR, registered_on[2:4]) for key in keys]
    return {key.rpartition(":")[2]: key for key in reversed(keys) if ANY_YEAR not in key}


def _source(name: str) -> type[Source]:
    for source in SOURCES:
        if source.name == name.lower():
            return source
    raise BadRow(tr("there is no source {name}", name=quoted(name)))


def _bare(cell: str) -> str:
    """Without a label or dates, which would make it another number."""
    if not _DRESSED.search(cell):
        return cell
    bare = _DATED.sub("", without_label(cell))
    return bare if (read := parse_number(bare)) and read.text == bare else cell


def _number(typed: bool, cell: str) -> dict[str, str]:
    number = _bare(cell) if typed else cell
    key = match_key(number)
    if number and (not key or (may_hold_papers(number) and without_papers(number, Subject.PARTY) != number)):
        raise BadRow(tr("{text} is no document number", text=quoted(number)))
    return {"number": number, "number_key": key}


def _term(first: str, last: str) -> dict[str, str]:
    """The cell of the last day may hold the whole term, or «н/д», which does not say that there is none."""
    start, end = term_in(last) or ("", meant(last))
    return {
        "registered_on": start if first in ("", last) and start else meant(first),
        "valid_until": end,
        "no_term": "1" * (not end and any(map(str.isalpha, last))),
    }


def _with_links_apart(cells: pl.DataFrame) -> pl.DataFrame:
    """People paste a link where they have no number."""
    linked = cells["number"].str.contains(r"^https?://\S+$")
    if not linked.any():
        return cells
    url = col("url") if "url" in cells.columns else pl.lit("")
    return cells.with_columns(
        url=pl.when(pl.lit(linked) & (url == "")).then("number").otherwise(url),
        number=pl.when(linked).then(pl.lit("")).otherwise("number"),
    )


def _id_or_linked(source: type[Source]) -> pl.Expr:
    """A link to the registry's page has the id in it."""
    starts = {kind: source.page_of(kind, "\0").partition("\0")[0].partition("://")[2] for kind in source.kinds}
    linked = (
        pl.when(col("kind") == kind).then(col("url").str.extract(rf"{pl.escape_regex(start)}([\w-]+)"))
        for kind, start in starts.items()
        if start
    )
    return pl.coalesce(pl.when(col("source_id") != "").then("source_id"), *linked, pl.lit(""))


def _id(source: type[Source], text: str, number: str, key: str, sound: bool) -> dict[str, str]:
    if sound:
        return {}
    if not text or text.startswith(BY_NUMBER):
        if not key:
            raise BadRow(tr("it has no number"))
        if len(number) > 30 and len(find_numbers(number)) > 1:
            raise BadRow(tr("it has several numbers; give each a row"))
        return {"odd_source_id": BY_NUMBER + key}
    source_id = whole(re.sub(r"\s", "", text))
    if not re.fullmatch(source.id_pattern, source_id):
        raise BadRow(tr("{text} is no id of the registry; a spreadsheet may have rounded it", text=quoted(text)))
    return {"odd_source_id": source_id}
