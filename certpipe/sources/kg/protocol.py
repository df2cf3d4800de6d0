"""Addresses and settings. docs/registries/kg.md says how well each fact is known."""

from zoneinfo import ZoneInfo

from certpipe.model.document import Kind
from certpipe.model.source import SourceSettings

SITE = "https://swis.trade.kg"
BISHKEK = ZoneInfo("Asia/Bishkek")
SEARCHES = {
    Kind.DECLARATION: "/Registry/DeclarationOfConformity",
    Kind.CERTIFICATE: "/Registry/CertificateOfConformity",
}
CARDS = "/Doc/"
ANY = "Все"  # a filter's value for "no filter"


class KgSettings(SourceSettings):
    base_url: str = SITE
