"""The verdict on each row, from what the store holds. The view `record_validity` judges a single record."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from certpipe.query.check.mentions import Mention, same_page
from certpipe.store.database import Database
from certpipe.store.matches import Match, by_number_keys, by_source_ids
from certpipe.tabular.sheets import Link

# A row with several numbers gets the first of these that any of them has.
VERDICTS = ("terminated", "expired", "suspended", "ambiguous", "unreadable", "not in our copy", "valid")

_NOT_HELD = "Our copy may be behind or partial, so this says nothing against the document. Look it up in the registry."
_ABROAD = "This is its status in the issuing country. Its status in Russia has no public source."


class Answer(NamedTuple):
    verdict: str
    number_as_registered: str = ""
    registry_status: str = ""
    registered_on: date | str | None = None
    valid_until: date | str | None = None
    applicant_name: str = ""
    url: str = ""
    last_checked: datetime | None = None
    note: str = ""


COLUMNS = Answer._fields


def answers(database: Database, rows: Sequence[Sequence[Mention] | None]) -> list[Answer | None]:
    mentions = {mention for row in rows for mention in row or ()}
    by_key, by_id = defaultdict(list), defaultdict(list)
    for match in by_number_keys(database, {key for m in mentions for key in (m.verbatim, *m.keys)}):
        by_key[match.number_key].append(match)
    for match in by_source_ids(database, {source_id for m in mentions for source_id in m.ids}):
        by_id[match.source_id].append(match)

    def matches(mention: Mention) -> list[Match]:
        if mention.ids:
            held = (match for source_id in set(mention.ids) for match in by_id.get(source_id, ()))
            return [match for match in held if same_page(mention.text, match.url, match.source_id)]
        if mention.verbatim and mention.verbatim not in mention.keys and mention.verbatim in by_key:
            return by_key[mention.verbatim]
        return [match for key in mention.keys for match in by_key.get(key, ())]

    found = {mention: _answer(mention, matches(mention)) for mention in mentions}
    return [None if row is None else _combined([(mention, found[mention]) for mention in row]) for row in rows]


def _answer(mention: Mention, matches: Sequence[Match]) -> Answer:
    if not matches:
        if mention.readable:
            return Answer("not in our copy", note=_NOT_HELD)
        return Answer("unreadable", note="This does not read as a document number or a registry link.")
    # One country can keep a document in two registers.
    one_document = len({m.source for m in matches}) == len(matches) and (
        len({(m.number_key, m.kind, m.verdict) for m in matches}) == 1
    )
    if not one_document:
        listed = sorted(f"{m.number} ({m.verdict}, {m.url or m.source})" for m in matches)
        return Answer("ambiguous", note=f"It matches {len(matches)} documents: {'; '.join(listed[:10])}")
    match = max(matches, key=lambda m: m.last_seen)
    return Answer(
        verdict=match.verdict,
        number_as_registered=match.number,
        registry_status=match.status,
        registered_on=match.registered_on,
        valid_until=match.valid_until,
        applicant_name=match.applicant_name,
        url=Link(match.url),
        last_checked=match.last_seen.replace(microsecond=0),
        note=_note(match),
    )


def _note(match: Match) -> str:
    notes = []
    if match.missing_since:
        notes.append(f"The registry has not shown it since {match.missing_since:%d.%m.%Y}.")
    elif match.verdict == "ambiguous":
        notes.append("The registry's status does not say that it is in force.")
    if match.expired and match.verdict == "suspended":
        notes.append("Its term has also ended.")
    if match.country != "RU":
        notes.append(_ABROAD)
    return " ".join(notes)


def _combined(found: Sequence[tuple[Mention, Answer]]) -> Answer:
    if len(found) < 2:
        return found[0][1] if found else Answer("unreadable", note="This row has no number.")
    # A number and the link to the same document are one answer.
    distinct = {(answer, "" if answer.last_checked else mention.text): mention for mention, answer in found}
    each = [answer for answer, _ in distinct]
    if len(each) == 1:
        return each[0]

    def joined(name: str) -> str:
        values = [getattr(answer, name) for answer in each]
        texts = (f"{value:%d.%m.%Y}" if isinstance(value, date) else value or "-" for value in values)
        return "; ".join(texts) if any(values) else ""

    verdicts = "; ".join(f"{mention.text}: {answer.verdict}" for (answer, _), mention in distinct.items())
    return Answer(
        verdict=min((answer.verdict for answer in each), key=VERDICTS.index),
        number_as_registered=joined("number_as_registered"),
        registry_status=joined("registry_status"),
        registered_on=joined("registered_on"),
        valid_until=joined("valid_until"),
        applicant_name=joined("applicant_name"),
        url=joined("url"),
        last_checked=min((answer.last_checked for answer in each if answer.last_checked), default=None),
        note=" ".join([f"The worst of {len(each)}. {verdicts}.", *dict.fromkeys(a.note for a in each if a.note)]),
    )
