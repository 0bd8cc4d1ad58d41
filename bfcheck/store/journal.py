"""The file of a run's simulations. Each is appended as it arrives, as a line with a checksum."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from bfcheck.base.disk import writing
from bfcheck.records.simulation import Simulation


def _line(index: int, failed: bool, payload: bytes) -> bytes:
    body = b"%d\t%s\t%s" % (index, b"failed" if failed else b"ok", payload)
    return b"%08x\t%s\n" % (zlib.crc32(body), body)


class Journal:
    """Keeps only each line's position in memory. A later line for an index replaces an earlier."""

    def __init__(self, folder: Path, key: str) -> None:
        self.path = folder / f"simulations-{key}.tsv"
        self.failed: set[int] = set()
        self.damaged_lines = 0
        self._offsets: dict[int, int] = {}
        self._end = 0
        if self.path.exists():
            self._scan()

    def _scan(self) -> None:
        with self.path.open("rb") as file:
            # A last line without its end was cut off by a crash; the next append overwrites it.
            for line in (each for each in file if each.endswith(b"\n")):
                checksum, _, body = line.rstrip(b"\r\n").partition(b"\t")
                if checksum == b"%08x" % zlib.crc32(body) and body:
                    index, status, _ = body.split(b"\t", 2)
                    self._note(int(index), status == b"failed")
                else:
                    self.damaged_lines += 1
                self._end += len(line)

    def _note(self, index: int, failed: bool) -> None:
        self._offsets[index] = self._end
        (self.failed.add if failed else self.failed.discard)(index)

    def __contains__(self, index: int) -> bool:
        return index in self._offsets

    def completed(self) -> list[int]:
        return sorted(self._offsets.keys() - self.failed)

    def set_aside(self) -> None:
        """Starts anew. The old simulations stay in the folder, under a name that nothing reads."""
        with writing(self.path):
            self.path.replace(self.path.with_name(f"outdated-{self.path.name}"))
        self.failed, self._offsets, self._end, self.damaged_lines = set(), {}, 0, 0

    def append(self, simulation: Simulation) -> None:
        failed = simulation.failure is not None
        line = _line(
            simulation.index, failed, simulation.model_dump_json(exclude_defaults=True).encode()
        )
        with self.path.open("ab") as file:
            if file.tell() > self._end:
                file.truncate(self._end)
            file.write(line)
        self._note(simulation.index, failed)
        self._end += len(line)

    def read(self, indices: Iterable[int]) -> Iterator[Simulation]:
        with self.path.open("rb") as file:
            for index in indices:
                file.seek(self._offsets[index])
                yield Simulation.model_validate_json(file.readline().split(b"\t", 3)[3])
