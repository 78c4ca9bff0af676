"""Plans an install or an uninstall over the hosts, cortexd's own settings and the service, and carries it out."""

import os
import signal
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from pathlib import Path

from cortexd import disk
from cortexd.agents import presence
from cortexd.agents.places import configured_workspace
from cortexd.agents.roster import Roster
from cortexd.hosts import coding, openclaw, service
from cortexd.hosts.plan import SHARED, Plan, own_command
from cortexd.model.errors import SettingsError
from cortexd.model.events import DEFAULT_AGENT
from cortexd.model.hosts import Host
from cortexd.settings import Settings, load_settings
from cortexd.settings.layers import default_path
from cortexd.store.location import find_store

_HISTORY_DAYS = 14


def find_hosts() -> list[Host]:
    has_gateway = openclaw.config_path(openclaw.state_folder()).is_file()
    return [Host.OPENCLAW] * has_gateway + [host for host, tool in coding.TOOLS.items() if tool.folder().is_dir()]


class Installer:
    def __init__(self, config: Path | None) -> None:
        self._config = disk.absolute(config or default_path())
        if self._config.suffix != ".toml":
            raise SettingsError(f"{self._config}: the installer needs a .toml file to write its settings to")
        self.plan, self._service = Plan(disk.home(), self._config), service.this_platforms()
        self._starts = self._stops = False

    def install(self, hosts: Sequence[Host], *, with_plugin: bool) -> None:
        plan, settings = self.plan, self.settings()
        with Roster(plan.home, settings, configured_workspace(plan.home, settings)) as roster:
            for host in hosts:
                plan.take_back(host)  # so that nothing is left of an earlier install with other paths or flags
                if host is Host.OPENCLAW:
                    openclaw.install(plan, roster, with_plugin=with_plugin)
                else:
                    coding.install(coding.TOOLS[host], plan, settings.tool_rules)
        plan.put(plan.home / presence.TURN_RULES, presence.turn_rules_file(settings))
        if Host.OPENCLAW not in plan.installed and not settings.workspace and not find_store(roster.default, plan.home):
            # Or the daemon would write its files into a workspace of OpenClaw's that nobody has asked it to keep.
            is_foreign = roster.default != plan.home and DEFAULT_AGENT not in settings.agents
            plan.record(SHARED, plan.settings.set(("workspace",), str(plan.home)) if is_foreign else [])

    def choose(self, since: date | None, include: Sequence[str], exclude: Sequence[str]) -> None:
        """The globs stay after an uninstall, so that a later install does not read what was kept out."""
        plan = self.plan
        if since or plan.settings.get("watch", "since") is None:
            since = since or datetime.now(self.settings().zone).date() - timedelta(days=_HISTORY_DAYS)
            plan.record(SHARED, plan.settings.set(("watch", "since"), since.isoformat()))
        for name, globs in (("include", include), ("exclude", exclude)):
            for glob in globs:
                plan.settings.add(
                    ("projects", name), os.path.abspath(glob) if glob.split("/")[0] in (".", "..") else glob
                )

    def add_service(self) -> None:
        if not self._service.is_available():
            return
        self._starts = True
        if service.is_ours(self._service) or not self._service.path.exists():
            config = ["--config", str(self._config)]
            self.plan.put(self._service.path, self._service.render([*own_command(), "run", *config], self.plan.home))

    def uninstall(self, hosts: Sequence[Host]) -> None:
        plan = self.plan
        for host in hosts:
            plan.take_back(host)
            if host is Host.OPENCLAW:
                plan.take_back(openclaw.TAKEN_OVER)
                openclaw.uninstall(plan)
            else:
                coding.uninstall(coding.TOOLS[host], plan)
            plan.folders.pop(host, None)
        if not plan.installed:
            plan.take_back(SHARED)
            plan.put(plan.home / presence.TURN_RULES, None)
            if service.is_ours(self._service):
                self._stops = True
                plan.put(self._service.path, None)

    def settings(self) -> Settings:
        """As they will be. Raises SettingsError, so that nothing is written which the daemon would refuse."""
        return load_settings(self._config, draft=self.plan.settings.render())

    def projects(self, hosts: Sequence[Host]) -> dict[str, bool]:
        """Those in the history that would be read, each with whether it is let in."""
        settings, tools = self.settings(), [coding.TOOLS[host] for host in hosts if host in coding.TOOLS]
        roster = Roster(self.plan.home, settings, self.plan.home)
        found = (coding.recent_projects(tool.folder() / tool.transcripts, settings.watched_since) for tool in tools)
        return {project: roster.admits(project, is_project=True) for some in found for project in some}

    def describe(self) -> list[str]:
        return [
            *self.plan.describe(),
            *["Enable and start the service"] * self._starts,
            *["Stop the service"] * self._stops,
        ]

    def carry_out(self) -> tuple[list[Path], bool]:
        """Returns the backups, and whether a daemon is now running or starting."""
        if self._stops:
            self._service.disable()
        backups = self.plan.carry_out()
        running = presence.contact(self.plan.home)
        starts = self._starts and (not running or self._service.is_active())
        if self._starts:
            self._service.enable(start=starts)
        if running and not starts:
            os.kill(running["pid"], signal.SIGHUP)
        return backups, bool(running or starts)
