"""The kernels that `diff` and `inspect` list, from real compilers and confirmed by the vendors' tools."""

import json
import struct

import pytest
from fat_binaries import compressed_bundle, cuda_container, library_with, pack_of, zstd_frame
from kernel_libraries import by_cuobjdump, by_readelf, compile_cuda, compile_hip

SOURCE = """
%(first)s
__device__ float table[64]; __constant__ float scale[2] = {1, 2};
__attribute__((noinline)) __device__ float helper(float* x) { return x[%(called)d] * table[1]; }
__global__ void calls(float* x) { *x = helper(x); }
__global__ void same(float* x, int i) { *x = table[i] * scale[1]; }
__global__ void literal(float* x) { *x = %(literal)d; }
__global__ void spills(float* x, int i) {
  float local[%(local)d];
  for (int j = 0; j < %(local)d; j++) local[j] = x[j];
  *x = %(result)s;
}
template <class T, int N> __global__ void tile(T* x, int i) { __shared__ volatile T s[N]; s[i] = *x; *x = s[3]; }
template __global__ void tile<float, 64>(float*, int);
template __global__ void tile<%(instance)s>(double*, int);
"""
OLD = SOURCE % {"first": "", "called": 1, "literal": 2, "local": 1, "result": "local[0]", "instance": "double, 16"}
# The new first kernel and its variables move everything that comes after them.
FIRST = """__device__ float early[4]; __constant__ float bias[3] = {1, 2, 3};
extern "C" __global__ void first(float* x, int i) { *x = early[i] + bias[1]; }"""
NEW = SOURCE % {"first": FIRST, "called": 2, "literal": 3, "local": 300, "result": "local[i]", "instance": "double, 32"}
CHANGES = {
    "first": "added",
    "calls(float*)": "changed",
    "literal(float*)": "changed",
    "spills(float*, int)": "changed",
    "void tile<double, 16>(double*, int)": "removed",
    "void tile<double, 32>(double*, int)": "added",
}


def diff(shop, *arguments):
    (pair,) = json.loads(shop.wheelsmith("diff", "--format=json", *arguments).stdout)["pairs"]
    return pair


def figures(kernel, *keys):
    return kernel and tuple(kernel[key] for key in keys)


def holding(shop, version, container, path="pkg/kernels.so"):
    return shop.wheel({path: library_with(shop, container)}, version=version)


def code_object(bundle):
    return bundle[bundle.index(b"\x7fELF") :]


def test_cuda_kernels_as_cuobjdump_sees_them(shop):
    targets = ("sm_80", "sm_90a", "sm_120")
    options = ["-fatbin", "-Xfatbin=-compress-all", *(f"-gencode=arch=compute_{it[3:]},code={it}" for it in targets)]
    # One is compressed by LZ4 and one by zstd.
    old = compile_cuda(shop, OLD, *options, "--compress-mode=speed", name="old")
    new = compile_cuda(shop, NEW, *options, "--compress-mode=size", name="new")
    wheels = holding(shop, "1", old.read_bytes()), holding(shop, "2", new.read_bytes(), "pkg/lib/moved.so")
    pair = diff(shop, *wheels)
    assert {(it["name"], it["target"]): it["change"] for it in pair["kernels"]} == {
        (name, target): change for name, change in CHANGES.items() for target in targets
    }
    for side, file in (("old", old), ("new", new)):
        expected = by_cuobjdump(shop, file)
        for kernel in pair["kernels"]:
            key = kernel["name"], kernel["target"]
            assert figures(kernel[side], "registers", "stack", "shared") == expected.get(key)

    text = shop.wheelsmith("diff", *wheels).stdout
    assert "3 kernels now spill, or keep arrays on the stack: spills" in text.splitlines()[2]
    assert "tile (2 instances)" in text


@pytest.mark.parametrize("options", [[], ["-rdc=true"]])
def test_private_kernels_keep_their_names_when_their_file_is_renamed(shop, options):
    source = """
    __noinline__ __device__ float helper(float* x) { return x[%d]; }
    namespace { __global__ void hidden(float* x) { *x = 1; } }
    static __global__ void local(float* x) { *x = helper(x); }
    void launch() { hidden<<<1, 1>>>(0); local<<<1, 1>>>(0); }"""
    options = ["-shared", "-Xcompiler=-fPIC", "-cudart=shared", "-arch=sm_90", *options]
    old, new = (
        shop.wheel({"pkg/k.so": compile_cuda(shop, source % version, *options, name=name)}, version=str(version))
        for version, name in ((1, "a"), (2, "longer_name"))
    )
    assert [(it["name"], it["change"]) for it in diff(shop, old, new)["kernels"]] == [("local(float*)", "changed")]
    largest = json.loads(shop.wheelsmith("inspect", "--format=json", new).stdout)["kernels"]["largest"]
    assert {it["name"] for it in largest} == {"local(float*)", "(anonymous namespace)::hidden(float*)"}


# No instruction of these need change with V. `same` uses data that `early` moves.
SUBTLE = """
__attribute__((noinline)) __device__ float f(float x) { return x * 3 + 1; }
__attribute__((noinline)) __device__ float g(float x) { return x * x - 5; }
__device__ int A, B;
__global__ void early(float* p, int i) { static const float t[V ? 40 : 20] = {7, 8, 9}; *p = t[i]; }
__global__ void texts(const char** p) { if (V) p[1] = "more"; *p = "first"; }
__global__ void same_text(const char** p) { *p = "second"; }
__global__ void order(float* p) { *p = V ? f(g(*p)) : g(f(*p)); }
__global__ void variable(int* p) { *p = V ? A : B; }
__global__ void table(float* p, int i) { const float t[32] = {1, 2, 3, V ? -9.f : 4.f}; *p = t[i]; }
__global__ void kept(float* p, int i) { static const float t[4] = {1, 2, 3, V ? -8.f : 5.f}; *p = t[i]; }
__global__ void same(float* p, int i) { const float t[32] = {5, 6, 7, 8}; *p = t[i] + f(*p); A = B = 1; }
"""
SUBTLY_CHANGED = {"early", "texts", "order", "variable", "table", "kept"}


def changed_names(shop, old, new):
    kernels = diff(shop, shop.wheel({"pkg/k.so": old}, version="1"), shop.wheel({"pkg/k.so": new}, version="2"))
    return {it["name"].partition("(")[0] for it in kernels["kernels"]}


@pytest.mark.parametrize("options", [[], ["-rdc=true"]])
def test_what_a_cuda_kernel_refers_to_is_part_of_it(shop, options):
    source = f"""#include <cstdio>\n{SUBTLE}
    __global__ void says() {{ if (V) printf("more"); printf(V ? "bad!" : "good"); }}
    __global__ void says_the_same(int i) {{ printf("value %d", i); }}
    __global__ void __launch_bounds__(V ? 128 : 1024) bounded(int* p) {{ *p = 1; }}"""
    options = ["-shared", "-Xcompiler=-fPIC", "-cudart=shared", "-arch=sm_80", *options]
    old, new = (compile_cuda(shop, source, f"-DV={it}", *options).read_bytes() for it in (0, 1))
    assert changed_names(shop, old, new) == SUBTLY_CHANGED | {"says", "bounded"}


def test_what_an_amd_kernel_refers_to_is_part_of_it(shop):
    old, new = (
        library_with(shop, compile_hip(shop, f"#define V {it}\n{SUBTLE}", "gfx90a").read_bytes()).read_bytes()
        for it in (0, 1)
    )
    assert changed_names(shop, old, new) == SUBTLY_CHANGED


def test_a_kernel_that_loses_one_target_and_code_that_was_never_linked(shop):
    both = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90"]

    def fat_binary(name, *targets):
        return compile_cuda(shop, f"__global__ void {name}() {{}}", "-fatbin", *targets).read_bytes()

    kept = fat_binary("kept", *both)
    wheels = holding(shop, "1", kept + fat_binary("cut", *both)), holding(shop, "2", kept + fat_binary("cut", both[1]))
    assert "gone for sm_80, but remain for other targets: cut" in shop.wheelsmith("diff", *wheels).stdout
    unlinked = compile_cuda(shop, "__global__ void k() {}", "-dc", "-Xcompiler=-fPIC")
    shop.run("g++", "-shared", "-x", "none", "-o", "k.so", f"-Wl,{unlinked}")
    wheel = shop.wheel({"pkg/k.so": shop.folder / "k.so"}, version="3")
    assert "never linked" in diff(shop, wheels[1], wheel)["new_facts"]["unread"][0]


@pytest.mark.parametrize("target", ["gfx90a", "gfx1030"])
def test_amd_kernels_as_llvm_sees_them(shop, target):
    old, new = (compile_hip(shop, source, target).read_bytes() for source in (OLD, NEW))
    pair = diff(shop, holding(shop, "1", old), holding(shop, "2", compressed_bundle(new), "pkg/lib/moved.so"))
    assert {it["name"]: it["change"] for it in pair["kernels"]} == CHANGES
    for side, bundle in (("old", old), ("new", new)):
        expected = by_readelf(shop, shop.write("code.hsaco", code_object(bundle)), target)
        for kernel in pair["kernels"]:
            key = kernel["name"], kernel["target"]
            assert figures(kernel[side], "bytes", "registers", "stack", "shared") == expected.get(key)


def test_the_same_amd_code_in_any_form_and_twice(shop):
    bundle = compile_hip(shop, OLD, "gfx90a").read_bytes()
    code = code_object(bundle)
    old = holding(shop, "1", bundle)
    forms = {
        "pkg/a.hsaco": code,
        "pkg/b.co": compressed_bundle(bundle),
        "pkg/c.kpack": pack_of({"gfx90a": code}),
        "pkg/d.kpack": pack_of({"gfx90a": code}, compressed=False),
    }
    for name, content in forms.items():
        pair = diff(shop, old, shop.wheel({name: content}, version="2"))
        assert (pair["kernels"], pair["new_facts"]["targets"]["gfx90a"]["kernels"]) == ([], 6), name

    wheel = shop.wheel(forms, version="3")
    kernels = json.loads(shop.wheelsmith("inspect", "--format=json", wheel).stdout)["kernels"]
    assert (kernels["count"], kernels["duplicated_count"], kernels["duplicated_bytes"]) == (6, 6, 3 * kernels["bytes"])
    assert kernels["duplicated"][0]["paths"] == list(forms)
    sizes = [it[0] for it in by_readelf(shop, shop.write("code.hsaco", code), "gfx90a").values()]
    assert [it["bytes"] for it in kernels["largest"]] == sorted(sizes, reverse=True)
    assert "Duplicated kernels: 6" in shop.wheelsmith("inspect", wheel).stdout


def test_code_that_cannot_be_read_is_not_called_the_same(shop):
    bomb = zstd_frame(b"", 8)
    entry = struct.pack("<HHIQI8xI8xQ8xQ", 2, 0, 64, len(bomb), len(bomb), 90, 0x8000, 1 << 40) + bomb
    old = holding(shop, "1", cuda_container("sm_90"))
    new = holding(shop, "2", struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry)
    pair = diff(shop, old, new)
    assert pair["old_facts"]["unread"] == ["pkg/kernels.so: code for sm_90: it is no ELF file"]
    assert "over the limit of 1024 MiB" in pair["new_facts"]["unread"][0]
    assert "Some GPU code of the new wheel is not compared" in shop.wheelsmith("diff", old, new).stdout
