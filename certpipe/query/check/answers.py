"""The verdict on each row, from what the store holds. The view `record_validity` judges a single record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from itertools import zip_longest
from operator import attrgetter
from typing import NamedTuple

from certpipe.clean.typed_number import Guess
from certpipe.language import Text, joined, said, term, worded
from certpipe.model.record import Origin
from certpipe.query.check.fit.compare import beside_unknown, best_fit
from certpipe.query.check.fit.finding import Outcome
from certpipe.query.check.fit.goods import Goods
from certpipe.query.check.fit.suggestions import Need, suggestions
from certpipe.query.check.mentions import Mention
from certpipe.query.check.notes import guessed, limited_to, note
from certpipe.query.check.resolving import Meant, resolve
from certpipe.store.engine.database import Database
from certpipe.store.facts import accredited, russian_statuses
from certpipe.store.records.matches import Match
from certpipe.tabular.sheets import Link

# A row with several numbers gets the first of these that any of them has.
VERDICTS = (
    *("terminated", "not valid in Russia", "expired", "suspended", "not in the registry", "ambiguous", "unreadable"),
    *("source unavailable", "not in our copy", "another register", "no document", "valid"),
)
_LIMITED = ("batch", "single")
REASONS = (*VERDICTS[:4], "differs", *VERDICTS[4:-1], *_LIMITED, "valid")
_LONGEST_PRODUCT = 16_000  # so that a cell can hold it
_VOID = ("terminated", "invalid", "suspended", "partly_suspended")
_ENDED = VERDICTS[:4]
_REPLACEABLE = VERDICTS[:3]


class Answer(NamedTuple):
    verdict: str
    number_as_registered: str = ""
    registry_status: str = ""
    registered_on: date | str | None = None
    valid_until: date | str | None = None
    applicant_name: str = ""
    url: str = ""
    last_checked: datetime | None = None  # when its origin last vouched for the status
    note: str = ""
    production: str = ""
    document_product: str = ""
    document_manufacturer: str = ""
    document_hs_codes: str = ""
    fit: str = ""
    fit_note: str = ""

    @property
    def reason(self) -> str:
        """Why its row needs action, or `valid` if it needs none."""
        if self.verdict != "valid":
            return self.verdict
        if self.fit == "differs":
            return self.fit
        return next((each for each in _LIMITED if each in self.production), "valid")

    def worded(self, language: str) -> "Answer":
        if language != "ru":
            return self
        return self._replace(
            verdict=_terms(self.verdict),
            registry_status=_terms(self.registry_status),
            production=_terms(self.production),
            fit=_terms(self.fit),
            note=said(self.note, language),
            fit_note=said(self.fit_note, language),
        )


@lru_cache(256)
def _terms(codes: str) -> str:
    return "; ".join(worded(code, "ru") for code in codes.split("; "))


COLUMNS = Answer._fields
# For which a look-up found nothing: why not, or empty if the registry has no such number.
Misses = Mapping[Mention, str]


def answers(
    database: Database,
    rows: Sequence[Sequence[Mention] | None],
    fresh_since: datetime | None = None,
    misses: Misses | None = None,
    goods: Sequence[Goods | None] = (),
) -> list[Answer | None]:
    """`fresh_since` takes the place of the view's own limit on the age of a status. `goods` go with `rows`."""
    mentions = dict.fromkeys(mention for row in rows for mention in row or ())  # in order, which is kinder to the cache
    resolved = resolve(database, mentions, fresh_since, details=any(goods))
    fits: dict[int, tuple[str, str]] = {}
    needs: dict[int, tuple[Need, int]] = {}  # each with the number of its row's documents
    ending = {mention for mention, meant in resolved.items() for each in meant.matches if each.verdict in _REPLACEABLE}
    for place, (row, given) in enumerate(zip_longest(rows, goods)):
        if not (row and (given or not ending.isdisjoint(row)) and (documents := documents_of(row, resolved))):
            continue
        differing = set[str]()
        if given:
            fit, why = best_fit(given, documents)
            if len(row) > 1 and any(not m.aside and m.readable and not _the_document(resolved[m]) for m in row):
                fit, why = beside_unknown(fit, why)
            fits[place], differing = (fit.word, why), fit.facts(Outcome.DIFFERS)
        ended = [match for match in documents if match.verdict in _REPLACEABLE]
        if ended or differing - {"kind", "registered_on", "valid_until"}:
            needs[place] = Need.of((ended or documents)[0], given, differing), len(documents)
    judge = _Judge(russian_statuses.standing(database), accredited.troubled(database), misses or {})
    judged = {mention: judge.answer(mention, meant) for mention, meant in resolved.items()}
    result = [None if row is None else _of_row(row, judged) for row in rows]
    for place, fit_and_note in fits.items():
        result[place] = (answer := result[place]) and Answer(*answer[:-2], *fit_and_note)
    suggested = suggestions(database, list(dict.fromkeys(need for need, _ in needs.values())), fresh_since)
    for place, (need, count) in needs.items():
        if (text := suggested.get(need)) and (answer := result[place]):
            text = joined([text, note("in place of", number=need.old.number)]) if count > 1 else text
            if answer.verdict in _REPLACEABLE:
                result[place] = answer._replace(note=joined([answer.note, text]))
            else:
                result[place] = answer._replace(fit_note=joined([answer.fit_note, text]))
    return result


def documents_of(row: Sequence[Mention], resolved: Mapping[Mention, Meant]) -> list[Match]:
    """Those that the row names beyond doubt."""
    found = (_the_document(resolved[mention]) for mention in row if not mention.aside)
    return list({match[:3]: match for match in found if match}.values())


def _the_document(meant: Meant) -> Match | None:
    """One country can keep a document in two registers."""
    if len(matches := _candidates(meant)) <= 1:
        return matches[0] if matches else None
    if len({m.source for m in matches}) < len(matches) or len({(m.number_key, m.kind, m.verdict) for m in matches}) > 1:
        return None
    return max(matches, key=attrgetter("as_of"))


def _candidates(meant: Meant) -> Sequence[Match]:
    matches, linked = meant.matches, meant.linked
    if linked and linked.verdict in _ENDED and any(match.verdict == "valid" for match in matches):
        return [*matches, linked]
    return matches


@dataclass(frozen=True)
class _Judge:
    in_russia: Mapping[str, str]
    bodies: Mapping[tuple[str, str], tuple[str, datetime]]
    misses: Misses

    def answer(self, mention: Mention, meant: Meant) -> Answer:
        answer = self._of_matches(meant) if meant.matches else self._unheld(mention)
        if Guess.NO_SERIES in meant.guesses and (whole := self._unheld(mention)).verdict in _ENDED:
            answer = whole  # Russia's entry has the series, so the record knows nothing of it
        if meant.padded:
            return Answer("ambiguous", note=note("short serial", documents=_listed(meant.padded)))
        if self.misses and (problem := self.misses.get(mention)) is not None:
            verdict = "source unavailable" if problem else "not in the registry"
            asked = note("unavailable", problem=problem) if problem else note("denied")
            rest = answer.note if answer.verdict != "not in our copy" else ""
            return answer._replace(
                verdict=answer.verdict if answer.verdict in _ENDED else verdict, note=joined([asked, rest])
            )
        return answer

    def _unheld(self, mention: Mention) -> Answer:
        if void := next((status for key in mention.keys if (status := self.in_russia.get(key)) in _VOID), None):
            return Answer("not valid in Russia", note=note("in Russia", status=term(void)))
        if mention.elsewhere or mention.names_none:
            verdict = "another register" if mention.elsewhere else "no document"
            return Answer(verdict, note=note(verdict))
        return (
            Answer("not in our copy", note=note("not held"))
            if mention.readable
            else Answer("unreadable", note=note("unreadable"))
        )

    def _of_matches(self, meant: Meant) -> Answer:
        if not (match := _the_document(meant)):
            matches = _candidates(meant)
            return Answer("ambiguous", note=note("several", count=len(matches), documents=_listed(matches)))
        notes = [
            guessed(meant.guesses) if meant.guesses else "",
            note("outranked") if meant.linked else "",
            *self._notes(match),
        ]
        return Answer(
            verdict=match.verdict,
            number_as_registered=match.number,
            registry_status=match.status,
            registered_on=match.registered_on,
            valid_until=match.valid_until,
            applicant_name=match.applicant_name,
            url=Link(match.url),
            last_checked=match.as_of,
            note=joined(notes) if any(notes) else "",
            production=match.production,
            document_product=match.product[:_LONGEST_PRODUCT] + "…" * (len(match.product) > _LONGEST_PRODUCT),
            document_manufacturer=match.manufacturer_name,
            document_hs_codes=match.hs_codes,
        )

    def _notes(self, match: Match) -> list[Text]:
        notes, abroad = [], match.status_in_russia if match.country != "RU" else ""
        unknown_abroad = abroad in ("no public source", "no information")
        if match.missing_since:
            notes.append(note("vanished", day=match.missing_since))
        elif match.doubt == "old":
            notes.append(note("old", day=match.as_of))
        elif match.doubt in ("not in force", "term unread", "not begun", "damaged"):
            notes.append(note(match.doubt))
        if match.production in _LIMITED:
            notes.append(limited_to(match.production, match.batch_size))
        if match.replaced_by and match.verdict == "valid":
            notes.append(note("replaced", number=match.replaced_by))
        if match.disputed:
            notes.append(note("disputed"))
        if match.expired and match.verdict == "suspended":
            notes.append(note("term over"))
        if match.origin != Origin.REGISTRY:
            notes.append(note("from a file", day=match.as_of))
            notes += [note("no term")] * (match.verdict == "valid" and not match.valid_until)
        if abroad:
            notes.append(note(abroad) if unknown_abroad else note("in Russia", status=term(abroad)))
        if match.body_code and (body := self.bodies.get((match.country, accredited.key_of(match.body_code)))):
            notes.append(note("body", status=term(body[0])))
        return notes


def _listed(matches: Sequence[Match]) -> Text:
    first = sorted(matches, key=lambda m: (m.number, m.url))[:10]
    return joined((joined([m.number, " (", term(m.verdict), f", {m.url or m.source})"], "") for m in first), "; ")


def _of_row(row: Sequence[Mention], judged: Mapping[Mention, Answer]) -> Answer:
    """A number elsewhere in the row, as in a remark, can cast doubt and no more. A link that we lack casts none."""
    if len(row) == 1:
        return judged[row[0]]
    found = [(mention, judged[mention]) for mention in row]
    answer = _combined([(mention, each) for mention, each in found if not mention.aside])
    for mention, other in found:
        is_doubt = (
            mention.aside and other.verdict != "valid" and not (mention.ids and other.verdict == "not in our copy")
        )
        if (is_doubt and answer.verdict == "valid") or (mention.aside and found[0][0].words):
            doubt = note("aside", number=other.number_as_registered or mention.text, verdict=term(other.verdict))
            return answer._replace(
                verdict="ambiguous", note=doubt if found[0][0].words else joined([doubt, answer.note])
            )
    return answer


def _combined(found: Sequence[tuple[Mention, Answer]]) -> Answer:
    if not found:
        return Answer("no document", note=note("no document"))
    # A number and the link to the same document are one answer.
    distinct: dict[tuple[Answer, str], tuple[Mention, Answer]] = {}
    for mention, answer in found:
        distinct.setdefault((answer._replace(note=""), "" if answer.last_checked else mention.text), (mention, answer))
    each = [answer for _, answer in distinct.values()]
    if len(each) == 1:
        return each[0]

    def listed(name: str) -> str:
        values = [getattr(answer, name) for answer in each]
        texts = (f"{value:%d.%m.%Y}" if isinstance(value, date) else value or "-" for value in values)
        return "; ".join(texts) if any(values) else ""

    verdicts = joined(
        (joined([mention.text, term(answer.verdict)], ": ") for mention, answer in distinct.values()), "; "
    )
    return Answer(
        verdict=min((answer.verdict for answer in each), key=VERDICTS.index),
        number_as_registered=listed("number_as_registered"),
        registry_status=listed("registry_status"),
        registered_on=listed("registered_on"),
        valid_until=listed("valid_until"),
        applicant_name=listed("applicant_name"),
        url=listed("url"),
        production=listed("production"),
        document_product=listed("document_product"),
        document_manufacturer=listed("document_manufacturer"),
        document_hs_codes=listed("document_hs_codes"),
        last_checked=min((answer.last_checked for answer in each if answer.last_checked), default=None),
        note=joined(
            [note("worst", count=len(each), verdicts=verdicts), *dict.fromkeys(answer.note for answer in each)]
        ),
    )
