"""FSA's monthly open data. Their rows become records of the source `ru`."""

from datetime import date

from pydantic import Field

from certpipe.model.source import Feed, SourceSettings
from certpipe.sources.ru.protocol import MOSCOW


class OpenDataSettings(SourceSettings):
    base_url: str = "https://fsa.gov.ru"
    rate: float = Field(default=1, gt=0)
    deadline: float = Field(default=900, gt=0)


class OpenData(Feed):
    name = "ru_opendata"
    title = "Russia (FSA's open data)"
    country = "RU"
    zone = MOSCOW
    first_day = date(2019, 1, 1)
    settings_type = OpenDataSettings
