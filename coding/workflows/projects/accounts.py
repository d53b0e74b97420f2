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
from typing import NamedTuple

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from coding.domain.errors import InvalidInputError, NotFoundError, NotReadyError, SurveyCoderError
from coding.domain.phrases import format_count, format_names
from coding.domain.tokens import normalize_text
from coding.runtime.environment import projects_folder
from coding.store import accounts
from coding.store.accounts import Account

MIN_PASSWORD_LENGTH = 10
LOGIN_SECONDS = 7 * 24 * 3600
"""How long a login lasts: one week."""

_TOKEN_BYTES = 32
_FAILURES_BEFORE_WAITING = {"name": 3, "address": 15}  # more for an address, since a whole lab may share one
_MAX_WAIT_SECONDS = 300
_MAX_DOUBLINGS = 20  # only keeps the power from overflowing
_FORGET_FAILURES_AFTER_SECONDS = 3600


class Accounts:
    """The accounts of a lab server. An app that is started with any account makes everybody log in.

    Args:
        folder: The projects folder that holds the accounts. By default it is the folder that the app uses.
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        self._folder = Path(folder).expanduser() if folder else projects_folder()

    def all(self) -> list[Account]:
        """List the accounts.

        Returns:
            Every account, in order of name.

        Raises:
            StorageError: The file of accounts cannot be read.
        """
        return list(accounts.password_hashes(self._folder))

    def add(self, name: str, password: str, *, lead: bool | None = None) -> str:
        """Add an account, or give an existing account a new password and role.

        Whoever is logged in to an existing account is logged out.

        Args:
            name: The name to log in with, which also stands beside the person's decisions. Case and spacing are
                ignored when names are compared.
            password: A password of 10 characters or more. Only its hash is stored.
            lead: Whether the person manages data, codebooks, models and exports. Otherwise they only code. If it is
                left out, they only code, unless they are the only lead: a server must not lose its lead by a slip.

        Returns:
            A sentence that says what was done.

        Raises:
            InvalidInputError: The name is empty or holds a comma, a semicolon or an unprintable character, or the
                password is too short.
            StorageError: The file of accounts cannot be written.
        """
        name = " ".join(name.split())
        if not name or not name.isprintable() or "," in name or ";" in name:
            raise InvalidInputError("An account needs a name, without a comma or a semicolon. Type one.")
        if len(password) < MIN_PASSWORD_LENGTH:
            raise InvalidInputError(f"A password needs {MIN_PASSWORD_LENGTH} characters or more. Choose a longer one.")
        existing = _find_account(self._folder, name)
        if lead is None:
            lead = is_only_lead(self, name)
        account = Account(existing.name if existing else name, lead)
        accounts.put(self._folder, account, PasswordHasher().hash(unicodedata.normalize("NFC", password)))
        role = "lead" if lead else "coder"
        if existing:
            return f"“{account.name}” has a new password, and is a {role}."
        return f"“{account.name}” is now a {role}."

    def remove(self, name: str) -> str:
        """Remove an account, and log it out. The person's decisions stay in every project.

        Args:
            name: The account's name. Case and spacing are ignored.

        Returns:
            A sentence that says what was done.

        Raises:
            NotFoundError: There is no account of that name.
            StorageError: The file of accounts cannot be written.
        """
        existing = _find_account(self._folder, name)
        if existing is None:
            names = format_names(account.name for account in self.all()) or "none"
            raise NotFoundError(f"There is no account “{name}”. The accounts are {names}.")
        accounts.remove(self._folder, existing.name)
        return f"“{existing.name}” can no longer log in."


def is_only_lead(server: Accounts, name: str) -> bool:
    """Return whether the account with that name is a lead, and no other account is."""
    return [normalize_text(account.name) for account in server.all() if account.lead] == [normalize_text(name)]


def require_another_lead(server: Accounts, name: str) -> None:
    """Raise `NotReadyError` if the server would have no lead without this account."""
    if is_only_lead(server, name):
        raise NotReadyError(f"“{name}” is the only lead, and the server needs one. Make somebody else a lead first.")


class TooManyAttemptsError(SurveyCoderError):
    """A login was refused without checking the password, because too many attempts have failed just before."""


class _AttemptKey(NamedTuple):
    """What failed attempts are counted by: either a name or an address."""

    kind: str
    value: str


class _Failures(NamedTuple):
    attempts: int = 0
    last_time: float = 0


class LoginLimiter:
    """Logs people in, and slows down the guessing of passwords.

    After a few failures for one name or from one address, each further failure doubles the wait before the next try.
    """

    def __init__(self) -> None:
        self._failures: dict[_AttemptKey, _Failures] = {}
        self._lock = threading.Lock()  # passwords are checked one at a time, since a hash takes 64 MB

    def log_in(self, name: str, password: str, address: str) -> str:
        """Check a name and password that came from a network address, and return the token of a new login."""
        name_key = _AttemptKey("name", normalize_text(name))
        keys = [name_key, _AttemptKey("address", address)]
        folder = projects_folder()
        with self._lock:
            self._refuse_if_too_soon(keys)
            account = _authenticate(folder, name, password)
            if account is None:
                self._count_failure(keys)
                raise InvalidInputError("That name and password do not match. A lead can set a new password.")
            self._failures.pop(name_key, None)
        token = secrets.token_urlsafe(_TOKEN_BYTES)
        accounts.add_login(folder, _hash_token(token), account.name, LOGIN_SECONDS)
        return token

    def _refuse_if_too_soon(self, keys: list[_AttemptKey]) -> None:
        now = time.monotonic()
        self._failures = {
            key: failures
            for key, failures in self._failures.items()
            if now - failures.last_time < _FORGET_FAILURES_AFTER_SECONDS
        }
        wait = max(self._time_of_next_try(key) for key in keys) - now
        if wait > 0:
            seconds = format_count(math.ceil(wait), "second")
            raise TooManyAttemptsError(f"Too many failed attempts. Try again in {seconds}.")

    def _time_of_next_try(self, key: _AttemptKey) -> float:
        failures = self._failures.get(key, _Failures())
        doublings = failures.attempts - _FAILURES_BEFORE_WAITING[key.kind] + 1
        if doublings < 1:
            return -math.inf
        return failures.last_time + min(2.0 ** min(doublings, _MAX_DOUBLINGS), _MAX_WAIT_SECONDS)

    def _count_failure(self, keys: list[_AttemptKey]) -> None:
        for key in keys:
            earlier = self._failures.get(key, _Failures())
            self._failures[key] = _Failures(earlier.attempts + 1, time.monotonic())


def account_of(token: str) -> Account | None:
    """Return the account that a login's token belongs to, or None if the login is unknown or has ended."""
    return accounts.find_by_login(projects_folder(), _hash_token(token))


def log_out(token: str) -> None:
    """End the login that has this token."""
    accounts.remove_login(projects_folder(), _hash_token(token))


def _find_account(folder: Path, name: str) -> Account | None:
    for account in accounts.password_hashes(folder):
        if normalize_text(account.name) == normalize_text(name):
            return account
    return None


def _authenticate(folder: Path, name: str, password: str) -> Account | None:
    """Return the account with that name and password, or None.

    An unknown name is checked against a decoy, so that it takes as long as a wrong password.
    """
    account = _find_account(folder, name)
    password_hash = accounts.password_hashes(folder)[account] if account else _decoy_hash()
    return account if _password_matches(password_hash, password) else None


def _password_matches(password_hash: str, password: str) -> bool:
    with suppress(VerificationError, InvalidHashError):
        return PasswordHasher().verify(password_hash, unicodedata.normalize("NFC", password))
    return False


@cache
def _decoy_hash() -> str:
    return PasswordHasher().hash(secrets.token_hex())


def _hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
