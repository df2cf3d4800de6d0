"""What a checked row's note can say, in English and in Russian."""

from collections.abc import Iterable
from datetime import date
from typing import Self

from certpipe.clean.typed_number import Guess
from certpipe.query.headings import RUSSIAN_VALUES

_NOTES = {
    "not held": (
        "Our copy may be behind or partial, so this says nothing against the document. Look it up in the registry.",
        "Наша копия может отставать или быть неполной, так что это ничего не говорит против документа. "
        "Проверьте его в реестре.",
    ),
    "no public source": (
        "This is its status in the issuing country. Its status in Russia has no public source.",
        "Это статус в стране выдачи. Открытого источника о статусе в России нет.",
    ),
    "no information": (
        "This is its status in the issuing country. There is no information on its status in Russia.",
        "Это статус в стране выдачи. Сведений о статусе в России нет.",
    ),
    "in Russia": ("Its status in Russia is {}.", "Статус в России: {}."),
    "unreadable": (
        "This does not read as a document number or a registry link.",
        "Это не читается ни как номер документа, ни как ссылка на реестр.",
    ),
    "no document": ("This row names no certificate or declaration.", "В строке не указан сертификат или декларация."),
    "another register": (
        "This kind of document is kept in a register that certpipe does not copy. Look it up there.",
        "Такие документы ведутся в реестре, который certpipe не копирует. Проверьте его там.",
    ),
    "several": ("It matches {} documents: {}", "Подходит несколько документов ({}): {}"),
    "worst": ("The worst of {}. {}.", "Худший результат из {}. {}."),
    "aside": ("The row also names {}: {}.", "В строке также указан {}: {}."),
    "vanished": ("The registry has not shown it since {}.", "Реестр не показывает его с {}."),
    "not in force": (
        "The registry's status does not say that it is in force.",
        "Статус в реестре не говорит, что он действует.",
    ),
    "disputed": (
        "Another reply, file or register says otherwise or cannot be read, and the registry has not settled it yet.",
        "Другой ответ, файл или реестр говорит иное или не читается, и реестр этого пока не опроверг.",
    ),
    "damaged": (
        "The store is damaged, so nothing is valid until it is mended.",
        "Хранилище повреждено, и до его восстановления ни один документ не считается действительным.",
    ),
    "term unread": (
        "Its last day is not known, or cannot be read.",
        "Дата окончания действия неизвестна или не читается.",
    ),
    "no term": ("That gives no last day.", "Даты окончания действия в нём нет."),
    "term over": ("Its term has also ended.", "Срок его действия также истёк."),
    "from a file": ("Its status comes from a file, as of {}.", "Статус взят из файла, на {}."),
    "old": (
        "Its status was last confirmed on {}, which is too long ago.",
        "Статус последний раз подтверждён {}, это слишком давно.",
    ),
    "outranked": (
        "The link leads to a copy in another register, and this is the record that outranks it.",
        "Ссылка ведёт на копию в другом реестре; здесь приведена основная запись.",
    ),
    "body": ("Its certification body is {}.", "Статус органа по сертификации: {}."),
    "denied": (
        "The registry was asked just now, and has no such document.",
        "Реестр только что ответил, что такого документа нет.",
    ),
    "unavailable": ("The registry could not be asked: {}.", "Не удалось запросить реестр: {}."),
    "guess": ("The number was matched by a guess: {}.", "Номер найден по догадке: {}."),
}
_GUESSES = {
    Guess.ZERO: ("a letter О and a zero are mixed up", "перепутаны буква О и ноль"),
    Guess.SOUND: (
        "Latin letters stand for the Cyrillic ones that they sound like",
        "латинские буквы набраны по звучанию",
    ),
    Guess.COUNTRY: ("РУ stands for RU", "РУ вместо RU"),
    Guess.NO_LETTER: ("the letter before the serial is left out", "пропущена буква перед порядковым номером"),
    Guess.LONG_YEAR: ("the year has four digits", "год из четырёх цифр"),
    Guess.NO_YEAR: (
        "it has no year, and one document that we hold fits",
        "год не указан, и у нас подходит один документ",
    ),
    Guess.LABEL: ("a label is glued to it", "к номеру приклеена подпись"),
    Guess.SHORTENED: ("it is the ending of the number before it", "это окончание предыдущего номера"),
}


class Text(str):
    """English text that knows its Russian."""

    russian: str

    @classmethod
    def of(cls, english: str, russian: str) -> Self:
        text = cls(english)
        text.russian = russian
        return text


def in_russian(value: object) -> str:
    return value.russian if isinstance(value, Text) else _plain(value)


def term(value: str) -> Text:
    """A verdict or a status."""
    return Text.of(value, RUSSIAN_VALUES.get(value, value))


def note(name: str, *values: object) -> Text:
    english, russian = _NOTES[name]
    return Text.of(english.format(*map(_plain, values)), russian.format(*map(in_russian, values)))


def guessed(guesses: Iterable[Guess]) -> Text:
    return note("guess", joined((Text.of(*_GUESSES[guess]) for guess in dict.fromkeys(guesses)), "; "))


def joined(parts: Iterable[object], between: str = " ") -> Text:
    kept = [part for part in parts if part]
    return Text.of(between.join(map(_plain, kept)), between.join(map(in_russian, kept)))


def _plain(value: object) -> str:
    return f"{value:%d.%m.%Y}" if isinstance(value, date) else str(value)
