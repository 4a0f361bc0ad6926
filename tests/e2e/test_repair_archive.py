"""What the written archive is like, up to the sizes that need zip64."""

import io
import os
import shutil
import sys
import zipfile

import pytest
from repairing import members, needing, repair
from workshop import BINARY, INFO, RAW, TOOLS, add_member, record_hash

FOUR_GIB = 1 << 32


class SparseFile(io.FileIO):
    def write(self, data):
        if len(data) > 4096 and data == bytes(len(data)):
            self.truncate(self.seek(len(data), io.SEEK_CUR))
            return len(data)
        return super().write(data)


def uv_reads(shop, wheel):
    done = shop.run(TOOLS / "uv", "pip", "install", "--offline", "--dry-run", "--python", sys.executable, wheel)
    return "Would install 1 package" in done.text


def test_the_bytes_depend_on_neither_folder_nor_umask(shop):
    shop.write("host/rocblas/library/TensileLibrary_lazy_gfx90a.dat", "kernels")
    wheel = needing(shop, shop.library("host/librocblas.so.4"))
    first = repair(shop, wheel).read_bytes()
    shutil.move(shop.folder / "host", shop.folder / "mo ved")
    shop.run("chmod", "-R", "go-rwx", "mo ved")
    shop.run("sh", "-c", 'umask 077; exec "$@"', "sh", BINARY, "repair", wheel, LD_LIBRARY_PATH="mo ved")
    assert [path.read_bytes() for path in shop.folder.glob("wheelhouse/*")] == [first]


def test_modes_are_kept_and_stored_members_are_compressed(shop):
    wheel = shop.wheel({"pkg/one.so": shop.library("one.so"), "pkg/run.sh": "exit\n" * 99, "pkg/secret": "x"}, tag=RAW)
    modes = {"pkg/one.so": 0o100444, "pkg/run.sh": 0o100750, "pkg/secret": 0o100600}
    content = members(wheel)
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in content.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = modes.get(name, 0o100644) << 16
            archive.writestr(entry, data)
    with zipfile.ZipFile(repair(shop, wheel)) as archive:
        assert {name: archive.getinfo(name).external_attr >> 16 for name in modes} == modes
        assert archive.getinfo("pkg/run.sh").compress_size < 100


@pytest.mark.slow
def test_a_library_over_four_gibibytes(shop):
    one = shop.library("host/libone.so")
    wheel = needing(shop, one)
    os.truncate(one, FOUR_GIB + 1000)
    repaired = repair(shop, wheel)
    with zipfile.ZipFile(repaired) as archive:
        for entry in archive.infolist():
            with archive.open(entry) as source, SparseFile(shop.write(f"site/{entry.filename}", ""), "w") as target:
                shutil.copyfileobj(source, target, 1 << 20)
    (bundled,) = shop.folder.glob("site/pkg.libs/*")
    assert bundled.stat().st_size > FOUR_GIB
    assert shop.call(shop.folder / "site/pkg/two.so", "two") == 2
    assert shop.run("readelf", "--all", bundled).stderr == ""
    assert uv_reads(shop, repaired)


@pytest.mark.slow
def test_a_wheel_over_four_gibibytes(shop):
    zeros = bytes(1 << 26)
    wheel = needing(shop, shop.library("host/libone.so"))
    content = members(wheel)
    names = [f"pkg/zeros{n}" for n in range(FOUR_GIB // len(zeros))]
    row = f",{record_hash(zeros)},{len(zeros)}\n"
    content[f"{INFO}/RECORD"] += "".join(name + row for name in names).encode()
    with SparseFile(wheel, "w") as file, zipfile.ZipFile(file, "w") as archive:
        for name in names:
            archive.writestr(name, zeros)
        for name, data in content.items():
            add_member(archive, name, data)
    repaired = repair(shop, wheel, "-z0")
    try:
        with zipfile.ZipFile(repaired) as archive:
            assert archive.getinfo(f"{INFO}/METADATA").header_offset > FOUR_GIB
            assert archive.read(f"{INFO}/METADATA") == content[f"{INFO}/METADATA"]
        assert uv_reads(shop, repaired)
    finally:
        repaired.unlink()


def test_more_members_than_sixteen_bits_can_count(shop):
    files = {f"pkg/{n % 100}/{n}": "" for n in range(66_000)} | {"pkg/one.so": shop.library("one.so")}
    repaired = repair(shop, shop.wheel(files, tag=RAW))
    with zipfile.ZipFile(repaired) as archive:
        assert len(archive.namelist()) == 66_005
    assert uv_reads(shop, repaired)
