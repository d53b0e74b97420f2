"""Where projects live, and whether this process serves a lab."""

import ipaddress
import os
from pathlib import Path

HOME_VARIABLE = "SURVEY_CODER_HOME"
"""The environment variable that names the projects folder."""
SERVER_VARIABLE = "SURVEY_CODER_SERVER"
"""The environment variable that is set in a server with accounts. The server's workers inherit it."""
NAMES_VARIABLE = "SURVEY_CODER_NAMES"
"""The environment variable that lists the host names that a server answers to, beside its own."""
KEY_VARIABLE = "SURVEY_CODER_API_KEY"
"""The environment variable that holds the key of a language model's server, if it needs one."""
DEVICE_VARIABLE = "SURVEY_CODER_DEVICE"
"""The environment variable that says where encoders compute: `cpu`, `cuda` or `mps`."""


def projects_folder() -> Path:
    """Return the folder in which new projects are made.

    By default it is not under Documents, which many laptops copy to a cloud without asking.
    """
    return Path(os.environ.get(HOME_VARIABLE) or Path.home() / "Survey Coder").expanduser().resolve()


def on_server() -> bool:
    """Return whether this process serves a lab. There, everybody logs in, and nobody may name a path."""
    return bool(os.environ.get(SERVER_VARIABLE))


def is_loopback(host: str) -> bool:
    """Return whether a host name or address can be reached from this computer only."""
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"
