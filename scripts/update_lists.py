"""Rewrites the lists in configs/ that other projects keep up to date.

uv run --no-project --with abi3info --with packaging --with trove-classifiers scripts/update_lists.py
"""

from importlib import import_module
from importlib.metadata import version
from pathlib import Path

CONFIGS = Path(__file__).resolve().parent.parent / "configs"


def write(name: str, about: str, package: str, items: list[str]) -> None:
    header = f"# {about}\n# From the data of {package} {version(package)}, by scripts/update_lists.py.\n"
    (CONFIGS / name).write_text(header + "".join(f"{item}\n" for item in sorted(items)), encoding="utf-8")


def main() -> None:
    classifiers = import_module("trove_classifiers").classifiers
    write("classifiers.txt", "The classifiers that PyPI accepts.", "trove-classifiers", list(classifiers))

    spdx = import_module("packaging.licenses._spdx")
    write(
        "licenses.txt",
        "SPDX licences and exceptions, in lower case.",
        "packaging",
        [*spdx.LICENSES, *(f"{name}\texception" for name in spdx.EXCEPTIONS)],
    )

    abi = import_module("abi3info")
    symbols = [f"{item.symbol.name}\t{item.added}" for item in [*abi.FUNCTIONS.values(), *abi.DATAS.values()]]
    write("stable-abi.txt", "CPython's stable ABI, with the version that added each symbol.", "abi3info", symbols)


if __name__ == "__main__":
    main()
