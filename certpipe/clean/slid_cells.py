"""What tells a row whose cells have slid sideways, as when somebody has split a text at its `;`.

The patterns are for frames.
"""

_WORDS = r"^\D*\p{L}{4}\D*$"
_IDENTIFIER = r"^\d{9,15}$"
_ROLE = r"(?i:^(?:изготовитель|продавец|поставщик|юридическое лицо|индивидуальный предприниматель)$)"
_REGULATION = r"^(?:ТР\s?(?:ТС|ЕАЭС)|Технический регламент)"

# What neighbouring columns of `records` cannot hold. One such group is a slip, and two are a row that has slid.
IMPOSSIBLE: dict[tuple[str, ...], str] = {
    **{(f"{role}_tax_id", f"{role}_ogrn"): _WORDS for role in ("applicant", "manufacturer")},
    **{(f"{role}_name",): f"{_IDENTIFIER}|{_ROLE}" for role in ("applicant", "manufacturer")},
    ("applicant_role",): rf"{_IDENTIFIER}|{_REGULATION}|^(?:RA|РОСС)\W+RU\W",
    ("body_code", "body_name"): f"{_REGULATION}|{_ROLE}",
}
NONE_GIVEN = r"(?i)^(?:нет?|без|отсутству\w+|иностранн\w+|нерезидент|none|not)\b"
