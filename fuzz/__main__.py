"""`python -m fuzz SECONDS [TARGET]...` runs targets in turn, and keeps each one's corpus and crashes in .fuzz/."""

import subprocess
import sys
from pathlib import Path
from pkgutil import iter_modules
from random import Random

import atheris

import cortexd

# What follows the readers is checked too, but does not guide the search, and is much faster untraced.
_UNTRACED = ("detect", "memory", "store", "turn", "keeping")
_MODULES = [
    f"cortexd.{package}.{module.name}"
    for package in _UNTRACED
    for module in iter_modules([f"{cortexd.__path__[0]}/{package}"])
]
_MODULES += [f"cortexd.text.{name}" for name in ("fold", "lexicon", "prose", "tokens", "vocabulary", "redact")]
with atheris.instrument_imports(include=["cortexd"], exclude=_MODULES):
    from fuzz import mutation
    from fuzz.targets import TARGETS


def _mutate(data: bytes, most: int, seed: int) -> bytes:
    dice = Random(seed)
    if dice.random() < 0.3:
        return bytes(atheris.Mutate(data, most))
    text = data.decode(errors="surrogateescape")
    return mutation.mutate(text, dice).encode(errors="backslashreplace")[:most]


def _fuzz(name: str, seconds: str) -> None:
    """It does not return: libFuzzer ends the process."""
    target, folder = TARGETS[name], Path(".fuzz", name)
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
        target.run(seed)  # the patterns are compiled before the time starts
    limits = [f"-max_total_time={seconds}", "-max_len=6000", "-timeout=20", "-verbosity=0", "-print_final_stats=1"]
    arguments = [sys.argv[0], str(corpus), f"-artifact_prefix={folder}/", *limits]
    atheris.Setup(arguments, lambda data: target.run(data) * 0, custom_mutator=_mutate)
    atheris.Fuzz()


def main(seconds: str = "60", *names: str) -> None:
    if unknown := set(names) - TARGETS.keys():
        sys.exit(f"there is no target {min(unknown)}; there are {', '.join(TARGETS)}")
    if len(names) == 1:
        print(f"== {names[0]}", flush=True)
        _fuzz(names[0], seconds)
    failed = [name for name in names or TARGETS if subprocess.call([sys.executable, "-m", "fuzz", seconds, name])]
    sys.exit(f"failed: {', '.join(failed)}; the inputs are in .fuzz/" if failed else 0)


main(*sys.argv[1:])
