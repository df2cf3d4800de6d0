"""Delivery to loopback servers that keep the limits of Telegram and of e-mail."""

import html
import json
import re
import socket
import threading
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller
from apprise.plugins.telegram import NotifyTelegram

from certpipe.model.message import Message
from certpipe.monitor.alerts import channels
from certpipe.simulator import Proxy, serve_socks
from certpipe.store.outbox import incidents
from certpipe_tests.support.webhook import webhook

BOT = "tgram://123456789:made-up/42"
LINES = [f'{number} ЕАЭС N RU Д-CN.РА01 <ООО "Ромашка & Ко"> 🌼🌼🌼' for number in range(300)]


@pytest.fixture
def telegram(monkeypatch):
    """Refuses a text over 4,096 UTF-16 units, an unknown tag, the word `refuse me`, and anything beyond `allowance`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            markup = re.sub(r"<b>([^<]*)</b>", r"\1", sent["text"])
            text = html.unescape(markup)
            bad = "<" in markup or len(text.encode("utf-16-le")) > 2 * 4096 or "refuse me" in text
            bad |= sent["chat_id"] in server.closed
            status = 400 if bad else 200 if len(server.texts) < server.allowance else 429
            if status == 200:
                server.texts.append(text)
                server.chats.append(sent["chat_id"])
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps({"ok": status == 200}).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.texts, server.allowance = [], 100
        server.chats, server.closed = [], set()
        monkeypatch.setattr(NotifyTelegram, "notify_url", f"http://127.0.0.1:{server.server_port}/bot")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def post(app, *bodies):
    for body in bodies:
        at = app.clock()
        incidents.post(app.database, Message(id=str(at), created_at=at, level="info", title="Alert", body=body))


def deliver(app):
    app.clock.advance(minutes=10)
    return channels.deliver(app.database, app.settings, app.clock())


def bodies(telegram):
    return [line for text in telegram.texts for line in text.splitlines()[1:] if line]


def test_a_long_message_arrives_whole_and_once_though_telegram_breaks_off(app, telegram):
    app.configure(alert_urls=BOT)
    post(app, "\n".join(LINES), "after it")
    telegram.allowance = 2
    deliver(app)
    telegram.allowance = 100
    assert (deliver(app), deliver(app)) == ([], [])
    assert bodies(telegram) == [*LINES, "after it"]


def test_a_chat_that_fails_makes_no_other_of_its_url_hear_twice(app, telegram):
    app.configure(alert_urls=f"{BOT}/43/44")
    post(app, "once")
    telegram.closed = {43}
    assert [deliver(app), deliver(app), sorted(telegram.chats)] == [["channel 1 (tgram)"]] * 2 + [[42, 44]]
    telegram.closed = set()
    assert [deliver(app), deliver(app), sorted(telegram.chats)] == [[], [], [42, 43, 44]]


def test_one_long_line_is_cut_and_an_endless_message_ends_with_a_note(app, telegram):
    app.configure(alert_urls=BOT)
    post(app, "🌼" * 5000)
    assert (deliver(app), "".join(bodies(telegram))) == ([], "🌼" * 5000)
    telegram.texts.clear()
    post(app, "x" * 200_000)
    assert (deliver(app), len(telegram.texts)) == ([], 20)
    assert "more characters are in the table alert_messages" in telegram.texts[-1]


def test_a_refused_message_holds_up_no_other_and_does_not_mark_the_channel_as_down(app, telegram):
    app.configure(alert_urls=BOT)
    post(app, "first", "refuse me", "last")
    assert (deliver(app), deliver(app), bodies(telegram)) == ([], [], ["first", "last"])
    telegram.allowance = 0
    post(app, "too many")
    assert deliver(app) == ["channel 1 (tgram)"]


def test_a_channel_that_hangs_gets_two_tries_and_holds_up_no_other(app, monkeypatch):
    monkeypatch.setattr(channels, "SEND_SECONDS", 0.6)
    monkeypatch.setattr(channels, "HANG_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent, webhook() as hook:
        port = silent.getsockname()[1]
        app.configure(alert_urls=f"mailto://127.0.0.1:{port}?from=a@example.com&to=b@example.com {hook.url}")
        post(app, *"abcde")
        assert deliver(app) == ["channel 1 (mailto)"]
        assert [message["message"] for message in hook.messages] == list("abcde")
        silent.setblocking(False)
        for _ in range(2):
            silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_alerts_go_through_a_socks_proxy(app, telegram):
    proxy = Proxy("only", user="me", password="p@ss")
    app.configure(alert_urls=BOT, alert_proxy=app.enter_context(serve_socks(proxy)).url)
    post(app, "by proxy")
    proxy.mode = "dead"
    assert deliver(app) == ["channel 1 (tgram)"]
    proxy.mode = "ok"
    assert (deliver(app), bodies(telegram)) == ([], ["by proxy"])


def test_a_long_mail_keeps_to_the_limits_on_lines_and_size(app):
    mails = []

    class Mailbox:
        async def handle_DATA(self, server, session, envelope):
            mails.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    smtp = Controller(Mailbox(), "127.0.0.1", port, server_hostname="localhost", data_size_limit=10_240_000)
    smtp.start()  # it refuses a line of over 1,000 bytes
    app.callback(smtp.stop)
    app.configure(alert_urls=f"mailto://127.0.0.1:{port}?from=a@example.com&to=b@example.com")
    post(app, text := " ".join(LINES * 3))
    assert deliver(app) == []
    (mail,) = mails
    assert mail.get_body(("plain",)).get_content().split() == text.split()
