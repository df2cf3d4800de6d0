"""The settings, and the ways in which the two registers differ."""

from dataclasses import dataclass
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr

from certpipe.model.document import Kind
from certpipe.model.source import SourceSettings

MOSCOW = ZoneInfo("Europe/Moscow")
SITE = "https://pub.fsa.gov.ru"
DATE_KEYS = {"minDate": ("minDate", "maxDate"), "startDate": ("startDate", "endDate")}


class RuSettings(SourceSettings):
    base_url: str = SITE
    password: SecretStr | None = None
    token: SecretStr | None = None
    path_prefix: str = Field(default="", pattern=r"^(/[\w.-]+)*$")
    max_pages: int = Field(default=20, ge=1, le=100)
    certificate_date_keys: Literal["minDate", "startDate"] = "minDate"


@dataclass(frozen=True)
class Register:
    api: str
    cards: str
    id_key: str
    date_key: str  # of a row; also the column to sort by
    end_key: str
    search_key: str  # the other register's spelling gives a 500
    page: str


REGISTERS = {
    Kind.DECLARATION: Register(
        api="/api/v1/rds/common",
        cards="/api/v1/rds/common/declarations",
        id_key="idDeclaration",
        date_key="declDate",
        end_key="declEndDate",
        search_key="name",
        page="/rds/declaration/view/{}/common",
    ),
    Kind.CERTIFICATE: Register(
        api="/api/v1/rss/common",
        cards="/api/v1/rss/common/certificates",
        id_key="idCertificate",
        date_key="date",
        end_key="endDate",
        search_key="column",
        page="/rss/certificate/view/{}/baseInfo",
    ),
}
