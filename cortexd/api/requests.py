"""What each route takes: a query string for GET, a JSON body for POST. The OpenAPI document is made from these."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from cortexd.model.hosts import Host

Name = Annotated[str, Field(max_length=4096, pattern=r"^[^\x00]*$")]
Strings = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    agent: Name = Field("", description="By default the project around `cwd`, or else the default agent.")
    cwd: Name = ""


class Listing(Request):
    all: bool = Field(False, description="Include the whole history.")


class DatedListing(Listing):
    as_of: str | None = None


class Briefing(Request):
    host: Host | None = Field(None, description="As this host gets it, in place of BOOTSTRAP.md's text.")
    session: Name = ""
    compact: bool = Field(False, description="BRIEFING.md's text.")
    as_of: str | None = None


class Search(Request):
    q: str
    kind: Strings = []
    speaker: Name = ""
    since: str | None = None
    until: str | None = None
    limit: int = Field(10, ge=0, le=1000)


class Recall(Request):
    prompt: str
    session: Name = ""
    group: Name = ""
    as_of: str | None = None


class Text(Request):
    text: str


class Guard(Text):
    source: Name = Field("", description="Where the text was fetched from. It is then checked more strictly.")


class Dated(Request):
    as_of: str | None = None


class Route(Text):
    session: Name = ""


class Prices(Request):
    """For a million tokens."""

    fast: float | None = None
    balanced: float | None = None
    frontier: float | None = None


class Tool(Request):
    name: Name


class About(Request):
    id: Name


class Feedback(About):
    verdict: Literal["helpful", "noise", "harmful", "missed"]


class Remember(Request):
    text: str
    kind: str = "fact"
    subject: str = ""
    tags: Strings = []
    session: Name = ""
    project: Name = ""
    shared: bool = Field(False, alias="global")


class Edit(About):
    text: str | None = None
    detail: str | None = None
    priority: str | None = None
    due: str | None = None
    tags: Strings | None = None
    shared: bool = Field(False, alias="global")


class Merge(About):
    into: Name


class Promote(Request):
    ids: Strings = Field([], description="Without any, only the candidates are listed.")
    undo: bool = False


class Forget(Request):
    id: Name = ""
    session: Name = ""
    search: str = ""
    everything: bool = False
    dry_run: bool = False
    exact: bool = False


class Hook(Request):
    """A newer hook or plugin may send more than this daemon knows."""

    model_config = ConfigDict(extra="ignore")

    host: Host
    event: Literal[
        "session_start", "route", "prompt", "before_compaction", "after_compaction", "reset", "session_end", "stored"
    ]
    session: Name = ""
    prompt: str = ""
    transcript: Name = ""
    model: Name = Field("", description="For `prompt`: when it changes, OpenClaw's briefing is made anew.")
    entry: dict[str, Any] = Field({}, description="For `stored`: an entry of OpenClaw's transcript.")
