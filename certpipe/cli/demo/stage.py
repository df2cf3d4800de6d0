"""Simulated registries and proxies on loopback, and settings that can reach nothing else."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from pydantic import SecretStr

from certpipe import simulator
from certpipe.cli.supervisor import alone
from certpipe.operations import storage
from certpipe.settings import PREFIX, Settings
from certpipe.sources import FEEDS, SOURCES

# What an operator would take from `certpipe doctor kz`: the simulator's field ids that are not public.
_KZ_FIELDS = """\
manufacturer_country: listbox_country
regulations: textarea_regulations
lab_name: textbox_lab_name
lab_accreditation: textbox_lab_number
"""


@dataclass(frozen=True)
class Stage:
    settings: Settings
    proxies: list[simulator.Proxy]
    ru: simulator.Fsa
    kg: simulator.Swis
    kz: simulator.Synergy
    kz_eokno: simulator.Eokno
    by: simulator.Belgiss
    eaeu: simulator.Eaeu
    open_data: simulator.OpenData

    @property
    def registries(self) -> list[simulator.Registry]:
        return [self.ru, self.kg, self.kz, self.kz_eokno, self.by, self.eaeu]


@contextmanager
def staged(home: Path, panel_password: SecretStr | None = None) -> Iterator[Stage]:
    """Empties `home` first. It takes no other setting of the user's, so their store and proxies stay untouched."""
    ru, kz = simulator.Fsa(), simulator.Synergy()
    kg, eokno, by, eaeu = simulator.Swis(), simulator.Eokno(), simulator.Belgiss(), simulator.Eaeu()
    files = simulator.OpenData(ru)
    proxies = [simulator.Proxy(name, user="demo", password="simulated") for name in ("ru-1", "ru-2", "de-1")]
    values = {
        "PROXIES": "proxies.txt",
        "RETRY_WAIT": "0.05",
        "RU__PASSWORD": ru.password,
        "KZ__TOKEN": kz.token,
        "KZ__FIELD_MAP": "kz-fields.yaml",
    }
    week_ago = ru.today() - timedelta(days=7)
    values |= {"RU__FIRST_DAY": str(week_ago), "EAEU__FIRST_DAY": str(week_ago)}
    values["RU_OPENDATA__FIRST_DAY"] = str(week_ago - timedelta(days=60))
    for source in (*SOURCES, *(feed for feed in FEEDS if not feed.part_of)):
        # A feed that is not simulated here is pointed at a closed port.
        own = {"BASE_URL": "http://127.0.0.1:9", "RATE": "2000", "LANES": "8", "TIMEOUT": "5"}
        values |= {f"{source.name.upper()}__{name}": value for name, value in own.items()}
    with alone(home.with_suffix(".lock"), f"Another demo is running in {home}. Stop it first."), ExitStack() as stack:
        for registry in (ru, kg, kz, eokno, by, eaeu, files):
            values[f"{registry.source.upper()}__BASE_URL"] = stack.enter_context(simulator.serve(registry)).url
        own = {f"{PREFIX}HOME": str(home)}
        storage.stop(Settings.of(own))
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        # In the home, so that a user's own commands there ask no real registry either.
        (home / ".env").write_text("".join(f"{PREFIX}{name}={value}\n" for name, value in values.items()))
        own[f"{PREFIX}PANEL_PASSWORD"] = panel_password.get_secret_value() if panel_password else ""
        settings = Settings.over_home(own)
        lines = [f"{stack.enter_context(simulator.serve_proxy(proxy)).url} {proxy.name[:2]}\n" for proxy in proxies]
        (home / "proxies.txt").write_text("".join(lines))
        (home / "kz-fields.yaml").write_text(_KZ_FIELDS)
        stack.callback(storage.stop, settings)
        yield Stage(settings, proxies, ru, kg, kz, eokno, by, eaeu, files)
