"""Tells long work from work that is stuck: a job that may outlast the watchdog's patience beats as it goes on."""

_beats = 0


def beat() -> None:
    global _beats
    _beats += 1


def beats() -> int:
    return _beats
