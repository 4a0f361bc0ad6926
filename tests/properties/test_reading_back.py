"""Seeded round trips, with readelf, the loader and Python's zipfile reading what wheelsmith wrote."""

import random
import zipfile

import pytest
from repairing import members, repair
from workshop import INFO, RAW, calls, record_hash


@pytest.mark.parametrize("seed", range(12))
def test_an_edited_library_reads_back_and_loads(shop, seed):
    dice = random.Random(seed)

    def flags():
        groups = [
            ["-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld"], ["-Wl,--hash-style=gnu", "-Wl,--hash-style=sysv"],
            ["-Wl,--build-id", "-Wl,--build-id=none"], ["-Wl,-z,now", "-Wl,-z,norelro"],
            ["-Wl,-z,max-page-size=4096", "-Wl,-z,max-page-size=65536"], ["-Wl,-z,execstack", "-Wl,-z,noexecstack"],
            ["-Wl,--enable-new-dtags", "-Wl,--disable-new-dtags"], ["-O1", f"-Wl,-rpath,/{'x' * dice.randint(1, 999)}"],
        ]  # fmt: skip
        return [dice.choice(group) for group in groups]

    length = dice.randint(1, 4)
    library = shop.library("host/lib0.so", "int f0(void) { return 0; }", *flags())
    for n in range(1, length + 1):
        padding = f"char unset{n}[{dice.randint(1, 1 << 20)}];"
        name = f"host/lib{n}{'y' * dice.randint(0, 60)}.so.{n}"
        library = shop.library(name, padding + calls(f"f{n - 1}", f"f{n}"), library, *flags())
    member = "pkg/" + "deep/" * dice.randint(0, 3) + "top.so"
    wheel = shop.wheel({member: library}, tag=RAW)
    site = shop.install(repair(shop, wheel, "--clear-execstack", *dice.choice([[], ["--strip"]])))
    (shop.folder / "host").rename(shop.folder / "gone")

    assert shop.call(site / member, f"f{length}") == length
    bundled = list(site.glob("pkg.libs/*"))
    assert len(bundled) == length
    for file in [*bundled, site / member]:
        listing = shop.run("readelf", "--all", "--wide", file)
        assert (listing.stderr, "RWE" in listing.stdout) == ("", False)
        assert shop.dynamic(file, "RPATH")[0].startswith("$ORIGIN")
    assert [shop.dynamic(file, "SONAME") for file in bundled] == [[file.name] for file in bundled]


@pytest.mark.parametrize("seed", range(8))
def test_a_written_archive_reads_back(shop, seed):
    dice = random.Random(seed)

    def content():
        size = dice.choice([0, 1, dice.randint(2, 5000), (1 << 20) + dice.randint(-1, 1), dice.randint(1, 5 << 20)])
        return (dice.randbytes(dice.choice([1, 300, size + 1])) * (size + 1 if size < 5000 else 1)).ljust(size, b"-")[
            :size
        ]

    files = {f"pkg/{n}{''.join(dice.choices('aé中 ,"#%', k=dice.randint(0, 9)))}x": content() for n in range(12)}
    wheel = shop.wheel(files | {"pkg/one.so": shop.library("one.so")}, tag=RAW)
    repaired = repair(shop, wheel, f"-z{dice.choice([-1, 0, 1, 6])}", f"-j{dice.randint(1, 4)}")
    with zipfile.ZipFile(repaired) as archive:
        assert archive.testzip() is None
    written = members(repaired)
    assert {name: written[name] for name in files} == files
    assert all(f"{record_hash(data)},{len(data)}" in written[f"{INFO}/RECORD"].decode() for data in files.values())
