"""The fit of a row's goods and its documents, and the note that says why."""

from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from certpipe.language import Text, joined, term, tr
from certpipe.query.check.fit.facts import COMPARISONS
from certpipe.query.check.fit.finding import Finding, Outcome, is_stated
from certpipe.query.check.fit.goods import FIELDS, TITLES, Goods
from certpipe.query.check.fit.names import is_telling
from certpipe.query.check.fit.passage import squeezed
from certpipe.query.check.fit.statements import statements_of
from certpipe.store.records.matches import Match

FITS = ("differs", "not stated", "matches")  # the worst first
IDENTIFYING = ("brand", "model", "article", "gtin", "manufacturer")
_QUOTED = 200  # characters of each side
_LISTS = {
    Outcome.AGREES: tr("Agrees: {facts}."),
    Outcome.NOT_FOUND: tr("Not found in the document: {facts}."),
    Outcome.MAY_BE_IN_ANNEX: tr("Not found, but the document's list goes on in an annex or is open: {facts}."),
    Outcome.UNREAD: tr("Could not be read in the list: {facts}."),
}
_SPELLING = tr("The registry's spelling:")


class Fit(NamedTuple):
    word: str
    findings: dict[str, Finding]

    def facts(self, *outcomes: Outcome) -> set[str]:
        return {name for name, finding in self.findings.items() if finding.outcome in outcomes}


def compare(goods: Goods, match: Match) -> Fit:
    """Any difference gives `differs`. `matches` takes a fact that identifies the goods."""
    document = statements_of(match)
    findings = {
        name: COMPARISONS[name](value, document)
        for name, value in zip(FIELDS, goods, strict=True)
        if value and is_stated(value)
    }
    outcomes = {name: finding.outcome for name, finding in findings.items()}
    article_is_model = outcomes.get("article") is Outcome.AGREES and is_telling(squeezed(goods.article))
    if article_is_model and outcomes.pop("model", None) is Outcome.DIFFERS:
        findings["model"] = Finding(Outcome.NOT_FOUND)
    if Outcome.DIFFERS in outcomes.values():
        return Fit("differs", findings)
    # `AB-1 Max` is only like a listed `AB-1`, and the brand that they share does not make it that model.
    listed = document.models.entries if outcomes.get("model") is Outcome.RESEMBLES else {}
    entry = listed.get(squeezed(goods.model))
    doubted = bool(listed) and (entry is None or ("+" in entry) != ("+" in goods.model))
    alike = (getattr(goods, name) for name in ("model", "article") if outcomes.get(name) is Outcome.RESEMBLES)
    doubted = doubted or any(map(document.excepts, alike))
    proved = Outcome.AGREES in map(outcomes.get, IDENTIFYING) and not doubted
    return Fit("matches" if proved else "not stated", findings)


def best_fit(goods: Goods, matches: Sequence[Match]) -> tuple[Fit, Text]:
    """Of a row's documents one is enough, and the note says which."""
    if len(matches) == 1:
        fit = compare(goods, matches[0])
        return fit, _note(goods, fit)
    fits = sorted(((compare(goods, m), m.number) for m in matches), key=lambda pair: -FITS.index(pair[0].word))
    notes = (joined([number, ": ", term(fit.word), ". ", _note(goods, fit)], "") for fit, number in fits)
    return fits[0][0], joined(notes)


def beside_unknown(fit: Fit, note: Text) -> tuple[Fit, Text]:
    """For a row that also names a document which we cannot read."""
    if fit.word != "differs":
        return fit, note
    return Fit("not stated", {}), joined([tr("The row's other document was not found, and may cover the goods."), note])


def _note(goods: Goods, fit: Fit) -> Text:
    """Differences come first."""
    differences, doubts, spellings = [], [], list[object]()
    for name, (outcome, theirs) in fit.findings.items():
        if not theirs:
            continue
        ours = getattr(goods, name)
        if outcome is Outcome.AGREES:
            spellings += (TITLES[name], f"{_quoted(theirs)},") if theirs != ours else ()
        elif outcome is Outcome.DIFFERS:
            sides = {"fact": TITLES[name], "ours": _quoted(ours), "theirs": _quoted(theirs)}
            differences.append(tr("The {fact} differs: {ours} in the list, {theirs} in the document.", **sides))
        elif outcome is Outcome.RESEMBLES:
            sides = {"fact": TITLES[name], "ours": _quoted(ours), "theirs": _quoted(theirs)}
            doubts.append(tr("The {fact} {ours} is not proved: the document has {theirs}.", **sides))
    if spellings:
        spellings = [_SPELLING, *spellings[:-1], f"{str(spellings[-1])[:-1]}."]
    rest = _lists(tuple([(name, finding.outcome) for name, finding in fit.findings.items()]))
    return joined([*differences, *doubts, *spellings, rest]) if differences or doubts or spellings else rest


@lru_cache(1 << 10)
def _lists(outcomes: tuple[tuple[str, Outcome], ...]) -> Text:
    if not outcomes:
        return tr("The row says nothing that can be compared.")
    facts = {each: joined((TITLES[name] for name, outcome in outcomes if outcome is each), ", ") for each in _LISTS}
    return joined(sentence.format(facts=facts[each]) for each, sentence in _LISTS.items() if facts[each])


def _quoted(value: object) -> object:
    if type(value) is not str:
        return f"{value:%d.%m.%Y}" if isinstance(value, date) else value
    text = " ".join(value[:_QUOTED].split()) + "…" * (len(value) > _QUOTED)
    return text if '"' in text or "«" in text else f"«{text}»"
