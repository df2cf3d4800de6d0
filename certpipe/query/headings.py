"""The headings and the fixed words of the files that we write. The English ones are those of SQL."""

from collections.abc import Iterable

from certpipe.model.errors import UsageError

_RUSSIAN = {
    "number": "Номер",
    "kind": "Вид документа",
    "country": "Страна выдачи",
    "verdict": "Результат проверки",
    "status": "Статус в реестре",
    "status_in_russia": "Статус в России",
    "registered_on": "Дата регистрации",
    "valid_until": "Действует до",
    "applicant_name": "Заявитель",
    "applicant_tax_id": "ИНН заявителя",
    "applicant_country": "Страна заявителя",
    "manufacturer_name": "Изготовитель",
    "manufacturer_country": "Страна изготовителя",
    "product": "Продукция",
    "hs_codes": "Коды ТН ВЭД",
    "regulations": "Технические регламенты",
    "scheme": "Схема",
    "production": "Тип выпуска",
    "body_code": "Код органа",
    "body_name": "Орган по сертификации",
    "url": "Ссылка на реестр",
    "last_seen": "Проверено в реестре (UTC)",
    "source": "Источник",
    "source_id": "Идентификатор в реестре",
    "as_of": "Статус на дату (UTC)",
    "origin": "Откуда сведения",
    "depth": "Полнота сведений",
    "number_as_registered": "Номер по реестру",
    "registry_status": "Статус в реестре",
    "last_checked": "Проверено в реестре (UTC)",
    "note": "Примечание",
    "given": "Исходные данные",
    "sheet": "Лист",
    "certpipe summary": "Сводка certpipe",
    "Numbers in": "Номера в столбцах",
    "Rows": "Всего строк",
    "Oldest valid status (UTC)": "Старейший статус (UTC)",
    "Documents": "Документы",
    "Checked": "Проверка",
    "About": "О выгрузке",
    "Made at (UTC)": "Время выгрузки (UTC)",
    "Filters": "Фильтры",
    "Notes": "Примечания",
    "Not complete": "Собрано не полностью",
}
# Verdicts, statuses, kinds and the other values that come from a closed list. No two share a Russian word.
RUSSIAN_VALUES = {
    "valid": "действителен",
    "expired": "срок истёк",
    "ambiguous": "неоднозначно",
    "unreadable": "номер не распознан",
    "not in our copy": "нет в нашей копии",
    "another register": "другой реестр",
    "no document": "нет документа",
    "not in the registry": "нет в реестре",
    "source unavailable": "реестр недоступен",
    "not valid in Russia": "не действует в России",
    "no information": "нет сведений",
    "no public source": "нет открытого источника",
    "active": "действует",
    "suspended": "приостановлен",
    "partly_suspended": "частично приостановлен",
    "terminated": "прекращён",
    "archived": "архивный",
    "order_issued": "выдано предписание",
    "termination_notified": "направлено уведомление о прекращении",
    "invalid": "недействителен",
    "deleted": "удалён",
    "draft": "черновик",
    "pending": "ожидает проверки",
    "unknown": "неизвестно",
    "declaration": "декларация",
    "certificate": "сертификат",
    "identification_act": "акт идентификации",
    "serial": "серийный выпуск",
    "batch": "партия",
    "single": "единичное изделие",
    "registry": "реестр",
    "open_data": "открытые данные",
    "import": "импорт",
    "card": "карточка",
    "row": "без карточки",
}


def worded(value: str, language: str) -> str:
    return RUSSIAN_VALUES.get(value, value) if language == "ru" else value


def translated(names: Iterable[str], language: str) -> list[str]:
    if language not in ("en", "ru"):
        raise UsageError(f"There are no headings in {language!r}. Give en or ru.")
    return [_RUSSIAN[name] if language == "ru" else name for name in names]
