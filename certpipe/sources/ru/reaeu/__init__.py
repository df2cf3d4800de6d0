"""FSA's keyed API, which tells the status in Russia of documents that other states have issued."""

from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from certpipe.model.errors import SettingsError
from certpipe.model.finding import Exam
from certpipe.model.source import Feed, SourceSettings
from certpipe.model.text import counted
from certpipe.sources.ru.protocol import MOSCOW
from certpipe.sources.ru.reaeu import exports


class ReaeuSettings(SourceSettings):
    base_url: str = ""  # FSA gives it with the key
    key: SecretStr | None = None
    rate: float = Field(default=1, gt=0)
    deadline: float = Field(default=1800, gt=0)

    @field_validator("base_url")
    @classmethod
    def _origin_only(cls, value: str) -> str:
        url = urlsplit(value)
        if url.scheme not in ("http", "https") or not url.hostname or url.query or url.username:
            raise ValueError("give the address under which /sync lies, as in https://host/api")
        _ = url.port  # raises for a port that is no number
        return value.rstrip("/")


class Reaeu(Feed):
    name = "reaeu"
    title = "Status in Russia (FSA's keyed API)"
    country = "RU"
    zone = MOSCOW
    settings_type = ReaeuSettings
    settings: ReaeuSettings

    def require_settings(self) -> None:
        if not (self.settings.base_url and self.settings.key):
            raise SettingsError(
                "reaeu is off: it needs CERTPIPE_REAEU__BASE_URL and CERTPIPE_REAEU__KEY, which FSA gives to those who "
                "have an account for its API. Without one, load a table: certpipe import FILE --source reaeu."
            )

    @property
    def key(self) -> str:
        assert self.settings.key
        return self.settings.key.get_secret_value()

    async def examine(self, exam: Exam) -> None:
        """It reads the manifest alone, since each download counts against a small quota."""
        manifest = await exports.manifest(exam, self.key)
        full, advice = manifest.full, "Ask FSA for the level of access that covers exports."
        seen = f"it was made on {full.day}, and its count of records is {full.records}" if full else ""
        exam.judge("full export", full is not None, seen, "the manifest has no reaeuFull", advice)
        if not manifest.deltas:
            exam.skip("deltas", "the manifest lists none for reaeu")
            return
        days = [delta.day for delta in manifest.deltas]
        seen = f"{counted(len(days), 'delta')}, from {days[0]} to {days[-1]}"
        advice = "Nothing to change: a gap is bridged by the full export."
        exam.judge("deltas", (days[-1] - days[0]).days == len(days) - 1, seen, f"{seen}, with a gap", advice)
