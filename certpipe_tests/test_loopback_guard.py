import subprocess
import sys

import pytest

# The events are raised by hand, so that not even a broken guard would let a packet out.
OUTSIDE = "registry.invalid"


@pytest.mark.parametrize(
    "event",
    [("socket.getaddrinfo", OUTSIDE, 443, 0, 0, 0), ("socket.connect", None, (OUTSIDE, 443))],
    ids=lambda e: e[0],
)
def test_a_test_cannot_leave_loopback(event):
    with pytest.raises(RuntimeError, match="tests may reach only loopback"):
        sys.audit(*event)


def test_neither_can_a_process_that_it_starts():
    code = f"import sys; sys.audit('socket.connect', None, ({OUTSIDE!r}, 443))"
    assert "OutsideLoopback" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
