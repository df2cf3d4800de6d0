import pytest

from certpipe.model.errors import SettingsError
from certpipe.settings import Settings
from certpipe.sources import SOURCES
from certpipe.sources.ru import Russia

CLEAN = "CERTPIPE_RU__PASSWORD=па${роль}#1\nCERTPIPE_RU__RATE=1.5\nCERTPIPE_PROXIES=lists/proxies.txt\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CERTPIPE_HOME", str(tmp_path / "home"))

    def load(data):
        (tmp_path / ".env").write_bytes(data)
        return Settings.load()

    return load


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.replace("\n", "\r").encode("cp1251"),
        ("# mine\n\n" + CLEAN.replace("CERTPIPE", "export CERTPIPE").replace("=", " = ").rstrip()).encode(),
    ],
    ids=["clean", "notepad", "powershell", "utf-16 with no BOM", "cp1251", "shell"],
)
def test_an_env_file_reads_the_same_however_it_was_saved(load, tmp_path, data):
    settings = load(data)
    own = settings.source(Russia).settings
    assert (own.password.get_secret_value(), own.rate) == ("па${роль}#1", 1.5)
    assert settings.proxies == tmp_path / "lists/proxies.txt"


@pytest.mark.parametrize(
    "line", ['CERTPIPE_RU__PASSWORD="hunter2', "CERTPIPE_RU__PASSWORD: hunter2", "set CERTPIPE_X=hunter2"]
)
def test_a_line_that_cannot_be_read_is_named_and_not_quoted(load, line):
    with pytest.raises(SettingsError, match="line 3") as error:
        load(f"# mine\n\n{line}\n".encode())
    assert "hunter2" not in str(error.value)


def test_the_environment_outranks_the_folder_and_the_folder_the_home(load, tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.env").write_text("CERTPIPE_ATTEMPTS=5\nCERTPIPE_RETRY_WAIT=5\nCERTPIPE_REFRESH_BUDGET=5")
    monkeypatch.setenv("CERTPIPE_REFRESH_BUDGET", "7")
    settings = load(b"CERTPIPE_RETRY_WAIT=6\nCERTPIPE_REFRESH_BUDGET=6")
    assert (settings.attempts, settings.retry_wait, settings.refresh_budget) == (5, 6, 7)


@pytest.mark.parametrize(
    ("name", "value"), [("RATE", "0"), ("RATE", "fast"), ("BASE_URL", "https://me:hunter2@host/api")]
)
def test_a_wrong_value_names_its_setting(name, value):
    with pytest.raises(SettingsError, match=f"CERTPIPE_RU__{name}") as error:
        Settings.of({f"CERTPIPE_RU__{name}": value}).source(Russia)
    assert "hunter2" not in str(error.value)


def test_a_misspelt_name_is_pointed_out():
    assert Settings.of({"CERTPIPE_PROXYES": "x", "CERTPIPE_RU__RATE": "1"}).misspelt(SOURCES) == [
        "CERTPIPE_PROXYES is not a setting, and is ignored. Did you mean CERTPIPE_PROXIES?"
    ]
