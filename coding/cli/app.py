"""The commands that open the app, check the installation, and keep a lab server's accounts."""

import os
import runpy
import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

import coding
from coding.cli.shared import open_project, print_text
from coding.domain.errors import InvalidInputError, NotReadyError
from coding.runtime.environment import NAMES_VARIABLE, SERVER_VARIABLE, is_loopback, projects_folder
from coding.runtime.paths import APP_FOLDER

AccountName = Annotated[str, typer.Argument(help="As it is to stand beside their decisions.")]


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

    _set_up_access(host, public_name or [])
    if project:
        if not listing.may_open(project):
            raise InvalidInputError(f"A server opens only the projects in {projects_folder()}. Move “{project}” there.")
        listing.remember_project(open_project(project).folder)
    _run_streamlit(host, port, headless=no_browser)


def _set_up_access(host: str, public_names: list[str]) -> None:
    """Make this process a lab server if there are accounts. Without any, refuse to serve other computers."""
    if coding.Accounts().all():
        os.environ[SERVER_VARIABLE] = "1"
        os.environ[NAMES_VARIABLE] = " ".join([host, *public_names])
    elif public_names or not is_loopback(host):
        raise NotReadyError(
            "Other computers may reach the app only if it has accounts. Add one first: "
            "survey-coder account add NAME --lead"
        )


def _run_streamlit(host: str, port: int | None, *, headless: bool) -> None:
    options = {
        "server.address": host,
        # Without an address to print, Streamlit would ask another host for this computer's address.
        "browser.serverAddress": _address_to_print(host),
        "server.headless": headless,
        "server.port": port,
    }
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py")]
    sys.argv += [f"--{name}={value}" for name, value in options.items() if value is not None]
    runpy.run_module("streamlit", run_name="__main__")


def _address_to_print(host: str) -> str:
    if host in ("0.0.0.0", "::"):  # these mean every address of this computer
        return socket.gethostname()
    is_ipv6 = ":" in host
    return f"[{host}]" if is_ipv6 else host


def add_account(
    name: AccountName,
    lead: Annotated[bool, typer.Option("--lead", help="They manage data, codebooks, models and exports.")] = False,
) -> None:
    """Add an account, or give one a new password and role. The password is asked for, or read from a pipe."""
    if sys.stdin.isatty():
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    print_text(coding.Accounts().add(name, password, lead=lead or None))


def list_accounts() -> None:
    """List the accounts."""
    lines = [f"{name}\t{'lead' if lead else 'coder'}" for name, lead in coding.Accounts().all()]
    print_text("\n".join(lines) or "No accounts.")


def remove_account(name: AccountName) -> None:
    """Remove an account. Its decisions stay."""
    print_text(coding.Accounts().remove(name))


def doctor(
    libraries_only: Annotated[
        bool, typer.Option("--libraries-only", help="Only check that they can be loaded.")
    ] = False,
) -> None:
    """Check this installation, and name the remedy for whatever is wrong."""
    from coding.workflows.projects import installation

    has_fault = False
    for finding in installation.check_libraries() if libraries_only else installation.check_everything():
        print_text(finding)
        has_fault |= finding.verdict == "FAULT"
    if has_fault:
        raise typer.Exit(1)
