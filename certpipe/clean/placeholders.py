"""What clerks type where they have nothing to say."""

import re

_PLACEHOLDER = re.compile(r"[\W_]*(?:нет(?: данных| сведений)?|отсутству[ею]т|не указан[оа]?|н/д|null)?[\W_]*", re.I)


def meant(*candidates: str | None) -> str:
    """The first that says something, trimmed. A dash, or "нет", only gets a clerk past a required field."""
    for text in candidates:
        if text and not _PLACEHOLDER.fullmatch(text):
            return text.strip()
    return ""
