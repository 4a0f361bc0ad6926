"""What happens while a file loads."""

import struct
import sysconfig

import pytest
from loading import MODULE, import_error, module, verdicts
from workshop import MACHINE, ON_HOST

on_x86 = pytest.mark.skipif(MACHINE != "x86_64", reason="the instructions are x86's")
FILL = "int table[16], on; void fill(void) { for (int i = 0; i < 16; i++) table[i] = table[i] * on + i; }\n"
STARTS = "__attribute__((constructor)) static void start(void) { %s; }"


def tls(size, model):
    return (
        f'static __thread char block[{size}] __attribute__((tls_model("{model}"))); char* at(void) {{ return block; }}'
    )


@pytest.mark.parametrize(
    ("size", "model", "fails"),
    [(4096, "initial-exec", True), (1024, "initial-exec", False), (99999, "global-dynamic", False)],
)
def test_static_tls(shop, size, model, fails):
    wheel = shop.wheel({MODULE: module(shop, tls(size, model))})
    assert ("static TLS" in import_error(shop, wheel)) == fails
    assert verdicts(shop, wheel) == ({"elf/static-tls": "error"} if fails else {})


def test_the_static_tls_of_a_modules_libraries_adds_up(shop):
    one = shop.library("libone.so", tls(1200, "initial-exec"))
    wheel = shop.wheel(
        {MODULE: module(shop, tls(1200, "initial-exec"), one, "-Wl,-rpath,$ORIGIN"), "pkg/libone.so": one}
    )
    assert "static TLS" in import_error(shop, wheel)
    assert "1200 for libone.so" in shop.only_finding("elf/static-tls", wheel)["message"]


@pytest.mark.parametrize(("alignment", "fails"), [(64, False), (128, True)])
def test_the_alignment_of_static_tls(shop, alignment, fails):
    block = f'__thread char b[8] __attribute__((aligned({alignment}), tls_model("initial-exec")));'
    wheel = shop.wheel({MODULE: module(shop, block + "char* get(void) { return b; }")})
    assert ("static TLS" in import_error(shop, wheel)) == fails
    assert verdicts(shop, wheel) == ({"elf/static-tls": "error"} if fails else {})


def test_files_that_dlopen_refuses(shop):
    needer = module(shop, "", shop.library("libone.so"), "-Wl,-rpath,$ORIGIN").read_bytes()
    program = shop.compile("program", "int main(void) {}", "-pie", "-fPIE")
    for files in ({MODULE: module(shop, "", "-Wl,-z,nodlopen")}, {MODULE: needer, "pkg/libone.so": program}):
        wheel = shop.wheel(files, tag=ON_HOST)
        assert "cannot" in import_error(shop, wheel)
        assert verdicts(shop, wheel) == {"elf/dlopen-refused": "error"}


def test_text_relocations(shop):
    native = module(shop, '__asm__(".text\\n.balign 8\\n.quad PyInit_native");', "-Wl,-z,notext")
    assert "TEXTREL" in shop.run("readelf", "-d", native).stdout
    assert verdicts(shop, shop.wheel({MODULE: native})) == {"elf/text-relocations": "warning"}


def test_a_read_only_dynamic_section_suits_only_a_new_glibc(shop):
    files = {MODULE: module(shop, "", "-fuse-ld=lld", "-Wl,-z,rodynamic")}
    assert verdicts(shop, shop.wheel(files)) == {"elf/bad-dynamic-section": "error"}
    assert (verdicts(shop, shop.wheel(files, tag=ON_HOST)), import_error(shop, shop.wheel(files))) == ({}, "")


def test_a_segment_that_is_mapped_over_the_dynamic_section(shop):
    data = bytearray(module(shop).read_bytes())
    headers = {struct.unpack_from("<I", data, at)[0]: at for at in range(64, 64 + 56 * data[56], 56)}
    offset, address = struct.unpack_from("<QQ", data, headers[2] + 8)
    struct.pack_into("<IIQQQQQQ", data, headers[4], 1, 4, offset, address, address, 8, 8, 4096)
    wheel = shop.wheel({MODULE: bytes(data)}, tag=ON_HOST)
    assert import_error(shop, wheel) != ""
    assert verdicts(shop, wheel) == {"elf/bad-dynamic-section": "error"}


@on_x86
@pytest.mark.parametrize(
    ("code", "body", "warns"),
    [
        (STARTS % "fill()", "", True),
        (STARTS % "if (on) on = 2; fill()", "", True),
        ("", "fill()", True),
        (STARTS % '__builtin_cpu_init(); if (__builtin_cpu_supports("avx2")) fill()', "", False),
        (STARTS % "if (!on) abort(); fill()", "", False),
        ("", "", False),
    ],
)
def test_avx_before_any_test_of_the_cpu(shop, code, body, warns):
    native = module(shop, '__attribute__((target("avx2"))) void fill(void);' + FILL + code, "-O3", body=body)
    assert verdicts(shop, shop.wheel({MODULE: native})) == ({"elf/avx-at-startup": "warning"} if warns else {})


WITH_EXEC_SLOT = """#include <Python.h>
%s
static int run(PyObject* m) { %s; return 0; }
static PyModuleDef_Slot slots[] = {{Py_mod_exec, run}, {0, 0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "native", .m_slots = slots};
PyMODINIT_FUNC PyInit_native(void) { return PyModuleDef_Init(&definition); }
"""
CHECKED = 'if (PyModule_AddIntConstant(m, "a", 1) < 0) return -1; if (!PyImport_ImportModule("os")) return -1; '


@on_x86
@pytest.mark.parametrize(
    ("body", "flag", "warns"),
    [
        ("fill()", "-g0", True),
        (CHECKED + "fill()", "-g0", True),
        ("if (on) return 0; table[0] = table[1] * 0.7", "-mavx2", True),
        (CHECKED + 'if (__builtin_cpu_supports("avx2")) fill()', "-g0", False),
        (CHECKED + 'if (__builtin_cpu_supports("avx2")) __asm__ volatile("vzeroupper")', "-g0", False),
        ('PyModule_AddIntConstant(m, "a", 1); if (on) fill()', "-g0", False),
        ('if (!PyImport_ImportModule("os")) abort()', "-g0", False),
    ],
)
def test_avx_in_a_modules_exec_function(shop, body, flag, warns):
    code = WITH_EXEC_SLOT % ('__attribute__((target("avx2"), noinline)) void fill(void);' + FILL, body)
    native = shop.library("native.so", code, "-O3", flag, "-I", sysconfig.get_path("include"))
    assert verdicts(shop, shop.wheel({MODULE: native})) == ({"elf/avx-at-startup": "warning"} if warns else {})


@on_x86
@pytest.mark.parametrize("restores", [False, True])
def test_flush_to_zero(shop, restores):
    steps = "unsigned old = __builtin_ia32_stmxcsr(); __builtin_ia32_ldmxcsr(old | 0x8040);"
    wheel = shop.wheel({MODULE: module(shop, STARTS % (steps + "__builtin_ia32_ldmxcsr(old)" * restores), "-O2")})
    code = "import sys, pkg.native; assert str(sys.float_info.min / 2) != '0.0'"
    assert bool(import_error(shop, wheel, code=code)) != restores
    assert verdicts(shop, wheel) == ({} if restores else {"elf/fast-math": "warning"})


def test_flush_to_zero_on_arm(shop):
    code = STARTS % '__asm__ volatile("msr fpcr, %0" : : "r"(1UL << 24))'
    library = shop.foreign_library("one.so", "aarch64-linux-gnu", code, "-O2", "-Wl,-z,max-page-size=65536")
    assert shop.checks(shop.wheel({"pkg/one.so": library}, tag="py3-none-manylinux_2_28_aarch64")) == {"elf/fast-math"}


# The definition is spelled out, since the tests' own Python is not free-threaded.
FREE_THREADED = """struct slot { int id; void* value; };
static int run(void* module) { return 0; }
static struct slot slots[] = {{2, run}, %s{0, 0}}, late[2];
static struct { long head[7]; const char *name, *doc; long size; void* methods; struct slot* slots; void* hooks[3]; }
  definition = {.name = "pkg.native", .slots = slots};
void *PyModuleDef_Init(void*), *PyModule_Create2(void*, int), *PyUnstable_Module_SetGIL(void*, long);
void* PyInit_native(void) { %s; }
"""
PHASES = "return PyModuleDef_Init(&definition)"


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
@pytest.mark.parametrize(
    ("slots", "body", "warns"),
    [
        ("", PHASES, True),
        ("{4, 0}, ", PHASES, True),
        ("{3, (void*)2}, {4, (void*)1}, ", PHASES, False),
        ("", "late[0].id = 4; late[0].value = (void*)1; definition.slots = late;" + PHASES, False),
        ("", "return PyModule_Create2(&definition, 3)", True),
        ("", "return PyUnstable_Module_SetGIL(PyModule_Create2(&definition, 3), 1)", False),
    ],
)
def test_a_free_threaded_module_that_turns_the_gil_on(shop, machine, slots, body, warns):
    flags = ["-O2", "-Wl,-z,max-page-size=65536"]
    native = shop.foreign_library("native.so", f"{machine}-linux-gnu", FREE_THREADED % (slots, body), *flags)
    wheel = shop.wheel(
        {f"pkg/native.cpython-314t-{machine}-linux-gnu.so": native}, tag=f"cp314-cp314t-manylinux_2_28_{machine}"
    )
    assert shop.checks(wheel) == ({"tag/gil-enabled"} if warns else set())
