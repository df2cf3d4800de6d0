"""The settings, and the names that the pages use."""

from pydantic import Field

from certpipe.model.source import SourceSettings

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
