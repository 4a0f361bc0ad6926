"""Packs installed distributions into wheels again, for a machine that cannot download them."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

from inputs import write_wheel
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

INSTALLERS_FILES = {"RECORD", "INSTALLER", "REQUESTED", "direct_url.json"}


def with_dependencies(names: list[str]) -> set[str]:
    seen: set[tuple[str, str]] = set()
    waiting = [(name, "") for name in names]
    while waiting:
        if (item := waiting.pop()) in seen:
            continue
        seen.add(item)
        for requirement in map(Requirement, metadata.requires(item[0]) or []):
            if not requirement.marker or requirement.marker.evaluate({"extra": item[1]}):
                waiting += [(canonicalize_name(requirement.name), extra) for extra in ("", *requirement.extras)]
    return {name for name, _ in seen}


def pack_distribution(name: str, folder: Path) -> None:
    distribution = metadata.distribution(name)
    tags = [line[5:].split("-") for line in (distribution.read_text("WHEEL") or "").splitlines() if line[:5] == "Tag: "]
    tag = "-".join(".".join(sorted(set(part))) for part in zip(*tags, strict=True))
    files = [file for file in distribution.files or [] if file.parts[0] != ".." and file.suffix != ".pyc"]
    (info,) = {file.parts[0] for file in files if file.parts[0].endswith(".dist-info")}
    own = [file for file in files if file.parts[0] != info or file.name not in INSTALLERS_FILES]
    members = {str(file): Path(str(file.locate())) for file in own}
    write_wheel(folder / f"{info.removesuffix('.dist-info')}-{tag}.whl", members, level=0)


def pack_installed(names: list[str], folder: Path, *further_files: Path) -> None:
    folder.mkdir()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: pack_distribution(name, folder), with_dependencies(names)))
    for file in further_files:
        shutil.copy(file, folder)
