"""Settings: the environment, then `.env` in the current folder, then `.env` in the home."""

import difflib
import io
import os
import re
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from dotenv.parser import parse_stream
from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, SecretStr, ValidationError

from certpipe.language import tr
from certpipe.model.errors import SettingsError, UsageError
from certpipe.model.source import Feed, Source
from certpipe.model.text import decode_text

PREFIX = "CERTPIPE_"
_PATH_SETTING = re.compile(r"CERTPIPE_(HOME|PROXIES|\w+_FILE|\w+__FIELD_MAP)")

M = TypeVar("M", bound=BaseModel)
S = TypeVar("S", bound=Feed)


class Settings(BaseModel):
    """docs/settings.md describes each of these."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    home: Path = Field(default_factory=lambda: user_data_path("certpipe"))
    clickhouse_url: SecretStr | None = None
    store_idle: float = Field(default=600, gt=0)
    store_memory_mb: int = Field(default=4096, ge=256)
    proxies: Path | None = None
    retry_wait: float = Field(default=2, ge=0)
    attempts: int = Field(default=3, ge=1)
    max_reply_mb: float = Field(default=256, gt=0)
    runs_per_source: int = Field(default=1, ge=1)
    refresh_budget: int = Field(default=5000, ge=1)
    alert_urls: SecretStr | None = None
    alert_proxy: SecretStr | None = None
    heartbeat_url: SecretStr | None = None
    dagster_url: str = "http://127.0.0.1:3000"
    panel_url: str = "http://127.0.0.1:8700"
    panel_password: SecretStr | None = None
    postgres_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    headings: Literal["en", "ru"] = "en"
    status_age: float | None = Field(default=None, gt=0, le=3650)
    watchlist_urls: SecretStr | None = None
    api_token: SecretStr | None = None

    _values: dict[str, str] = PrivateAttr(default_factory=dict)

    @classmethod
    def load(cls) -> Self:
        return cls.over_home(_read_env_file(Path.cwd() / ".env") | _resolved(os.environ, Path.cwd()))

    @classmethod
    def over_home(cls, values: dict[str, str]) -> Self:
        """The home's `.env` gives what they lack."""
        home = Path(values.get(f"{PREFIX}HOME") or user_data_path("certpipe"))
        return cls.of(_read_env_file(home / ".env") | values)

    @classmethod
    def of(cls, values: Mapping[str, str]) -> Self:
        """Settings from `CERTPIPE_` names alone, whatever the environment holds. An empty value is an unset one."""
        given = {name: value for name, value in values.items() if value}
        settings = _validated(cls, PREFIX, given)
        settings._values = given
        return settings

    def source(self, source_type: type[S]) -> S:
        prefix = f"{PREFIX}{source_type.site().upper()}__"
        return source_type(_validated(source_type.settings_type, prefix, self._values))

    def first_day(self, source_type: type[Feed]) -> date:
        """Where the source's partitions begin."""
        return self.source(source_type).settings.first_day or source_type.first_day

    def rate(self, source_type: type[Feed]) -> float:
        """For estimates, which are shown even while another of the source's settings is wrong."""
        try:
            return self.source(source_type).settings.rate
        except SettingsError:
            return float(source_type.settings_type.model_fields["rate"].default)

    def age_of_statuses(self, source_type: type[Source]) -> timedelta:
        """Within which each status that can still change is to be read again."""
        return timedelta(days=self.status_age or (1 if source_type.sweeps else 7))

    @property
    def refresh_ceiling(self) -> int | None:
        """In requests a night, if the operator has set one."""
        return self.refresh_budget if "refresh_budget" in self.model_fields_set else None

    def require_in_partitions(self, source_type: type[Feed], day: date) -> None:
        if day < (first := self.first_day(source_type)):
            raise UsageError(
                tr(
                    "The partitions of {source} begin on {first}, after {day}. Give a later day, or set "
                    "{setting}={value} and restart `certpipe up`.",
                    source=source_type.name,
                    first=first,
                    day=day,
                    setting=first_day_setting(source_type),
                    value=day,
                )
            )

    def mentions(self, source_type: type[Feed]) -> bool:
        return any(name.startswith(f"{PREFIX}{source_type.name.upper()}__") for name in self._values)

    def environment(self) -> dict[str, str]:
        """The environment in which a child process has exactly these settings."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
        return inherited | self._values | {f"{PREFIX}HOME": str(self.home)}

    def misspelt(self, sources: Iterable[type[Feed]]) -> list[str]:
        """A warning for each name that is no setting: a mistyped CERTPIPE_PROXIES would send requests direct."""
        known = [f"{PREFIX}{name.upper()}" for name in type(self).model_fields]
        for source in sources:
            known += [f"{PREFIX}{source.site()}__{name}".upper() for name in source.settings_type.model_fields]
        return [
            f"{name} is not a setting, and is ignored."
            + "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, known, 1, 0.8))
            for name in self._values
            if name not in known and not name.startswith(f"{PREFIX}TEST_")
        ]


def first_day_setting(source_type: type[Feed]) -> str:
    return f"{PREFIX}{source_type.name.upper()}__FIRST_DAY"


def _validated(model: type[M], prefix: str, values: Mapping[str, str]) -> M:
    given: dict[str, Any] = {
        name: values[prefix + name.upper()] for name in model.model_fields if prefix + name.upper() in values
    }
    try:
        return model.model_validate(given)
    except ValidationError as error:
        # Pydantic's own text quotes the value, which may be a secret.
        problems = (
            f"{prefix}{str(problem['loc'][0]).upper() if problem['loc'] else '*'}: "
            f"{problem['msg'].removeprefix('Value error, ')}"
            for problem in error.errors()
        )
        raise SettingsError("Wrong setting. " + "; ".join(problems) + ".") from None


def _resolved(values: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Our own names, with paths made absolute, so that they mean the same in every process."""
    ours = {name.upper(): value.strip() for name, value in values.items() if name.upper().startswith(PREFIX)}
    return {
        name: str(folder / Path(value).expanduser()) if value and _PATH_SETTING.fullmatch(name) else value
        for name, value in ours.items()
    }


def _read_env_file(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    try:
        text = decode_text(path.read_bytes())
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"Cannot read {path}: {error}. Save it as UTF-8 text that this user may read.") from None
    values = {}
    # The parser is used directly: the library's loader skips bad lines, and expands `$` inside passwords.
    for binding in parse_stream(io.StringIO(text, newline=None)):
        original = binding.original.string
        unread = binding.error or (binding.key and (binding.value is None or not binding.key.isidentifier()))
        if unread and PREFIX in original.upper():
            line = binding.original.line + original[: len(original) - len(original.lstrip())].count("\n")
            raise SettingsError(f"{path}, line {line}: write a setting as NAME=value, and close any quote.")
        if binding.key and binding.value is not None:
            values[binding.key] = binding.value
    return _resolved(values, path.parent)
