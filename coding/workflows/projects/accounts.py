"""Who may use a lab server: accounts, passwords and logins."""

import hashlib
import math
import secrets
import threading
import time
import unicodedata
from contextlib import suppress
from functools import cache
from pathlib import Path

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_count, format_names
from coding.domain.tokens import normalize_text
from coding.runtime.environment import projects_folder
from coding.store import accounts
from coding.store.accounts import Account

SHORTEST_PASSWORD = 10
LOGIN_SECONDS = 7 * 24 * 3600
_FREE_TRIES = {"name": 3, "address": 15}  # a whole lab may share an address
_LONGEST_WAIT, _FORGOTTEN_AFTER = 300, 3600  # seconds


class Accounts:
    """Those of a projects folder; by default, of the one that the app uses."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self._folder = Path(folder).expanduser() if folder else projects_folder()

    def all(self) -> list[Account]:
        return list(accounts.password_hashes(self._folder))

    def add(self, name: str, password: str, *, lead: bool = False) -> str:
        """For a name that is there already, this sets the password and role, and ends its logins."""
        if not (name := " ".join(name.split())) or not name.isprintable() or set(name) & set(",;"):
            raise SurveyCoderError("An account needs a name, without a comma or a semicolon. Type one.")
        if len(password) < SHORTEST_PASSWORD:
            raise SurveyCoderError(f"A password needs {SHORTEST_PASSWORD} characters or more. Choose a longer one.")
        known = _named(self._folder, name)
        account = Account(known.name if known else name, lead)
        accounts.put(self._folder, account, PasswordHasher().hash(unicodedata.normalize("NFC", password)))
        return (
            f"“{account.name}” {'has a new password, and is' if known else 'is now'} a {'lead' if lead else 'coder'}."
        )

    def remove(self, name: str) -> str:
        """Their decisions stay."""
        if (known := _named(self._folder, name)) is None:
            names = format_names(account.name for account in self.all()) or "none"
            raise SurveyCoderError(f"There is no account “{name}”. The accounts are {names}.")
        accounts.remove(self._folder, known.name)
        return f"“{known.name}” can no longer log in."


def _named(folder: Path, name: str) -> Account | None:
    return next(
        (
            account
            for account in accounts.password_hashes(folder)
            if normalize_text(account.name) == normalize_text(name)
        ),
        None,
    )


class TooManyAttemptsError(SurveyCoderError):
    """A login was not even tried."""


class LoginLimiter:
    """After a few failures for one name or from one address, each doubles the wait before the next try."""

    def __init__(self) -> None:
        self._failures: dict[tuple[str, str], tuple[int, float]] = {}
        self._one_at_a_time = threading.Lock()  # a hash takes 64 MB

    def log_in(self, name: str, password: str, address: str) -> str:
        """Returns the token that stands for the login."""
        keys, folder = [("name", normalize_text(name)), ("address", address)], projects_folder()
        with self._one_at_a_time:
            now = time.monotonic()
            self._failures = {key: pair for key, pair in self._failures.items() if now - pair[1] < _FORGOTTEN_AFTER}
            if (wait := max(self._next_try(key) for key in keys) - now) > 0:
                raise TooManyAttemptsError(
                    f"Too many failed attempts. Try again in {format_count(math.ceil(wait), 'second')}."
                )
            account = _named(folder, name)
            # An unknown name takes as long as a wrong password.
            if (
                not _matches(accounts.password_hashes(folder)[account] if account else _decoy(), password)
                or not account
            ):
                self._failures |= {key: (self._failures.get(key, (0, 0))[0] + 1, time.monotonic()) for key in keys}
                raise SurveyCoderError("That name and password do not match. A lead can set a new password.")
            self._failures.pop(keys[0], None)
        accounts.add_login(folder, _digest(token := secrets.token_urlsafe(32)), account.name, LOGIN_SECONDS)
        return token

    def _next_try(self, key: tuple[str, str]) -> float:
        count, last = self._failures.get(key, (0, 0))
        beyond = count - _FREE_TRIES[key[0]]
        return last + min(2.0 ** min(beyond + 1, 20), _LONGEST_WAIT) if beyond >= 0 else -math.inf


def account_of(token: str) -> Account | None:
    return accounts.find_by_login(projects_folder(), _digest(token))


def log_out(token: str) -> None:
    accounts.remove_login(projects_folder(), _digest(token))


def _matches(stored: str, password: str) -> bool:
    with suppress(VerificationError, InvalidHashError):
        return PasswordHasher().verify(stored, unicodedata.normalize("NFC", password))
    return False


@cache
def _decoy() -> str:
    return PasswordHasher().hash(secrets.token_hex())


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
