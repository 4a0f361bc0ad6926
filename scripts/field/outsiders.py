"""What other tools say of a wheel. Nothing here uses wheelsmith."""

import email
import json
import re
import struct
import subprocess
import zipfile
from collections.abc import Callable
from email.message import Message
from importlib import import_module
from pathlib import Path
from typing import Any

# One item of a finding in one file: the finding's own fields, with that file as "path" and that item as "item".
Finding = dict[str, str]


def output(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, errors="replace")
    return done.stdout + done.stderr


class Unpacked:
    """A wheel whose members are extracted as they are asked for."""

    def __init__(self, wheel: Path, dependencies: list[Path], folder: Path) -> None:
        self.wheel, self.dependencies, self.folder = wheel, dependencies, folder
        self.archive = zipfile.ZipFile(wheel)

    def file(self, member: str) -> Path:
        if not (self.folder / member).exists():
            self.archive.extract(member, self.folder)
        return self.folder / member

    def headers(self, name: str) -> Message:
        (member,) = [each for each in self.archive.namelist() if re.fullmatch(rf"[^/]+\.dist-info/{name}", each)]
        return email.message_from_string(self.archive.read(member).decode())

    def search_path(self, member: str) -> list[str]:
        return ":".join(re.findall(r"PATH\).*\[(.*)\]", output("readelf", "-dW", self.file(member)))).split(":")

    def images(self) -> list[str]:
        return re.findall(r'<img[^>]* src="([^"]*)"', self.readme())

    def readme(self) -> str:
        return str(import_module("readme_renderer.markdown").render(self.headers("METADATA").get_payload()))


def platform_by_auditwheel(wheel: Path) -> str | None:
    """By symbol versions alone, as `platform` is: this machine's own libraries are kept out of sight."""
    text = " ".join(output("auditwheel", "show", "--disable-isa-ext-check", "--ldpaths=/nowhere", wheel).split())
    tags = re.findall(r'(?:following platform tag:|constrains the platform tag to) "(\w+)"', text)
    return tags[-1] if tags else None


def targets_by_vendor_tools(library: Path) -> set[str]:
    sections = output("readelf", "-SW", library)
    targets: set[str] = set()
    if ".nv_fatbin" in sections:
        listing = output("cuobjdump", "--list-elf", "--list-ptx", library)
        for sm, kind in re.findall(r"\.sm_(\w+)\.(cubin|ptx)$", listing, re.M):
            targets.add(f"sm_{sm}" if kind == "cubin" else f"compute_{sm}")
    if found := re.search(r"\.hip_fatbin +\w+ +\w+ (\w+) (\w+)", sections):
        start, size = (int(number, 16) for number in found.groups())
        section = library.read_bytes()[start : start + size]
        # The bundler reads one bundle a file, and each starts on a page.
        starts = [at for at in range(0, size, 4096) if section.startswith((b"__CLANG_OFFLOAD", b"CCOB"), at)]
        for begin, end in zip(starts, [*starts[1:], size], strict=True):
            bundle = library.with_name("bundle")
            bundle.write_bytes(section[begin:end])
            listing = output("clang-offload-bundler", "--list", "--type=bc", f"--input={bundle}")
            targets.update(re.findall(r"amdhsa-+(gfx[\w-]+)", listing))
    return targets


def policy_of(level: str) -> Any:
    file = Path(str(import_module("auditwheel.policy").__file__)).with_name("manylinux-policy.json")
    return next(policy for policy in json.loads(file.read_text()) if policy["name"] == level)


def library_is_missing(wheel: Unpacked, finding: Finding) -> bool:
    name = finding["item"]
    shipped = [member for each in [wheel.wheel, *wheel.dependencies] for member in zipfile.ZipFile(each).namelist()]
    is_needed = f"[{name}]" in output("readelf", "-dW", wheel.file(finding["path"]))
    return (
        is_needed
        and name not in policy_of("manylinux_2_28")["lib_whitelist"]
        and not any(member.endswith("/" + name) for member in shipped)
    )


def exports_libstdcxx(wheel: Unpacked, finding: Finding) -> bool:
    def defined(library: object, kinds: str) -> set[str]:
        return set(re.findall(rf" [{kinds}] ([^@\s]+)", output("nm", "-D", "--defined-only", library)))

    system = output("g++", "-print-file-name=libstdc++.so").strip()
    return bool(defined(wheel.file(finding["path"]), "TDBR") & defined(system, "TDBRWVu"))


def needs_a_newer_tag(wheel: Unpacked, finding: Finding) -> bool:
    version = finding["item"]
    promised = wheel.wheel.stem.replace("manylinux2014", "manylinux_2_17")
    oldest = min(int(minor) for minor in re.findall(r"manylinux_2_(\d+)", promised))
    policy = policy_of(f"manylinux_2_{oldest}")
    series, _, number = version.partition("_")
    is_needed = f"Name: {version} " in output("readelf", "-VW", wheel.file(finding["path"]))
    return is_needed and number not in policy["symbol_versions"]["x86_64"][series]


def needs_a_newer_macos(wheel: Unpacked, finding: Finding) -> bool:
    needed = []
    for header in import_module("macholib.MachO").MachO(str(wheel.file(finding["path"]))).headers:
        for _, command, _ in header.commands:
            if type(command).__name__ in ("build_version_command", "version_min_command"):
                number = int(getattr(command, "minos", None) or command.version)
                needed.append("{}.{}".format(*struct.unpack(">HBx", number.to_bytes(4, "big"))))
    return any(f"needs macOS {version}," in finding["message"] for version in needed)


def admits_too_old_a_release(wheel: Unpacked, finding: Finding) -> bool:
    """For symbols that end in the release that added them."""
    symbol, required = finding["item"], finding["message"].split()[3].rstrip(",")
    major, minor = symbol.split("_")[-2:]
    requirement = import_module("packaging.requirements").Requirement(required)
    is_needed = f" U {symbol}" in output("nm", "-D", wheel.file(finding["path"]))
    return is_needed and f"{major}.{int(minor) - 1}" in requirement.specifier


def tags_differ(wheel: Unpacked, _: Finding) -> bool:
    named = import_module("packaging.utils").parse_wheel_filename(wheel.wheel.name)[3]
    return set(wheel.headers("WHEEL").get_all("Tag", [])) != set(map(str, named))


def name_is_not_normalised(wheel: Unpacked, _: Finding) -> bool:
    name = wheel.wheel.name.partition("-")[0]
    return bool(import_module("packaging.utils").canonicalize_name(name).replace("-", "_") != name)


def starts_with_avx(wheel: Unpacked, finding: Finding) -> bool:
    """For binaries that still have their symbol tables."""
    name = "_GLOBAL__sub_I" if "constructor" in finding["item"] else "pymod_exec|PyInit_"
    code = output("objdump", "-d", "--no-show-raw-insn", wheel.file(finding["path"]))
    return any(re.search(name, it.partition("\n")[0]) and ":\tv" in it for it in code.split("\n\n"))


CONFIRMATIONS: dict[str, Callable[[Unpacked, Finding], bool]] = {
    "elf/avx-at-startup": starts_with_avx,
    "index/file-name-refused": name_is_not_normalised,
    "library/missing": library_is_missing,
    "manylinux/too-new": needs_a_newer_tag,
    "metadata/floor-too-low": admits_too_old_a_release,
    "metadata/requires-python-missing": lambda wheel, _: wheel.headers("METADATA")["Requires-Python"] is None,
    "readme/dead-anchor": lambda wheel, it: (
        not re.search(f'(id|name)="(user-content-)?{it["item"][1:]}"', wheel.readme())
    ),
    "readme/page-as-image": lambda wheel, it: "/blob/" in it["item"] and it["item"] in wheel.images(),
    "readme/relative-image": lambda wheel, it: ":" not in it["item"] and it["item"].strip("'") in wheel.images(),
    "rpath/absolute": lambda wheel, it: it["item"].startswith("/") and it["item"] in wheel.search_path(it["path"]),
    "rpath/working-directory": lambda wheel, it: any(
        entry[:1] not in ("/", "$") for entry in wheel.search_path(it["path"])
    ),
    "symbols/leaked-libstdcxx": exports_libstdcxx,
    "tag/system-too-new": needs_a_newer_macos,
    "tag/wheel-file-mismatch": tags_differ,
}


def is_confirmed(wheel: Unpacked, finding: Any) -> bool:
    """Whether an outside tool bears out each item of a finding in each of its files."""
    return finding["check"] in CONFIRMATIONS and all(
        CONFIRMATIONS[finding["check"]](wheel, finding | {"path": file["path"], "item": item})
        for file in finding["files"]
        for item in file["about"] or [""]
    )
