"""Every setting with its default. docs/configuration.md explains them."""

import re
from datetime import UTC, date, tzinfo
from functools import cached_property
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, field_validator

from cortexd.model.times import start_of


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _inside_the_workspace(path: str) -> str:
    parts = PurePath(path).parts
    if not parts or PurePath(path).is_absolute() or ".." in parts or parts[0] == ".cortexd" or "\0" in path:
        raise ValueError("must be a relative path inside the workspace")
    return path


Inside = Annotated[str, AfterValidator(_inside_the_workspace)]
Strings = Annotated[list[str], BeforeValidator(_one_or_many)]
Tier = Literal["fast", "balanced", "frontier"]
Mode = Literal["collect", "shadow", "gated", "manual"]
Price = Annotated[float, Field(ge=0, le=1_000_000)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def _section(kind: type[Section]) -> Any:
    """Its defaults, made without a validator of its own: building thirty of those slows every command."""
    return Field(default_factory=kind.model_construct)


class CustomPatterns(Section):
    mode: Literal["extend", "override"] = "extend"
    decision: Strings = []
    close: Strings = []
    wait: Strings = []
    topic: Strings = []


class Patterns(Section):
    language: Strings = ["both"]
    custom: CustomPatterns = _section(CustomPatterns)
    directory: Path | None = None


class ThreadTracker(Section):
    enabled: bool = True
    prune_days: Count = 7
    max_threads: Count = 50


class DecisionTracker(Section):
    enabled: bool = True
    max_decisions: Count = 100
    dedupe_window_hours: Count = 24


class BootContext(Section):
    enabled: bool = True
    path: Inside = "BOOTSTRAP.md"
    max_chars: int = Field(16000, ge=200)
    on_session_start: bool = True
    max_threads_in_boot: Count = 7
    max_decisions_in_boot: Count = 10
    decision_recency_days: Count = 14


class PreCompaction(Section):
    enabled: bool = True
    max_snapshot_messages: Count = 15


class Narrative(Section):
    enabled: bool = True


class Service(Section):
    """An OpenAI-compatible server."""

    endpoint: str = ""
    model: str = ""
    api_key: SecretStr = SecretStr("")
    api_key_env: str = ""
    api_key_file: Path | None = None
    timeout_ms: int = Field(15000, gt=0)


class Llm(Service):
    enabled: bool = False
    endpoint: str = "http://localhost:11434/v1"
    model: str = "mistral:7b"
    batch_size: int = Field(3, gt=0, le=1_000_000)
    quiet_seconds: float = Field(30, ge=0, le=86_400)
    concurrency: int = Field(2, gt=0, le=64)
    context_tokens: int = Field(4096, ge=2048)
    daily_calls: int = Field(1000, gt=0)
    exclude_agents: Strings = []
    instructions: str = Field("", max_length=2000)


class Embeddings(Service):
    timeout_ms: int = Field(60_000, gt=0)
    query_timeout_ms: int = Field(500, gt=0)


class Notes(Section):
    enabled: bool = True


class Notebook(Section):
    enabled: bool = False
    auto_promote: bool = False
    archive_after_days: int = Field(30, ge=1, le=3650)
    refresh_seconds: int = Field(60, ge=0, le=3600)


class Compact(Section):
    enabled: bool = False
    reword: bool = False


class Packet(Section):
    checklist: Strings = []
    files: Annotated[list[Inside], BeforeValidator(_one_or_many)] = []


class Recall(Section):
    max_items: int = Field(8, ge=0, le=100)
    max_chars: int = Field(2500, ge=300)


class Policy(Section):
    mode: Mode = "gated"
    cooldown_hours: float = Field(24, ge=0, le=87_600)
    llm_labels: bool = False


class Graph(Section):
    similarity_threshold: float = Field(0.4, gt=0, le=1)


class Retention(Section):
    days: int = Field(0, ge=0, le=36_500)


class Guard(Section):
    prompt_note: bool = False
    safety_rules: bool = False
    mirror: bool = False


class Models(Section):
    fast: str = ""
    balanced: str = ""
    frontier: str = ""


class Prices(Section):
    fast: Price | None = None
    balanced: Price | None = None
    frontier: Price | None = None


class Intent(Section):
    words: Strings = []
    tier: Tier | None = None


class Router(Section):
    enabled: bool = False
    models: Models = _section(Models)
    prices: Prices = _section(Prices)
    intents: dict[str, Intent] = {}


class ToolRules(Section):
    deny: Strings = []
    compress: bool = False
    max_tool_result_chars: int = Field(12_000, ge=1000)


class AfterAction(Section):
    enabled: bool = False
    max_runs: int = Field(20, ge=1, le=100)


class Watch(Section):
    paths: Strings = []
    since: Annotated[date, Field(ge=date(1971, 1, 1))] | None = None


class Projects(Section):
    include: Strings = []
    exclude: Strings = []


class Hosts(Section):
    openclaw_chars: int = Field(4000, ge=400)
    hook_chars: int = Field(8000, ge=400)


class Http(Section):
    enabled: bool = True
    address: str = "127.0.0.1:0"
    names: Strings = []

    @field_validator("address", mode="before")
    @classmethod
    def _host_and_port(cls, address: object) -> str:
        found = re.fullmatch(r"(?:http://)?(?:(\[[0-9a-fA-F:]+\]|[\w.-]*):)?([0-9]{1,5})/?", str(address))
        if not found or int(found[2]) > 65535:
            raise ValueError("must be a port, or a host and a port such as 127.0.0.1:7700")
        return f"{found[1] or '127.0.0.1'}:{found[2]}"


class Nats(Section):
    url: SecretStr = SecretStr("")
    subjects: Strings = Field(["cortex.events.>", "openclaw.events.>"], min_length=1)
    stream: str = Field("cortex-events", pattern=r"^[\w-]+$")
    replicas: int = Field(1, ge=1, le=5)
    durable: str = Field("cortexd", pattern=r"^[\w-]+$")
    token: SecretStr = SecretStr("")
    user: str = ""
    password: SecretStr = SecretStr("")
    creds: Path | None = None
    tls_ca: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None


class Agent(Section):
    workspace: Path


class Settings(Section):
    enabled: bool = True
    workspace: Path | None = None
    timezone: str = ""
    patterns: Patterns = _section(Patterns)
    thread_tracker: ThreadTracker = _section(ThreadTracker)
    decision_tracker: DecisionTracker = _section(DecisionTracker)
    boot_context: BootContext = _section(BootContext)
    pre_compaction: PreCompaction = _section(PreCompaction)
    narrative: Narrative = _section(Narrative)
    llm: Llm = _section(Llm)
    embeddings: Embeddings = _section(Embeddings)
    notes: Notes = _section(Notes)
    notebook: Notebook = _section(Notebook)
    compact: Compact = _section(Compact)
    packet: Packet = _section(Packet)
    recall: Recall = _section(Recall)
    policy: Policy = _section(Policy)
    graph: Graph = _section(Graph)
    retention: Retention = _section(Retention)
    guard: Guard = _section(Guard)
    router: Router = _section(Router)
    tool_rules: ToolRules = _section(ToolRules)
    after_action: AfterAction = _section(AfterAction)
    watch: Watch = _section(Watch)
    projects: Projects = _section(Projects)
    hosts: Hosts = _section(Hosts)
    http: Http = _section(Http)
    nats: Nats = _section(Nats)
    agents: dict[str, Agent] = {}

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            return name and ZoneInfo(name).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{name!r} is no time zone; use a name such as Europe/Berlin") from None

    @property
    def watched_since(self) -> int:
        return start_of(self.watch.since, self.zone) if self.watch.since else 0

    @cached_property
    def zone(self) -> tzinfo:
        if self.timezone:
            return ZoneInfo(self.timezone)
        import tzlocal

        try:
            return tzlocal.get_localzone()
        except (ZoneInfoNotFoundError, ValueError, OSError):
            return UTC
