"""Finds the API key. Only places that the settings name are looked at, and the service's own credential."""

import os
from pathlib import Path

from cortexd.llm.failure import Blame, CallError
from cortexd.settings.schema import Service
from cortexd.text.decode import decode


def find_key(settings: Service) -> str:
    """ "" if there is none, as for most local servers. Raises CallError."""
    key = _look_up(settings).strip().strip("\"'")
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise CallError(Blame.SETUP, "the API key holds spaces, line breaks or non-ASCII letters", "give the key alone")
    return key


def _look_up(settings: Service) -> str:
    if key := settings.api_key.get_secret_value():
        return key
    section = type(settings).__name__.lower()
    if settings.api_key_env:
        if key := os.environ.get(settings.api_key_env, ""):
            return key
        # It is not named: people put the key itself there by mistake.
        raise CallError(
            Blame.SETUP, f"the variable that {section}.api_key_env names is not set", "set it for the daemon"
        )
    if settings.api_key_file:
        return _read(settings.api_key_file.expanduser(), f"{section}.api_key_file")
    folder, credential = os.environ.get("CREDENTIALS_DIRECTORY"), f"{section}_api_key"
    path = Path(folder or "", credential)
    return _read(path, f"the credential {credential}") if folder and os.path.exists(path) else ""


def _read(path: Path, name: str) -> str:
    try:
        with path.open("rb") as file:
            return decode(file.read(16_384))
    except OSError as error:
        raise CallError(Blame.SETUP, f"{name} cannot be read: {error.strerror}", "check its path and mode") from None
