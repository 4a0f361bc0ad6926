"""A large member that several wheels share is examined once, and one that only looks the same is not taken for it."""

import random
import zipfile
import zlib

from repairing import members, needing
from workshop import MACHINE, PORTABLE

# Adding the CRC's polynomial to a message leaves its CRC as it was.
POLYNOMIAL = bytes.fromhex("410671db01")
DATA = random.Random(0).randbytes(2 << 20)
TAGS = [PORTABLE.replace("312", minor) for minor in ("311", "312", "313")]


def stored(wheel):
    content = members(wheel)
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in content.items():
            archive.writestr(name, data)
    return wheel


def test_other_bytes_of_the_same_size_and_crc_are_examined(shop):
    twin = DATA[:-5] + bytes(a ^ b for a, b in zip(DATA[-5:], POLYNOMIAL, strict=True))
    assert zlib.crc32(twin) == zlib.crc32(DATA)
    files = {"pkg/one.so": shop.library("one.so"), "pkg/data": DATA}
    wheels = [
        stored(shop.wheel(files, tag=tag, tamper={"pkg/data": data}))
        for tag, data in zip(TAGS, [DATA, twin, DATA], strict=True)
    ]
    assert [wheel["ok"] for wheel in shop.audit(*wheels, "--select=record")["wheels"]] == [True, False, True]
    done = shop.wheelsmith("repair", *wheels, "--jobs=1", expect=1)
    assert TAGS[1] in done.stderr
    assert sorted(path.name.split("-")[2] for path in shop.folder.glob("wheelhouse/*")) == ["cp311", "cp313"]


def test_a_shared_fault_is_found_in_each_wheel(shop):
    library = shop.library("big.so", "char big[2 << 20] = {1};", "-Wl,-z,execstack")
    wheels = [shop.wheel({"pkg/big.so": library}, tag=tag) for tag in TAGS]
    alone = [finding for wheel in wheels for finding in shop.audit(wheel)["findings"]]
    assert len(alone) == 3
    assert shop.audit(*wheels)["findings"] == alone


def test_wheels_repaired_together_equal_those_repaired_alone(shop):
    library = shop.library("host/libone.so", "char big[2 << 20] = {1}; int one(void) { return big[0]; }")
    wheels = [needing(shop, library, tag=f"cp{minor}-cp{minor}-linux_{MACHINE}") for minor in (311, 312, 313, 314)]
    shop.wheelsmith("repair", *wheels, "-w", "together", LD_LIBRARY_PATH="host")
    for wheel in wheels:
        alone = shop.folder / shop.wheelsmith("repair", wheel, LD_LIBRARY_PATH="host").stdout.strip()
        assert alone.read_bytes() == (shop.folder / "together" / alone.name).read_bytes()
