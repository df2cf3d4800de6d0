"""What a checked row's note can say."""

from collections.abc import Iterable

from certpipe.clean.typed_number import Guess
from certpipe.language import Text, joined, tr

_NOTES = {
    "not held": tr(
        "Our copy may be behind or partial, so this says nothing against the document. Look it up in the registry."
    ),
    "no public source": tr("This is its status in the issuing country. Its status in Russia has no public source."),
    "no information": tr("This is its status in the issuing country. There is no information on its status in Russia."),
    "in Russia": tr("Its status in Russia is {status}."),
    "unreadable": tr("This does not read as a document number or a registry link."),
    "no document": tr("This row names no certificate or declaration."),
    "another register": tr(
        "This kind of document is kept in a register that certpipe does not copy. Look it up there."
    ),
    "several": tr("It matches {count} documents: {documents}"),
    "worst": tr("The worst of {count}. {verdicts}."),
    "in place of": tr("It is in place of {number}."),
    "aside": tr("The row also names {number}: {verdict}."),
    "vanished": tr("The registry has not shown it since {day:%d.%m.%Y}."),
    "not in force": tr("The registry's status does not say that it is in force."),
    "disputed": tr(
        "Another reply, file or register says otherwise or cannot be read, and the registry has not settled it yet."
    ),
    "damaged": tr("The store is damaged, so nothing is valid until it is mended."),
    "term unread": tr("Its last day is not known, or cannot be read."),
    "not begun": tr("Its term has not begun yet."),
    "replaced": tr("It has been replaced by {number}."),
    "no term": tr("That gives no last day."),
    "term over": tr("Its term has also ended."),
    "from a file": tr("Its status comes from a file, as of {day:%d.%m.%Y}."),
    "old": tr("Its status was last confirmed on {day:%d.%m.%Y}, which is too long ago."),
    "outranked": tr("The link leads to a copy in another register, and this is the record that outranks it."),
    "body": tr("Its certification body is {status}."),
    "denied": tr("The registry was asked just now, and has no such document."),
    "unavailable": tr("The registry could not be asked: {problem}."),
    "short serial": tr(
        "Its serial has too few digits. With zeros in front it is {documents}. If that is meant, write it so."
    ),
    "batch": tr("It covers only one batch ({size}), and no other delivery."),
    "single": tr("It covers only a single item ({size})."),
    "guess": tr("The number was matched by a guess: {guesses}."),
}
_GUESSES = {
    Guess.ZERO: tr("a letter О and a zero are mixed up"),
    Guess.SOUND: tr("Latin letters stand for the Cyrillic ones that they sound like"),
    Guess.COUNTRY: tr("РУ stands for RU"),
    Guess.NO_LETTER: tr("the letter before the serial is left out"),
    Guess.LONG_YEAR: tr("the year has four digits"),
    Guess.NO_YEAR: tr("it has no year, and one document that we hold fits"),
    Guess.LABEL: tr("a label is glued to it"),
    Guess.SHORTENED: tr("it is the ending of the number before it"),
    Guess.NO_SERIES: tr("the imported file gives it without its series"),
}


def note(name: str, **values: object) -> Text:
    return _NOTES[name].format(**values)


def limited_to(production: str, size: str) -> Text:
    return note(production, size=" ".join(size[:200].split()) or tr("its size is not stated"))


def guessed(guesses: Iterable[Guess]) -> Text:
    return note("guess", guesses=joined((_GUESSES[guess] for guess in dict.fromkeys(guesses)), "; "))
