"""Prometheus metrics. They hold names of agents and sources, and no conversation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from cortexd.model.events import Tally

_OUTCOMES = ("messages", "duplicates", "skipped", "rejected")


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter("cortexd_http_requests", "Requests answered", ["route", "status"], registry=registry)
        self._seconds = Histogram("cortexd_http_request_seconds", "Time to answer", ["route"], registry=registry)

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def render(self, status: dict[str, Any], agents: list[dict[str, Any]], posted: Tally) -> bytes:
        return generate_latest(self._registry) + generate_latest(_Reading(status, agents, posted))


@dataclass(frozen=True, slots=True)
class _Reading:
    status: dict[str, Any]
    agents: list[dict[str, Any]]
    posted: Tally

    def collect(self) -> Iterator[Metric]:
        stored = GaugeMetricFamily("cortexd_messages", "Messages stored", labels=["agent"])
        for agent in self.agents:
            stored.add_metric([agent["name"]], agent["messages"])
        records = CounterMetricFamily("cortexd_records", "Records read since the start", labels=["source", "outcome"])
        up = GaugeMetricFamily("cortexd_source_up", "0 if a source is down or paused", labels=["source"])
        lag = GaugeMetricFamily("cortexd_source_lag", "How far a source is behind", labels=["source", "unit"])
        for outcome in _OUTCOMES:
            records.add_metric(["http", outcome], getattr(self.posted, outcome))
        for source in self.status["sources"]:
            up.add_metric([source["name"]], source["state"] not in ("down", "paused"))
            lag.add_metric([source["name"], source["lag_unit"]], source["lag"])
            for outcome in _OUTCOMES:
                records.add_metric([source["name"], outcome], source[outcome])
        yield from (stored, records, up, lag)
        for name in ("calls", "failures", "prompt_tokens", "completion_tokens"):
            yield CounterMetricFamily(f"cortexd_llm_{name}", f"The LLM's {name}", self.status["llm"]["total"][name])
