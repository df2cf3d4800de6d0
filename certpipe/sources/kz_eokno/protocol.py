"""The settings, and the names that the pages use."""

from pydantic import Field, field_validator

from certpipe.model.document import Status
from certpipe.model.source import SourceSettings
from certpipe.sources.kz.vocabulary import plain

SITE = "https://eokno.gov.kz"
REGISTER = "/public-register/register-ktrm.xhtml"
CARD = "/ktrm/ktrm1OpenedApp.xhtml"
FORM = "dApplicationListOpened:ktrmListForm"
TABLE = f"{FORM}:listTable"
VIEW_STATE = "javax.faces.ViewState"
USUAL_PAGE = 5  # the only size that any client is known to ask for


class EoknoSettings(SourceSettings):
    base_url: str = SITE
    rate: float = Field(default=1, gt=0)
    timeout: float = Field(default=90, gt=0)  # a look-up is known to take 10 to 30 seconds
    page_size: int = Field(default=100, ge=USUAL_PAGE, le=10_000)
    cards: bool = True  # off, a record is what its row shows
    statuses: dict[str, Status] = Field(default_factory=dict)  # by the plain form of the registry's word

    @field_validator("statuses", mode="before")
    @classmethod
    def _words(cls, value: str) -> dict[str, Status]:
        pairs = [[each.strip() for each in pair.split("=")] for pair in value.split(";") if pair.strip()]
        if not all(len(pair) == 2 and pair[0] and pair[1] in tuple(Status) for pair in pairs):
            raise ValueError(f"write WORD=STATUS; WORD=STATUS, where a status is one of {', '.join(Status)}")
        return {plain(word): Status(status) for word, status in pairs}
