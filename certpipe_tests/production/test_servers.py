"""PostgreSQL, Redis and a ClickHouse server, each chosen by one setting."""

import os
import subprocess
from unittest import mock

import dagster as dg
import pytest

from certpipe.defs.farm.broker import require_broker
from certpipe.defs.instance import dagster_home, open_instance, prepare_for_daemon
from certpipe.model.errors import SettingsError, StoreError
from certpipe.simulator import Fsa
from certpipe_tests.support.harness import DAY, requests_for


@pytest.fixture(autouse=True)
def _own_environment():
    with mock.patch.dict(os.environ):
        yield


@pytest.mark.slow
def test_a_command_line_run_is_recorded_in_postgres_and_no_password_is_written(postgres_url, broker_url, app):
    fsa = app.serve(Fsa())
    fsa.add_day("declaration", fsa.today(), 3)
    app.configure(postgres_url=postgres_url, broker_url=broker_url)

    done = app.run("collect", "ru", "--from", fsa.today(), "--kind", "declaration")

    assert done.returncode == 0, done.stderr
    app.assert_store_equals(fsa)
    with open_instance(app.settings) as instance:
        assert [(run.job_name, run.is_success) for run in instance.get_runs()] == [("collect_ru_declaration", True)]
        assert "PostgresRunStorage" in instance.info_str()
        # Such a run has no Celery task, so the monitor would fail it if it asked Celery.
        assert not instance.run_launcher.supports_check_run_worker_health
        assert "made-up" not in instance.info_str() + repr(instance.get_ref())
    assert list(dagster_home(app.settings).rglob("*.db")) == []
    assert "made-up" not in (dagster_home(app.settings) / "dagster.yaml").read_text()


def test_a_refused_login_names_the_setting_and_not_the_password(postgres_url, broker_url, app):
    app.configure(postgres_url=postgres_url.replace("made-up", "mistaken"))
    with pytest.raises(StoreError, match=r"password authentication failed.*CERTPIPE_POSTGRES_URL") as postgres:
        open_instance(app.settings)
    with pytest.raises(StoreError, match=r"refused the login.*CERTPIPE_BROKER_URL") as redis:
        require_broker(broker_url.replace("made-up", "mistaken"))
    assert "mistaken" not in f"{postgres.value} {redis.value}"


@pytest.mark.parametrize(
    "url",
    [
        "mysql://127.0.0.1/db",
        "127.0.0.1:5432",
        "postgresql://me:se@cret@127.0.0.1/db",
        "postgres://me:se/cret@127.0.0.1",
    ],
)
def test_a_malformed_postgres_url_is_explained(app, url):
    app.configure(postgres_url=url)
    with pytest.raises(SettingsError, match="Write CERTPIPE_POSTGRES_URL as postgresql://user:password@"):
        open_instance(app.settings)


@pytest.mark.parametrize("url", ["amqp://127.0.0.1", "127.0.0.1", "redis://:se/cret@127.0.0.1", "redis://127.0.0.1/x"])
def test_a_malformed_broker_url_is_explained(url):
    with pytest.raises(SettingsError, match="Write CERTPIPE_BROKER_URL as redis://"):
        require_broker(url)


@pytest.mark.slow
def test_a_worker_will_not_collect_into_a_store_of_its_own(embedded):
    assert "A worker needs CERTPIPE_BROKER_URL" in embedded.run("worker").stderr
    embedded.configure(broker_url="redis://127.0.0.1:9")
    done = embedded.run("worker", "--source", "ru")
    assert done.returncode == 1
    assert "Set CERTPIPE_POSTGRES_URL and CERTPIPE_CLICKHOUSE_URL" in done.stderr


def test_a_configuration_without_the_notice_is_left_alone(app):
    file = dagster_home(app.settings) / "dagster.yaml"
    file.parent.mkdir(parents=True)
    file.write_text(own := "telemetry: {enabled: false}\nconcurrency: {pools: {default_limit: 7}}\n")
    with open_instance(app.settings) as instance:
        assert instance.global_op_concurrency_default_limit == 7
    assert file.read_text() == own


def test_a_new_home_needs_no_migration(app):
    with open_instance(app.settings) as instance, mock.patch("subprocess.run") as spy:
        prepare_for_daemon(app.settings, instance, app.clock())
    assert spy.call_count == 0


@pytest.mark.slow
def test_dagster_s_tables_are_migrated_once_for_each_version(postgres_url, app):
    app.configure(postgres_url=postgres_url)
    with open_instance(app.settings) as instance, mock.patch("subprocess.run", wraps=subprocess.run) as spy:
        for version in ("98.0", "98.0", "99.0", "99.0"):
            with mock.patch.object(dg, "__version__", version):
                prepare_for_daemon(app.settings, instance, app.clock())
    assert [call.args[0][-1] for call in spy.call_args_list] == ["migrate"] * 2


@pytest.mark.slow
def test_moving_from_the_embedded_store_to_a_server_keeps_everything_and_fetches_no_card_again(embedded, app):
    fsa = embedded.serve(Fsa(now=embedded.clock))
    fsa.add_day("declaration", DAY, 8, numberless=1)
    embedded.collect()
    before, cards = embedded.sql("SELECT * FROM completeness"), len(requests_for(fsa, "card"))

    assert embedded.run("db", "backup", "move.zip").returncode == 0
    embedded.configure(clickhouse_url=app.values["CERTPIPE_CLICKHOUSE_URL"])
    restored = embedded.run("db", "restore", "move.zip")

    assert restored.returncode == 0, restored.stderr
    app.assert_store_equals(fsa)
    assert app.sql("SELECT * FROM completeness") == before
    app.configure("ru", base_url=embedded.values["CERTPIPE_RU__BASE_URL"])
    app.clock.advance(minutes=1)
    assert app.collect().verdict == "complete"
    assert len(requests_for(fsa, "card")) == cards
