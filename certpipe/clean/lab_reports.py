"""Test reports, where a row or a file gives their numbers, dates and laboratories as three lists."""

import re
from collections.abc import Callable
from datetime import date

from certpipe.clean.codes import distinct
from certpipe.model.document import LabTest

_ACCREDITATION = re.compile(r"(?:РОСС ?RU\.0001|RA\.RU)\.2\d[А-ЯA-Z]{2}\d\d|(?:РОСС ?RU\.0001|RA\.RU)\.5\d{5}")


def paired_reports(numbers: str, days: str, labs: str, read_day: Callable[[str], date | None]) -> list[LabTest]:
    """Lists of different lengths cannot be paired, so a report gets a laboratory or a date only where that is plain."""
    reports, dates, places = (
        [part.strip() for part in text.split(";")] if text else [] for text in (numbers, days, labs)
    )

    def of(parts: list[str], place: int) -> str:
        return parts[place] if len(parts) == len(reports) else parts[0] if len(set(parts)) == 1 else ""

    tests = [
        LabTest(accreditation=of(places, n), protocol_number=number, protocol_date=read_day(of(dates, n)))
        for n, number in enumerate(reports)
    ]
    return tests + [
        LabTest(accreditation=lab) for lab in distinct(places) if all(t.accreditation != lab for t in tests)
    ]


def accreditation_in(text: str) -> str:
    """A Russian laboratory's, if the text has just one."""
    found = set(_ACCREDITATION.findall(text))
    return found.pop() if len(found) == 1 else ""
