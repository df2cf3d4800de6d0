"""The settings, and the names that the API uses."""

from typing import Any

from pydantic import Field

from certpipe.model.source import SourceSettings
from certpipe.sources.eec.notation import plain

SITE = "https://tsouz.belgiss.by/"
CARD_PAGE = SITE + "#!/tsouz/certifs/{}/view"
ID = "certdecltr_id"
DETAILS = "certdecltr_ConformityDocDetails"


class BySettings(SourceSettings):
    base_url: str = "https://api.belgiss.by"
    rate: float = Field(default=2, gt=0)
    # A blocked address gets no answer at all, so this decides how long a blocked run lasts.
    timeout: float = Field(default=15, gt=0)
    page_size: int = Field(default=100, ge=2, le=500)
    split_at: int = Field(default=5000, ge=10)
    send_trts: bool = True


def record_id(record: Any) -> str:
    """Empty if the record has none. An id goes into a path, so nothing but digits may pass for one."""
    value = str(record.get(ID)) if isinstance(record, dict) else ""
    return value if value.isascii() and value.isdecimal() else ""


def details_of(card: Any) -> dict[str, Any]:
    """The Commission's record inside a card, in plain notation; empty if there is none."""
    details = plain(card.get(DETAILS)) if isinstance(card, dict) else None
    return details if isinstance(details, dict) else {}
