"""Proxy lists in the forms that vendors hand out. No message quotes a line, since it may hold a password."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from certpipe.clean.codes import country_code
from certpipe.language import tr
from certpipe.model.errors import SettingsError
from certpipe.model.text import decode_text
from certpipe.tabular.delimited import fields_of, find_separator

MAX_BYTES = 16 << 20
SCHEMES = ("http", "https", "socks5", "socks5h")

_ADDRESS = r"(?P<host>\[[0-9A-Fa-f:.]+\]|[A-Za-z0-9][A-Za-z0-9._-]*):(?P<port>\d{1,5})"
_LOGIN = r"(?P<user>[^:]+):(?P<password>.*)"
_FORMS = [
    re.compile(form)
    for form in (
        f"{_LOGIN}@{_ADDRESS}",
        f"{_ADDRESS}:{_LOGIN}",
        f"{_LOGIN}:{_ADDRESS}",
        f"{_ADDRESS}@{_LOGIN}",
        _ADDRESS,
    )
]
_COLUMNS = ("host", "port", "user", "password", "country")  # of a table with no header
_HEADINGS = {
    heading: column
    for column, headings in {
        "host": "ip host address ipaddress server proxy адрес ipадрес хост сервер прокси",
        "port": "port porthttp httpport порт портhttp httpпорт",
        "user": "user username login логин пользователь имяпользователя",
        "password": "pass password pwd пароль",
        "country": "country countrycode страна",
        "scheme": "scheme protocol protocols протокол",
        "type": "type тип",
    }.items()
    for heading in headings.split()
}
_GROUPS, _GROUPED = ("auth", "credentials", "geo", "location"), ("user", "password", "country")  # in JSON

# After the proxy: a link that changes its exit address; a place after a bar; a country, alone or heading some flags.
_LINK = re.compile(r"\s*\[https?://[^\]]*\]|(?<=\S)\s*[|:]\s*https?://[^\s|]+")
_SCHEME = re.compile(r"\s*[|:]\s*(socks\w{0,2}|https?)(?=\s*(?:\||$)|\s)", re.IGNORECASE)
_PLACE = re.compile(r"(.*?)(?:\s+\|\s*|\|(?=[A-Z]{2}(?:\s*\||$)))([^|]*)(?:\|.*)?")
_TAG = re.compile(r"(.*?);?\s+(?:country=)?([A-Za-z]{2})(?:-[A-Z!-]+)?(?:\s+[+-])?")


@dataclass(frozen=True, slots=True, kw_only=True)
class Proxy:
    scheme: str = "http"
    host: str
    port: int
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    country: str = ""
    name: str = ""  # safe to show and to store

    @property
    def address(self) -> str:
        return f"{self.scheme}://{self.host}:{self.port}"


@dataclass(slots=True)
class ProxyList:
    proxies: list[Proxy] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def read_proxy_list(path: Path) -> ProxyList:
    """Raises `SettingsError` if the file gives no proxy at all: with a list set, nothing may go direct."""
    if re.search(r"https?:/", str(path)):
        raise SettingsError(tr("CERTPIPE_PROXIES is a link. Download the list, and give the path of the file."))
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SettingsError(
                tr(
                    "The proxy list {path} is larger than {size} MB. Is it the right file?",
                    path=path,
                    size=MAX_BYTES >> 20,
                )
            )
        data = path.read_bytes()
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise SettingsError(
                tr("The proxy list {path} is a workbook or an archive. Save it as text or CSV.", path=path)
            )
        found = parse_proxy_list(decode_text(data))
    except (OSError, UnicodeError) as error:
        why = error.strerror if isinstance(error, OSError) else tr("it is not text")
        raise SettingsError(
            tr("Cannot read the proxy list {path}: {why}. Correct CERTPIPE_PROXIES.", path=path, why=why)
        ) from None
    if not found.proxies:
        raise SettingsError(
            " ".join([tr("The proxy list {path} holds no proxy.", path=path), *found.problems[:5]])
            + " "
            + tr("Add one, or unset CERTPIPE_PROXIES to connect directly.")
        )
    return found


def parse_proxy_list(text: str) -> ProxyList:
    found = ProxyList()
    seen: set[Proxy] = set()
    names: set[str] = set()
    for place, entry in _entries(text):
        try:
            proxy = _proxy(entry)
        except ValueError as error:
            found.problems.append(f"{place}: {error}.")
            continue
        if proxy not in seen:
            seen.add(proxy)
            # A vendor's gateway is one address with many logins. Four digits tell them apart, and give nothing away.
            tag = hashlib.sha256(f"{proxy.user}:{proxy.password}".encode()).hexdigest()[:4]
            name = f"{proxy.address}#{tag}" if proxy.user else proxy.address
            while name in names:
                name += "+"
            names.add(name)
            found.proxies.append(replace(proxy, name=name))
    return found


def _entries(text: str) -> Iterator[tuple[str, str | Mapping[str, Any]]]:
    if re.match(r'\s*(\{|\[\s*["{\]])', text):
        yield from _json_entries(text)
        return
    columns: list[str] | None = None
    delimiter = ""
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        if re.fullmatch(r"""[\s,;"']*(#.*|//.*|sep=.\W*)?""", line):
            continue
        if heading := _heading(line):
            delimiter, columns = heading
        elif columns and delimiter in line:
            yield tr("Line {line:d}", line=number), dict(zip(columns, fields_of(line, delimiter), strict=False))
        elif table_row := re.match(r"""\s*"?[\w.-]+"?\s*([,;\t|])\s*"?\d{1,5}"?\s*(\1|$)""", line):
            yield tr("Line {line:d}", line=number), dict(zip(_COLUMNS, fields_of(line, table_row[1]), strict=False))
        else:
            yield tr("Line {line:d}", line=number), line


def _json_entries(text: str) -> Iterator[tuple[str, str | Mapping[str, Any]]]:
    try:
        items = _listed_in(json.loads(text))
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise SettingsError(
                tr("The proxy list is broken JSON, at line {line:d}. Download it again.", line=error.lineno)
            ) from None
        yield from _json_lines(text)
        return
    if items is None:
        raise SettingsError(tr("The proxy list is a JSON object with no proxies: probably the vendor's error message."))
    for number, item in enumerate(items, 1):
        yield tr("Item {item:d}", item=number), _json_entry(item)


def _json_lines(text: str) -> Iterator[tuple[str, str | Mapping[str, Any]]]:
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            try:
                yield tr("Line {line:d}", line=number), _json_entry(json.loads(line.rstrip(", ")))
            except json.JSONDecodeError:
                yield tr("Line {line:d}", line=number), {}


def _listed_in(value: Any) -> list[Any] | None:
    """A vendor's API wraps the list under a key of its choice, and some make it an object keyed by id."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    if _is_proxy(value):
        return [value]
    if any(isinstance(item, dict) and _is_proxy(item) for item in value.values()):
        return [item for item in value.values() if isinstance(item, dict)]
    lists = [found for inner in value.values() if (found := _listed_in(inner)) and any(map(_is_proxy, found))]
    return [item for found in lists for item in found] or None


def _is_proxy(item: Any) -> bool:
    try:
        return bool(_proxy(_json_entry(item)))
    except ValueError:
        return False


def _json_entry(item: Any) -> str | Mapping[str, Any]:
    if not isinstance(item, dict):
        return str(item)
    nested = (inner for key, inner in item.items() if key.lower() in _GROUPS and isinstance(inner, dict))
    item = {key: value for inner in nested for key, value in inner.items() if _column(key) in _GROUPED} | item
    # Where a vendor gives both, `host` is the one to connect to, and `ip` is the exit. A code outranks a name.
    keys = sorted(item, key=lambda key: key.lower() == "host" or "code" in key.lower())
    entry = {_column(key): item[key] for key in keys if item[key]}
    if isinstance(country := entry.get("country"), dict):
        entry["country"] = next(
            (v for v in country.values() if isinstance(v, str) and v.isalpha() and country_code(v)), ""
        )
    if isinstance(schemes := entry.get("scheme"), list):
        entry["scheme"] = min(map(str, schemes), key=lambda scheme: scheme.lower() not in SCHEMES)
    return entry


def _column(heading: str) -> str:
    return _HEADINGS.get(re.sub(r"[\W_]|^proxy(?=.)|(?<=.)прокси$", "", heading.lower()), "")


def _heading(line: str) -> tuple[str, list[str]] | None:
    delimiter = find_separator([line])
    columns = [_column(cell) for cell in fields_of(line, delimiter)]
    return (delimiter, columns) if {"host", "port"} <= set(columns) else None


def _proxy(entry: str | Mapping[str, Any]) -> Proxy:
    return _from_text(entry) if isinstance(entry, str) else _from_fields(entry)


def _from_fields(fields: Mapping[str, Any]) -> Proxy:
    value = {name: str(fields.get(name) or "").strip() for name in (*_COLUMNS, "scheme", "type")}
    port = re.sub(r"[.,]0+$|[\s,]", "", value["port"])  # as a spreadsheet may format a number
    if not re.fullmatch(_ADDRESS, f"{value['host']}:{port}"):
        raise ValueError(tr("it has no host and port"))
    if value["user"] and not value["password"]:
        raise ValueError(tr("it has a user and no password"))
    if value["password"] and not value["user"]:
        raise ValueError(tr("it has a password and no user"))
    # `type` can also be "ipv4" or "mobile", and there "https" means a plain proxy that can tunnel.
    scheme = value["scheme"] or (value["type"] if value["type"].lower().startswith("socks") else "")
    password = _LINK.sub("", value["password"])
    return _checked(scheme, value["host"], port, value["user"], password, value["country"])


def _from_text(line: str) -> Proxy:
    text = re.sub(r"\s+#.*", "", line).strip().rstrip(";,").strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].replace('""', '"').rstrip(";")
    country = ""
    text = _LINK.sub("", text)
    scheme = ""
    if (named := _SCHEME.search(text)) and (text[: named.start()].count(":") != 2 or "|" in named[0]):  # no password
        text, scheme = _SCHEME.sub("", text, 1), named[1] if named[1].lower().startswith("socks") else ""
    if tagged := _PLACE.fullmatch(text) or _TAG.fullmatch(text):
        text, country = tagged[1], tagged[2]
    if prefixed := re.fullmatch(r"([A-Za-z0-9]+)://(.*?)(?:(?<=\d)/)?", text):
        scheme, text = prefixed[1], prefixed[2]
    if re.search(r"\s", text):
        raise ValueError(tr("it holds a space; write one proxy on a line, with at most a country code after it"))
    readings = [match for form in _FORMS if (match := form.fullmatch(text))]
    if not readings:
        raise ValueError(tr("it is in no known form, such as host:port:user:password or user:password@host:port"))
    readings.sort(key=lambda match: _host_likelihood(match["host"]), reverse=True)
    best = readings[0]
    as_url = bool(scheme) and best.re is _FORMS[0]
    if not as_url and readings[1:] and _host_likelihood(readings[1]["host"]) == _host_likelihood(best["host"]):
        raise ValueError(tr("either end could be the address; write it as http://user:password@host:port"))
    user, password = (best.groupdict().get(name, "") for name in ("user", "password"))
    if as_url:
        user, password = unquote(user), unquote(password)
    return _checked(scheme, best["host"], best["port"], user, password, country)


def _host_likelihood(host: str) -> int:
    if re.fullmatch(r"\d+(\.\d+){3}|\[.*\]|localhost", host):
        return 2
    return 1 if "." in host else 0


def _checked(scheme: str, host: str, port: str, user: str, password: str, country: str) -> Proxy:
    scheme = {"": "http", "socks": "socks5"}.get(scheme.lower(), scheme.lower())
    if scheme not in SCHEMES:
        raise ValueError(tr("its scheme is not one of {schemes}", schemes=", ".join(SCHEMES)))
    if not 0 < int(port) < 65536:
        raise ValueError(tr("its port is not between 1 and 65535"))
    if re.fullmatch(r"[\d.]+", host) and not (
        host.count(".") == 3 and all(p and int(p) < 256 for p in host.split("."))
    ):
        raise ValueError(tr("its host is not a valid IP address"))
    tag = country_code(country) if country else ""
    return Proxy(scheme=scheme, host=host.lower(), port=int(port), user=user, password=password, country=tag)
