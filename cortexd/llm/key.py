"""Finds the API key. Only places that the settings name are looked at, and the service's own credential."""

import os
from pathlib import Path

from cortexd.llm.failure import Blame, CallError
from cortexd.settings.schema import Llm
from cortexd.text.decode import decode

CREDENTIAL = "llm_api_key"


def find_key(settings: Llm) -> str:
    """ "" if there is none, as for most local servers. Raises CallError."""
    key = _look_up(settings).strip().strip("\"'")
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise CallError(Blame.SETUP, "the API key holds spaces, line breaks or non-ASCII letters", "give the key alone")
    return key


def _look_up(settings: Llm) -> str:
    if key := settings.api_key.get_secret_value():
        return key
    if settings.api_key_env:
        if key := os.environ.get(settings.api_key_env, ""):
            return key
        # It is not named: people put the key itself there by mistake.
        raise CallError(Blame.SETUP, "the variable that llm.api_key_env names is not set", "set it for the daemon")
    if settings.api_key_file:
        return _read(settings.api_key_file.expanduser(), "llm.api_key_file")
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    path = Path(folder or "", CREDENTIAL)
    return _read(path, f"the credential {CREDENTIAL}") if folder and os.path.exists(path) else ""


def _read(path: Path, name: str) -> str:
    try:
        with path.open("rb") as file:
            return decode(file.read(16_384))
    except OSError as error:
        raise CallError(Blame.SETUP, f"{name} cannot be read: {error.strerror}", "check its path and mode") from None
