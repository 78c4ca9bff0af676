"""systemd's notification protocol: one datagram for each piece of news."""

import os
import socket
from contextlib import suppress


def notify(*news: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.setblocking(False)
            sender.sendto("\n".join(news).encode(), f"\0{address[1:]}" if address[0] == "@" else address)


def watchdog_seconds() -> float | None:
    """How often systemd wants to hear from this process."""
    period, pid = os.environ.get("WATCHDOG_USEC", ""), os.environ.get("WATCHDOG_PID", str(os.getpid()))
    return int(period) / 2e6 if period.isdigit() and int(period) and pid == str(os.getpid()) else None
