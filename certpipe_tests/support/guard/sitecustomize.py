"""Makes any connection or name look-up outside loopback fail.

The tests import it, and put its folder on PYTHONPATH, so that every Python process they start loads it too.
"""

import ipaddress
import socket
import sys


class OutsideLoopback(RuntimeError):
    """Not an OSError, so that no retry loop takes it for a network fault."""


def _is_local(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        return host in (None, "", "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _audit(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if not _is_local(host):
        raise OutsideLoopback(f"tests may reach only loopback, not {host!r}")


sys.addaudithook(_audit)
# smtplib greets with this machine's name. Given one, it has no need of a look-up, which would be refused.
socket.getfqdn = lambda name="": name or "localhost.localdomain"
