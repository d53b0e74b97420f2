"""The command that opens the app, and those for a lab server's accounts."""

import os
import runpy
import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

import coding
from coding.cli.shared import open_project, print_text
from coding.domain.errors import SurveyCoderError
from coding.runtime.environment import NAMES_VARIABLE, SERVER_VARIABLE, is_loopback, projects_folder
from coding.runtime.paths import APP_FOLDER

Name = Annotated[str, typer.Argument(help="As it is to stand beside their decisions.")]


def app(
    project: Annotated[Path | None, typer.Argument(help="A project to open first.")] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="8501 or the next free one by default.")] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Beyond this computer, it needs accounts.")
    ] = "127.0.0.1",
    public_name: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that people reach a server by; may be repeated.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open a browser window.")] = False,
) -> None:
    """Open the app in the browser. This is what happens when no command is named."""
    from coding.workflows.projects import listing

    if coding.Accounts().all():
        os.environ[SERVER_VARIABLE], os.environ[NAMES_VARIABLE] = "1", " ".join([host, *(public_name or ())])
    elif public_name or not is_loopback(host):
        raise SurveyCoderError(
            "Other computers may reach the app only if it has accounts. Add one first: "
            "survey-coder account add NAME --lead"
        )
    if project and not listing.may_open(project):
        raise SurveyCoderError(f"A server opens only the projects in {projects_folder()}. Move “{project}” there.")
    if project:
        listing.remember_project(open_project(project).folder)
    # Told no name to print for itself, Streamlit would ask another host for this computer's address.
    shown = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    options = {
        "server.address": host,
        "browser.serverAddress": shown,
        "server.headless": no_browser,
        "server.port": port,
    }
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py")]
    sys.argv += [f"--{name}={value}" for name, value in options.items() if value is not None]
    runpy.run_module("streamlit", run_name="__main__")


def add_account(
    name: Name,
    lead: Annotated[bool, typer.Option("--lead", help="They manage data, codebooks, models and exports.")] = False,
) -> None:
    """Add an account, or give one a new password and role. The password is asked for, or read from a pipe."""
    if sys.stdin.isatty():
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    print_text(coding.Accounts().add(name, password, lead=lead))


def list_accounts() -> None:
    """List the accounts."""
    print_text(
        "\n".join(f"{name}\t{'lead' if lead else 'coder'}" for name, lead in coding.Accounts().all()) or "No accounts."
    )


def remove_account(name: Name) -> None:
    """Remove an account. Its decisions stay."""
    print_text(coding.Accounts().remove(name))
