"""The register matches whole numbers only, so each is spelt as its country writes it. The client adds the series."""

import re

from certpipe.clean.number import in_cyrillic

_SERIES = re.compile(r"^(?:ЕАЭС|ТС)\s*(?:[N№]\s*)?", re.IGNORECASE)


def spellings(key: str, typed: str) -> list[str]:
    core = key.rpartition(":")[2]
    if parts := re.fullmatch(r"AM(\d{3})([A-Z])([A-Z])(\d{4})(\d{4})", core):
        return ["AM-{}/{}.{}-{}-{}".format(*parts.groups())]
    usual = []
    if parts := re.fullmatch(r"KG417(\d{3})(?:([A-Z]{2})(\d\d)|D)(\d+)", core):
        body, made_in, segment, serial = parts.groups()
        usual = [f"KG417/{body}.{made_in}.{segment}.{int(serial):05}" if made_in else f"KG417/{body}.Д.{serial}"]
    elif parts := re.fullmatch(r"KZ(\d{7})(\d\d)(\d\d)(\d+)", core):
        usual = [f"KZ{gap}{'.'.join(parts.groups())}" for gap in " ."]
    elif parts := re.fullmatch(r"RU([CD])([A-Z]{2})(\D\D\d\d)(\D)(\d{5})(\d\d)?", core):
        kind, body, letter = (in_cyrillic(parts[n]) for n in (1, 3, 4))
        usual = [f"RU {kind}-{parts[2]}.{body}.{letter}.{parts[5]}{'/' + parts[6] if parts[6] else ''}"]
    return list(dict.fromkeys([*usual, _SERIES.sub("", typed)]))
