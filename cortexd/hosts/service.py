"""The daemon as the user's service: a systemd user unit, or a launchd agent on macOS."""

import os
import plistlib
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Protocol

from cortexd import disk
from cortexd.model.errors import CortexError

_MARK = "Written by `cortexd install`, and removed by `cortexd uninstall`."
_LABEL = "cortexd"


class Service(Protocol):
    path: Path

    def render(self, command: list[str], home: Path) -> bytes: ...

    def is_available(self) -> bool: ...

    def is_active(self) -> bool: ...

    def enable(self, *, start: bool) -> None:
        """With `start`, afresh if it is running. Raises CortexError."""

    def disable(self) -> None: ...


def this_platforms() -> Service:
    return Launchd() if sys.platform == "darwin" else Systemd()


def is_ours(service: Service) -> bool:
    """A file that the user has put there is theirs, and is only started."""
    return service.path.is_file() and _MARK.encode() in service.path.read_bytes()


class Systemd:
    def __init__(self) -> None:
        self.path = disk.absolute(os.environ.get("XDG_CONFIG_HOME") or "~/.config") / "systemd/user/cortexd.service"

    def render(self, command: list[str], home: Path) -> bytes:
        unit = (disk.shipped("systemd") / "user/cortexd.service").read_text(encoding="utf-8").partition("\n")[2]
        # systemd expands variables in the arguments, but not in the program's path.
        start = " ".join([_quoted(command[0]), *(_quoted(word).replace("$", "$$") for word in command[1:])])
        lines = f"ExecStart={start}\nEnvironment={_quoted(f'CORTEXD_HOME={home}')}"
        unit = re.sub("ExecStart=.*", lambda _: lines, unit)
        return f"# {_MARK} Change it with `systemctl --user edit cortexd`.\n{unit}".encode()

    def is_available(self) -> bool:
        return _run("systemctl", "--user", "show-environment", check=False)

    def is_active(self) -> bool:
        return _run("systemctl", "--user", "is-active", "--quiet", _LABEL, check=False)

    def enable(self, *, start: bool) -> None:
        _run("systemctl", "--user", "daemon-reload")
        for verb in ("enable", "restart") if start else ("enable",):
            _run("systemctl", "--user", verb, _LABEL)

    def disable(self) -> None:
        _run("systemctl", "--user", "disable", "--now", _LABEL, check=False)


class Launchd:
    def __init__(self) -> None:
        self.path, self._domain = disk.absolute(f"~/Library/LaunchAgents/{_LABEL}.plist"), f"gui/{os.getuid()}"

    def render(self, command: list[str], home: Path) -> bytes:
        job = {"Label": _LABEL, "Comment": _MARK, "ProgramArguments": command, "RunAtLoad": True}
        job |= {"KeepAlive": {"SuccessfulExit": False}, "ExitTimeOut": 45}
        return plistlib.dumps(
            job | {"EnvironmentVariables": {"CORTEXD_HOME": str(home)}, "StandardErrorPath": str(home / "daemon.log")}
        )

    def is_available(self) -> bool:
        return _run("launchctl", "print", self._domain, check=False)

    def is_active(self) -> bool:
        return _run("launchctl", "print", f"{self._domain}/{_LABEL}", check=False)

    def enable(self, *, start: bool) -> None:
        """The file's place is enough for it to start at the next login."""
        if start:
            self.disable()
            _run("launchctl", "bootstrap", self._domain, str(self.path))

    def disable(self) -> None:
        _run("launchctl", "unload", str(self.path), check=False)  # unlike bootout, it waits for the job to end


def _quoted(word: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", word).replace("%", "%%").replace("\n", "\\n") + '"'


def _run(*command: str, check: bool = True) -> bool:
    if not check and not shutil.which(command[0]):
        return False
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if check and done.returncode:
        raise CortexError(f"`{' '.join(command)}` failed: {done.stderr.strip()}")
    return not done.returncode
