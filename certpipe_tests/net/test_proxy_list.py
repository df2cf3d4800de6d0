from pathlib import Path

import pytest

from certpipe.model.errors import SettingsError
from certpipe.net.proxy_list import parse_proxy_list, read_proxy_list

VENDORS = Path(__file__).parent / "vendor_lists"


def parts(proxy):
    return proxy.scheme, proxy.host, proxy.port, proxy.user, proxy.password, proxy.country


@pytest.mark.parametrize("password", ["secret", "p@ss", "p:ss", "a@b:c", "12345", "p#1", "x:80@y"])
@pytest.mark.parametrize(
    "form",
    [
        "127.0.0.2:8080:me:{}",
        "me:{}@127.0.0.2:8080;",
        "http://me:{}@127.0.0.2:8080/",
        "me:{}:127.0.0.2:8080",
        "127.0.0.2:8080@me:{}",
        "  127.0.0.2:8080:me:{}  # the office",
        "127.0.0.2,8080,me,{}",
        "Port;IP;Login;Password\n8080;127.0.0.2;me;{}",
        '[{{"ip": "127.0.0.2", "port": 8080, "username": "me", "password": "{}"}}]',
    ],
)
def test_each_vendors_form_gives_the_same_proxy(form, password):
    found = parse_proxy_list(form.format(password))
    assert [parts(proxy) for proxy in found.proxies] == [("http", "127.0.0.2", 8080, "me", password, "")]
    assert found.problems == []
    assert password not in repr(found.proxies[0])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251"])
def test_a_mixed_list_saved_on_windows(tmp_path, encoding):
    lines = [
        "127.0.0.2:3128",
        "# прокси",
        "",
        "socks5h://me:p%40ss@gate.invalid:1080 ru",
        "https://[::1]:8443 country=KZ",
        "127.0.0.3,80,me,pw,BY,Minsk,AS1",
        "127.0.0.2:3128",
    ]
    (tmp_path / "list").write_bytes("\r\n".join(lines).encode(encoding))
    assert [parts(proxy) for proxy in read_proxy_list(tmp_path / "list").proxies] == [
        ("http", "127.0.0.2", 3128, "", "", ""),
        ("socks5h", "gate.invalid", 1080, "me", "p@ss", "RU"),
        ("https", "[::1]", 8443, "", "", "KZ"),
        ("http", "127.0.0.3", 80, "me", "pw", "BY"),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "me:hunter2",
        "127.0.0.2:99999:me:hunter2",
        "socks4://me:hunter2@127.0.0.2:1080",
        "127.0.0:80:me:hunter2",
        "a:1:hunter2:2",
    ],
)
def test_a_bad_line_is_reported_by_number_and_never_quoted(line):
    found = parse_proxy_list(f"127.0.0.2:3128\n\n{line}")
    assert len(found.proxies) == 1
    assert found.problems[0].startswith("Line 3: ")
    assert "hunter2" not in found.problems[0]


def test_logins_at_one_gateway_are_separate_proxies():
    found = parse_proxy_list("\n".join(f"gate.invalid:7000:me-{n}:pw" for n in range(600)))
    assert len({proxy.name for proxy in found.proxies}) == 600


@pytest.mark.parametrize(("text", "cause"), [("# none\n", "holds no proxy"), ('{"error": "key"}', "vendor's error")])
def test_a_list_with_no_proxy_is_an_error_and_not_a_direct_connection(tmp_path, text, cause):
    (tmp_path / "list").write_text(text)
    with pytest.raises(SettingsError, match=cause):
        read_proxy_list(tmp_path / "list")


@pytest.mark.parametrize("file", sorted(path.name for path in VENDORS.iterdir() if path.name != "expected.tsv"))
def test_a_list_as_its_vendor_gives_it(file):
    rows = [line.split("\t") for line in (VENDORS / "expected.tsv").read_text().splitlines()]
    found = read_proxy_list(VENDORS / file)
    assert [parts(proxy) for proxy in found.proxies] == [
        (scheme, host, int(port), user, "madeUp42" if user else "", country)
        for _, scheme, host, port, user, country in (row for row in rows if row[0] == file)
    ]
    assert found.problems == []


@pytest.mark.parametrize(
    ("text", "scheme", "password", "country"),
    [
        (
            '{"list": {"7": {"host": "127.0.0.2", "ip": "::1", "port": "80", "user": "me", "pass": "p"}}}',
            "http",
            "p",
            "",
        ),
        ('{"errors": ["none"], "data": {"items": ["socks://me:p@127.0.0.2:80"]}}', "socks5", "p", ""),
        (
            '{"ip": "127.0.0.2", "port": 80, "user": "me", "pass": "p", "protocols": ["socks4", "socks5"]}',
            "socks5",
            "p",
            "",
        ),
        ("ip;port;login;password;type;country\n127.0.0.2;80;me;p;SOCKS5;kz", "socks5", "p", "KZ"),
        ("ip;port;login;password;type\n127.0.0.2;80;me;p;mobile", "http", "p", ""),
        ("127.0.0.2:80:me:p[https://vendor.invalid/new?key=1] BY", "http", "p", "BY"),
        ("IP;Порт HTTP;Порт SOCKS5;Логин;Пароль\n127.0.0.2;80;81;me;pw", "http", "pw", ""),
        ("IP;Порт;Имя пользователя;Пароль\n127.0.0.2;80;me;p", "http", "p", ""),
        ("ip,port,proxy_login,proxy_password\n127.0.0.2,80,me,p", "http", "p", ""),
        ("127.0.0.2:80:me:p|w[1]", "http", "p|w[1]", ""),
        ("127.0.0.2:80:me:p|w|RU|Нижний Новгород", "http", "p|w", "RU"),
    ],
)
def test_variants_of_the_vendors_forms(text, scheme, password, country):
    assert [parts(proxy) for proxy in parse_proxy_list(text).proxies] == [
        (scheme, "127.0.0.2", 80, "me", password, country)
    ]


def test_a_bad_line_of_json_lines_spoils_no_other():
    good = '{"host": "127.0.0.2", "port": 80}'
    found = parse_proxy_list(f'{good}\n{{"host": "127.0.0.3", "port": 80, "type": "socks4"}}\n{good[:20]}')
    assert (len(found.proxies), [problem[:6] for problem in found.problems]) == (1, ["Line 2", "Line 3"])


@pytest.mark.parametrize(
    ("line", "scheme", "password", "country"),
    [
        ("127.0.0.2:8080:me:pw | SOCKS5 | RU", "socks5", "pw", "RU"),
        ("127.0.0.2:8080:me:pw:socks5", "socks5", "pw", ""),
        ("127.0.0.2:8080:me:pw:http", "http", "pw", ""),
        ("127.0.0.2:8080:me:socks5", "http", "socks5", ""),
        ("127.0.0.2:8080:me:pw|http://127.0.0.3/rotate?key=1", "http", "pw", ""),
        ("127.0.0.2:8080:me:pw:https://127.0.0.3/rotate", "http", "pw", ""),
        (
            '{"ip": "127.0.0.2", "port": 8080, "auth": {"login": "me", "password": "pw"},'
            ' "geo": {"country": {"iso": "RU"}}}',
            *("http", "pw", "RU"),
        ),
    ],
)
def test_what_follows_the_password_is_no_part_of_it(line, scheme, password, country):
    assert list(map(parts, parse_proxy_list(line).proxies)) == [(scheme, "127.0.0.2", 8080, "me", password, country)]
