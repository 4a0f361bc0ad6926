"""What the tests of `repair` share. Their libraries are in the workshop's folder `host`."""

import email
import shutil
import zipfile

from workshop import RAW, calls


def repair(shop, wheel, *options, out="out", **variables):
    variables = {"LD_LIBRARY_PATH": str(shop.folder / "host")} | variables
    return shop.folder / shop.wheelsmith("repair", wheel, "-w", out, *options, **variables).stdout.strip()


def installed(shop, files, *options):
    """Repairs, takes the build machine's libraries away, and lets pip, readelf and the audit judge."""
    repaired = repair(shop, shop.wheel(files, tag=RAW), *options)
    shutil.rmtree(shop.folder / "host", ignore_errors=True)
    site = shop.install(repaired)
    for path in site.rglob("*"):
        if path.is_file() and path.read_bytes().startswith(b"\x7fELF"):
            assert shop.run("readelf", "--all", "--wide", path).stderr == ""
    assert shop.checks(repaired, "--select=record,tag,rpath,manylinux,elf") == set()
    return site


def refusal(shop, wheel, *options, expect=1):
    error = shop.wheelsmith(
        "repair", wheel, "-w", "out", *options, expect=expect, LD_LIBRARY_PATH="host:host/stubs"
    ).stderr
    assert list(shop.folder.glob("out/*")) == []
    return error


def needing(shop, *libraries, tag=RAW, **options):
    """A raw wheel whose pkg/two.so links to these, and calls `one`."""
    return shop.wheel({"pkg/two.so": shop.library("two.so", calls("one", "two"), *libraries)}, tag=tag, **options)


def members(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def requirements(wheel):
    (metadata,) = [data for name, data in members(wheel).items() if name.endswith("/METADATA")]
    return email.message_from_bytes(metadata).get_all("Requires-Dist", [])


def under(wheel, folder):
    return {name.removeprefix(folder) for name in members(wheel) if name.startswith(folder)}
