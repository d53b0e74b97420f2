"""Where projects live, and whether this process serves a lab."""

import ipaddress
import os
from pathlib import Path

HOME_VARIABLE = "SURVEY_CODER_HOME"
SERVER_VARIABLE = "SURVEY_CODER_SERVER"
"""Set in a server that has accounts, and so in its workers."""
NAMES_VARIABLE = "SURVEY_CODER_NAMES"
"""The host names that such a server answers to, beside its own."""


def projects_folder() -> Path:
    """Not under Documents, which many laptops copy to a cloud without asking."""
    return Path(os.environ.get(HOME_VARIABLE) or Path.home() / "Survey Coder").expanduser().resolve()


def on_server() -> bool:
    """There, everybody logs in, and nobody names a path or another host."""
    return bool(os.environ.get(SERVER_VARIABLE))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"
