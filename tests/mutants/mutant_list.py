"""The wrong rules of mutants.toml."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Mutant:
    name: str
    rule: str
    file: str
    old: str
    new: str
    first: str | None = None


def read_mutants() -> list[Mutant]:
    tables = tomllib.loads(Path(__file__).with_name("mutants.toml").read_text(encoding="utf-8"))
    return [Mutant(name=name, **fields) for name, fields in tables.items()]


def misfits(mutants: list[Mutant], root: os.PathLike[str]) -> list[str]:
    """One line for each mutant that cannot be applied to the sources under `root`."""
    complaints = []
    for mutant in mutants:
        path = Path(root, mutant.file)
        if not path.is_file():
            complaints.append(f"{mutant.name}: there is no {mutant.file}")
        elif (count := path.read_bytes().count(mutant.old.encode())) != 1:
            complaints.append(f"{mutant.name}: `{mutant.old}` occurs {count} times in {mutant.file}, not once")
    return complaints
