"""`certpipe alerts`."""

import typer

from certpipe.cli import FAILED
from certpipe.cli.output import print_table
from certpipe.model.clock import system_clock
from certpipe.model.errors import SettingsError

group = typer.Typer(help="Try the alert channels.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.add_typer(group, name="alerts")


@group.command("test")
def send_test() -> None:
    """Send a test message to each channel, and a beat to the outside monitor."""
    from certpipe.cli.context import load_settings
    from certpipe.model.message import Message
    from certpipe.monitor.alerts import channels

    settings = load_settings()
    found = channels.channels(settings)
    if not found and not settings.heartbeat_url:
        raise SettingsError("No channel is set. Put one or more apprise URLs in CERTPIPE_ALERT_URLS.")
    channels.require_valid(found)
    message = Message(
        id="test", created_at=system_clock(), level="info", title="Test: certpipe", body="Alerts get here."
    )
    sent = {channel.name: channel.send(message) for channel in found}
    if settings.heartbeat_url:
        sent["heartbeat"] = channels.beat(settings)
    print_table(
        ["to", "result"], ([to, "sent" if ok else "failed: check its address and login"] for to, ok in sent.items())
    )
    if not all(sent.values()):
        raise typer.Exit(FAILED)
