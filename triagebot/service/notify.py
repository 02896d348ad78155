"""Tells systemd how the daemon is doing, as sd_notify(3) describes."""

import os
import socket

import structlog

log = structlog.get_logger()


def notify(message: str) -> None:
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    if address.startswith("@"):
        address = "\0" + address[1:]
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.settimeout(1)
            channel.sendto(message.encode(), address)
    except OSError as error:
        log.warning("could not notify systemd", error=error)
