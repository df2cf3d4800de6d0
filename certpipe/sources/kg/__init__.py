"""Kyrgyzstan: the registers of the Single Window (SWIS), which can be searched by number and cannot be listed."""

import re

from certpipe.language import tr
from certpipe.model.document import Document, Kind
from certpipe.model.fetch import Fetcher
from certpipe.model.finding import Exam
from certpipe.model.lookup import Search
from certpipe.model.probing import ProbedSource
from certpipe.model.source import Dictionary
from certpipe.sources.kg import doctor, parser
from certpipe.sources.kg.client import SwisClient
from certpipe.sources.kg.numbering import KyrgyzNumbering, body_code
from certpipe.sources.kg.protocol import BISHKEK, CARDS, SITE, KgSettings


class Kyrgyzstan(ProbedSource):
    name = "kg"
    title = tr("Kyrgyzstan (SWIS)")
    country = "KG"
    zone = BISHKEK
    kinds = (Kind.DECLARATION, Kind.CERTIFICATE)
    revision = 4
    finds_suffice = True
    settings_type = KgSettings
    numbering = KyrgyzNumbering()

    @classmethod
    def page_of(cls, kind: Kind, source_id: str) -> str:
        return f"{SITE}{CARDS}{source_id}"

    @classmethod
    def body_code(cls, typed: str) -> str:
        return body_code(typed)

    @classmethod
    def searches(cls, key: str, typed: str) -> list[list[Search]]:
        """The usual spelling, with and without the space after `KG`. Then its end, which all spellings share."""
        parts = re.fullmatch(r"KG417(\d{3})(?:([A-Z]{2})(\d\d)|D)(\d+)", key.rpartition(":")[2])
        if not parts:
            return []
        body, made_in, segment, serial = parts.groups()
        middle = f"{made_in}.{segment}.{int(serial):05}" if made_in else f"Д.{serial}"
        kind, series = Kind.CERTIFICATE if made_in else Kind.DECLARATION, "ТС" if key.startswith("ТС:") else "ЕАЭС"
        texts = (f"{series} KG417/{body}.{middle}", f"{series} KG 417/{body}.{middle}", middle.rpartition(".")[2])
        return [[Search(kind, text)] for text in texts]

    def connect(self, fetcher: Fetcher) -> SwisClient:
        return SwisClient(fetcher)

    async def examine(self, exam: Exam) -> None:
        await doctor.examine(exam, self, self.connect(exam))

    def parse(self, kind: Kind, source_id: str, row: bytes, card: bytes, dictionary: Dictionary) -> Document:
        return parser.parse(source_id, row, card)

    def parse_row(self, kind: Kind, source_id: str, row: bytes, dictionary: Dictionary) -> Document:
        return self.parse(kind, source_id, row, b"", dictionary)
