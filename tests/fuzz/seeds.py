"""Usage: seeds.py FOLDER. Writes sound inputs for each fuzz target to start from, into FOLDER/TARGET/corpus."""

import io
import json
import struct
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

from fat_binaries import compressed_bundle, cuda_container, hip_bundle, kernel_pack, library_with, pack_of, zstd_frame
from kernel_libraries import compile_cuda, compile_hip
from test_attestations import attest
from workshop import INFO, Workshop, calls, sha256

MARKDOWN = """Project-URL: Source, https://github.com/a/b.git

# Title `one`
[a](docs/a.md) ![b](https://github.com/a/b/blob/main/b.png?raw=1) <https://example.org> [c][d] [e](#title-one)
<p id=x><img src='a.png'/><a href="//example.org/a b" name=y>z</a><!-- c --></p>

[d]: ./d.md
"""
RESTRUCTURED = """
Title
=====
.. contents::
.. |badge| image::
   https://example.org/a.svg
   :target: https://example.org
.. _`a name`: a.html
.. role:: raw(x)
|badge| `text <b.html>`_, `a name`_, title_, :math:`x`, ``code`` and *stress*::

    .. unknown:: x
__ https://example.org
"""
SCRIPT = """#!/usr/bin/env /a/python
from ..a import (b as c, d); import e.f, sys
try: sys.modules['g'] = CDLL("libh.so", RTLD_GLOBAL)
except E:
    raise
finally:
    class I: x = '''j\\''''
"""
MODULE = """static struct { int id; void* value; } slots[] = {{3, 0}, {0, 0}};
static struct { long head[7]; char* name; long more[3]; void* slots; } definition = {.name = "m", .slots = slots};
void *PyModuleDef_Init(void*), *PyImport_ImportModule(const char*);
int count; void grow(void) { for (int i = 0; i < count; i++) count += i; }
__attribute__((constructor)) static void start(void) { if (count) count = 1; grow(); }
void* PyInit_m(void) { PyImport_ImportModule("numpy.core.multiarray"); return PyModuleDef_Init(&definition); }
"""


class Pipe(io.BytesIO):
    """zipfile writes data descriptors to what it cannot seek in."""

    def seek(self, *_):
        raise OSError


def archives(shop):
    yield shop.wheel().read_bytes()
    stream = Pipe()
    with zipfile.ZipFile(stream, "w") as archive, archive.open("a", "w", force_zip64=True) as member:
        member.write(b"content")
    yield stream.getvalue()
    body, (count, size, offset) = stream.getvalue()[:-22], struct.unpack("<HII", stream.getvalue()[-12:-2])
    wide = struct.pack("<4sQ12x4Q4s4xQI", b"PK\6\6", 44, count, count, size, offset, b"PK\6\7", len(body), 1)
    yield body + wide + stream.getvalue()[-22:]


def libraries(shop):
    small = "-Wl,-z,noseparate-code,-z,max-page-size=4096"
    versions = shop.write("versions", "V1 { global: one; };")
    one = shop.library("libone.so", "int one(void) { return 1; }", small, f"-Wl,--version-script={versions}")
    yield one.read_bytes()
    yield shop.library("libtwo.so", calls("one", "two"), one, small, "-Wl,-rpath,/a,--hash-style=sysv").read_bytes()
    shop.run("gcc", "-g", shop.write("main.c", calls("one", "main")), one, small, "-o", "program")
    yield (shop.folder / "program").read_bytes()
    for target in ("aarch64-linux-gnu", "i686-linux-gnu", "powerpc64-linux-gnu"):
        yield shop.foreign_library("foreign.so", target).read_bytes()
    for container in (cuda_container("sm_90"), hip_bundle("gfx950")):
        yield library_with(shop, container).read_bytes()


def modules(shop):
    for machine in ("x86_64", "aarch64"):
        for level in ("-O0", "-O2"):
            flags = [level, "-Wl,-z,max-page-size=4096"]
            yield shop.foreign_library("m.so", f"{machine}-linux-gnu", MODULE, *flags).read_bytes()


def bundles():
    plain = hip_bundle("gfx942:xnack+", "gfx950")
    yield plain
    for method, packed in enumerate((zlib.compress(plain), zstd_frame(plain[:300]))):
        yield b"CCOB" + struct.pack("<HHI8x", 1, method, len(plain)) + packed
        yield b"CCOB" + struct.pack("<HHII8x", 2, method, 24 + len(packed), len(plain)) + packed
        yield b"CCOB" + struct.pack("<HHQQ8x", 3, method, 32 + len(packed), len(plain)) + packed


def kernels(shop):
    source = """__device__ float table[4]; __constant__ float scale[2];
    __attribute__((noinline)) __device__ float pick(int i) { return table[i]; }
    template <int N> __global__ void k(float* x) { __shared__ float s[N]; s[*(int*)x] = pick(N); *x = s[1] * scale[1]; }
    template __global__ void k<8>(float*);"""
    yield compile_cuda(shop, source, "-cubin", "-arch=sm_80").read_bytes()
    yield compile_cuda(shop, source, "-cubin", "-rdc=true", "-arch=sm_90").read_bytes()
    for mode in ("none", "speed", "size"):
        options = ["-Xfatbin=-compress-all"] * (mode != "none")
        yield compile_cuda(shop, source, "-fatbin", "-arch=sm_90", f"--compress-mode={mode}", *options).read_bytes()
    bundle = compile_hip(shop, source, "gfx90a").read_bytes()
    code = bundle[bundle.index(b"\x7fELF") :]
    yield from (bundle, code, compressed_bundle(bundle), pack_of({"gfx90a": code}), pack_of({"gfx90a": code}, False))
    yield b"__nv_static_18__2a9d2fca_4_k_cu_c__ZN29_GLOBAL__N__2a9d2fca_4_k_cu_c4anonIfEEvPT_RS1_"


def main(folder, shop):
    with zipfile.ZipFile(shop.wheel(fields={"License": "a\n        b"})) as wheel:
        listings = [wheel.read(f"{INFO}/{name}") for name in ("METADATA", "WHEEL", "RECORD")]
    seeds = {
        "zip": archives(shop),
        "elf": libraries(shop),
        "code": modules(shop),
        "scripts": [SCRIPT.encode(), b'prefix=/a\nLibs: -L/b\nset(A_LIBRARY "$<B:/c>;d") # e'],
        "cuda": [cuda_container("sm_80", "sm_90a", "compute_120f")],
        "hip": [*bundles(), kernel_pack({"lib/a.so#0": ["gfx950"]})],
        "kernels": kernels(shop),
        "metadata": [*listings, b'#ifndef A\n#define A\n#include "a.h" /* R"x()x" */\n#endif', b"__version__ = '1'"],
        "requirement": [
            b"v1!2.0rc1.post2.dev3+cu130.1", b"~=3.10, !=3.11.*, ===x", b"a-1.0-1-cp312-abi3-linux_x86_64.whl",
            b"a[b,c] (>=1,<2); python_version < '3.13' and (extra == \"x\" or 'a' not in os.name)", b"a @ file:///a ;",
        ],
        "readme": [MARKDOWN.encode(), RESTRUCTURED.encode()],
        "settings": [
            b"[a]\nb = c\n  d\n; e\n",
            b'{"default-priorities": {"namespace": ["n"]}, "providers": {"n": {}},'
            b'"variants": {"a": {"n": {"f": ["1"]}}}}',
        ],
        "services": [
            json.dumps(attest(shop, shop.wheel())).encode(),
            b'<a href="a-1-py3-none-any.whl#sha256=0" data-yanked>a</a>',
            b'{"files": [{"filename": "a-1.tar.gz", "url": "a", "upload-time": "2026-01-02T03:04:05Z"}]}',
        ],
    }  # fmt: skip
    for target, inputs in seeds.items():
        for content in inputs:
            Workshop(folder).write(f"{target}/corpus/{sha256(content)}", content)


with tempfile.TemporaryDirectory() as scratch:
    main(Path(sys.argv[1]), Workshop(Path(scratch)))
