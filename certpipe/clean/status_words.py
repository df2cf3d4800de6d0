"""Statuses as files spell them. A word that is not here is `unknown`, and so never valid."""

import re
from functools import lru_cache

from certpipe.model.document import Status
from certpipe.model.text import folded

_END = "[аоы]?"
_WORDS = {
    Status.ACTIVE: f"действует|действующ(ий|ая)|(действител|актуал)(ен|ьна)|актив(ен|на|ный|ная)|в силе|valid"
    f"|(возобновлен|продлен){_END}",
    Status.SUSPENDED: f"(действие )?приостановлен{_END}",
    Status.PARTLY_SUSPENDED: f"частично приостановлен{_END}|приостановлен{_END} частично",
    Status.TERMINATED: f"(действие )?прекращен{_END}|(аннулирован|отозван|отменен){_END}",
    Status.ARCHIVED: f"архив(ный|ная)?|в архиве|истек(ла| срок( действия)?)?|срок (действия )?истек|просрочен{_END}"
    "|закончил(ся|ась)|expired",
    Status.ORDER_ISSUED: "выдано предписание",
    Status.TERMINATION_NOTIFIED: "направлено уведомление о прекращении",
    Status.INVALID: "не ?действ(ителен|ительна|ует|ующий|ующая)",
    Status.DELETED: f"удален{_END}",
    Status.DRAFT: "черновик",
    Status.PENDING: f"отправлен{_END}|ожидает проверки.*",
}


@lru_cache(1024)
def status_named(word: str) -> Status:
    text = "" if "?" in word else folded(word)
    found = (status for status, words in _WORDS.items() if text == folded(status) or re.fullmatch(words, text))
    return next(found, Status.UNKNOWN)
