"""The least time that reading or packing some bytes takes here: the fastest codec and the hash, on all cores.

Usage: floor.py read WHEEL | floor.py pack OUTPUT FILE...
"""

import hashlib
import os
import struct
import sys
import zipfile
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

BLOCK = 1 << 18
CORES = len(os.sched_getaffinity(0))
ISAL = import_module("isal.isal_zlib")


def inflate_and_hash(descriptor: int, entries: list[zipfile.ZipInfo]) -> None:
    for entry in entries:
        start = entry.header_offset + 30 + sum(struct.unpack("<HH", os.pread(descriptor, 4, entry.header_offset + 26)))
        inflater, digest, end = ISAL.decompressobj(-15), hashlib.sha256(), start + entry.compress_size
        for offset in range(start, end, BLOCK // 4):
            block = os.pread(descriptor, min(BLOCK // 4, end - offset), offset)
            digest.update(inflater.decompress(block) if entry.compress_type else block)


def read(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive, wheel.open("rb") as file, ThreadPoolExecutor(CORES) as pool:
        entries = sorted(archive.infolist(), key=lambda entry: -entry.file_size)
        # The small ones share a task, or Python's threads would spend their time waiting for one another.
        tasks = [[entry] for entry in entries if entry.file_size >= BLOCK]
        tasks.append(entries[len(tasks) :])
        list(pool.map(lambda task: inflate_and_hash(file.fileno(), task), tasks))


def pack(output: Path, files: list[Path]) -> None:
    pending: deque[Future[bytes]] = deque()
    with output.open("wb") as out, ThreadPoolExecutor(CORES) as pool:
        for path in files:
            digest = hashlib.sha256()
            with path.open("rb") as file:
                while block := file.read(BLOCK * 4):
                    pending.append(pool.submit(ISAL.compress, block, 1))
                    digest.update(block)
                    if len(pending) > 4 * CORES:
                        out.write(pending.popleft().result())
        out.writelines(future.result() for future in pending)


if __name__ == "__main__":
    if sys.argv[1] == "read":
        read(Path(sys.argv[2]))
    else:
        pack(Path(sys.argv[2]), [Path(name) for name in sys.argv[3:]])
