"""The registries. A new one is a package here, and a line in `SOURCES`."""

from certpipe.model.errors import UsageError
from certpipe.model.source import Source
from certpipe.sources.by import Belarus
from certpipe.sources.eaeu import SharedRegister
from certpipe.sources.kg import Kyrgyzstan
from certpipe.sources.kz import Kazakhstan
from certpipe.sources.kz_eokno import Eokno
from certpipe.sources.ru import Russia

SOURCES: list[type[Source]] = [
    Russia,
    Kyrgyzstan,
    Kazakhstan,
    Eokno,
    Belarus,
    SharedRegister,
]


def source_named(name: str) -> type[Source]:
    for source in SOURCES:
        if source.name == name.strip().lower():
            return source
    raise UsageError(f"There is no source {name!r}. The sources are {', '.join(s.name for s in SOURCES)}.")
