"""GPU fat binaries with no real code in them, written from the formats' descriptions."""

import random
import struct
import zlib

KINDS = {"compute": 1, "sm": 2, "lto": 8, "unknown": 0x4000}
SUFFIX_FLAGS = {"": 0, "a": 0x100000, "f": 0x200000}


def cuda_entry(image, flags=0, version=(0, 0), size=8):
    """Takes a name such as "sm_90a", "compute_80" or "lto_80". Each name has a payload of its own."""
    kind, _, target = image.partition("_")
    number = target.rstrip("af")
    flags |= SUFFIX_FLAGS[target[len(number) :]]
    header = (KINDS[kind], 0, 64, size, version[1], version[0], int(number), flags)
    return struct.pack("<HHIQ8xHHI8xQ16x", *header) + random.Random(image).randbytes(size)


def cuda_container(*images, **options):
    entries = b"".join(cuda_entry(image, **options) for image in images)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def concatenated(*images):
    """One entry for all images, as from `nvcc --concat`. Each header has a name and options of eight bytes."""
    table = b""
    for image in images:
        header = bytearray(cuda_entry(image)[:64])
        struct.pack_into("<I", header, 20, 80)
        struct.pack_into("<II", header, 32, 64, 8)
        table += header + struct.pack("<16sII16s", b"kernel.c", 88, 8, b"-O3 -v -")
    entry = struct.pack("<HHIQ24xQ16xII", 0x100, 0, 72 + len(table), 8, 0x8000, len(images), 8 + len(table))
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry + table) + 8) + entry + table + b"payloads"


def relocatable_library(shop, linked, *units):
    """As from `nvcc -rdc=true`: the device linker's container, and one for each source file."""
    blobs = {".nv_fatbin": linked, "__nv_relfatbin": b"".join(units)}
    parts = [f'.section {name},\\"a\\"\\n.incbin \\"{shop.write(name, data)}\\"\\n' for name, data in blobs.items()]
    return shop.library("kernels.so", f'asm("{"".join(parts)}.text");')


def hip_bundle(*targets):
    ids = ["host-x86_64-unknown-linux-gnu-", *(f"hipv4-amdgcn-amd-amdhsa--{target}" for target in targets)]
    table = b"".join(struct.pack("<QQQ", 2048, 4 * id.startswith("hip"), len(id)) + id.encode() for id in ids)
    header = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(ids)) + table
    return (header.ljust(2048, b"\0") + b"code").ljust(4096, b"\0")


def library_with(shop, *containers, name="kernels.so", section=None):
    blob = shop.write(f"{name}.bin", b"".join(containers))
    section = section or (".nv_fatbin" if containers[0].startswith(b"\x50\xed") else ".hip_fatbin")
    return shop.library(name, f'asm(".section {section},\\"a\\"\\n.incbin \\"{blob}\\"\\n.text");')


def zstd_frame(content, blocks_of_zeros=0):
    """A stored block, then runs of 128 KiB that take four bytes each."""
    blocks = [(len(content) << 3, content), *[(1 << 20 | 2, b"\0")] * blocks_of_zeros, (1, b"")]
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(header.to_bytes(3, "little") + data for header, data in blocks)


def msgpack(value):
    """For small numbers, texts, lists and tables."""
    if isinstance(value, int):
        return struct.pack(">BI", 0xCE, value)
    if isinstance(value, str):
        return struct.pack(">BH", 0xDA, len(value)) + value.encode()
    if isinstance(value, list):
        return struct.pack(">BH", 0xDC, len(value)) + b"".join(map(msgpack, value))
    return struct.pack(">BH", 0xDE, len(value)) + b"".join(msgpack(key) + msgpack(it) for key, it in value.items())


def kernel_pack(units):
    """Takes the targets of each unit, such as {"lib/libf.so#0": ["gfx950"]}."""
    table = {
        "gfx_arches": sorted({target for targets in units.values() for target in targets}),
        "toc": {unit: {target: {"ordinal": 0} for target in targets} for unit, targets in units.items()},
    }
    return b"KPAK" + struct.pack("<IQ", 1, 64).ljust(60, b"\0") + msgpack(table)


def compressed_bundle(plain):
    packed = zlib.compress(plain)
    return b"CCOB" + struct.pack("<HHII8x", 2, 0, 24 + len(packed), len(plain)) + packed


def pack_of(code_objects, compressed=True):
    """A kernel pack that really holds a code object for each target."""
    parts = [struct.pack("<I", len(it) + 12) + zstd_frame(it) if compressed else it for it in code_objects.values()]
    body = struct.pack("<I", len(parts)) + b"".join(parts)
    entries = {name: {"ordinal": i, "original_size": len(it)} for i, (name, it) in enumerate(code_objects.items())}
    table = {"gfx_arches": list(code_objects), "toc": {"lib/a.so#0": entries}}
    if compressed:
        table |= {"compression_scheme": "zstd-per-kernel", "zstd_offset": 64}
    else:
        table["blobs"] = [{"offset": 68 + len(b"".join(parts[:i])), "size": len(it)} for i, it in enumerate(parts)]
    return b"KPAK" + struct.pack("<IQ", 1, 64 + len(body)).ljust(60, b"\0") + body + msgpack(table)


def split_library(shop, name, kernel_name, *search_paths):
    """A library that defines `one`, and whose GPU code is in kernel packs."""
    blob = shop.write(f"{name}.bin", msgpack({"kernel_name": kernel_name, "kpack_search_paths": list(search_paths)}))
    section = f'asm(".section .rocm_kpack_ref,\\"a\\"\\n.incbin \\"{blob}\\"\\n.text");'
    return shop.library(name, section + "int one(void) { return 1; }")
