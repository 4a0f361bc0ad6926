import struct
import sys
import zipfile

import pytest
from repairing import installed, members, refusal, repair
from workshop import INFO, MACHINE, RAW, TOOLS, calls

PT_NOTE = 4


def without_notes(path):
    """Leaves no program header that the editor could take over."""
    data = bytearray(path.read_bytes())
    (start,), (count,) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<H", data, 56)
    headers = [data[start + 56 * i :][:56] for i in range(count)]
    kept = b"".join(header for header in headers if header[:4] != struct.pack("<I", PT_NOTE))
    data[start : start + len(kept)] = kept
    struct.pack_into("<H", data, 56, len(kept) // 56)
    return bytes(data)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_a_chain_with_symbol_versions_loads_and_survives_strip(shop, linker):
    versions = shop.write("versions", "ONE_1 { global: one; };")
    one = shop.library("host/libone.so.1", "int one(void) { return 1; }", f"-Wl,--version-script={versions}")
    two = shop.library("host/libtwo.so", calls("one", "two"), one, f"-fuse-ld={linker}", "-Wl,-rpath,/gone")
    site = installed(
        shop, {"pkg/sub/three.so": shop.library("three.so", calls("two", "three"), two, f"-fuse-ld={linker}")}
    )
    assert shop.dynamic(site / "pkg/sub/three.so", "RPATH") == ["$ORIGIN/../../pkg.libs"]
    assert shop.call(site / "pkg/sub/three.so", "three") == 3
    shop.run("strip", *site.rglob("*.so*"))
    assert shop.call(site / "pkg/sub/three.so", "three") == 3


def test_libraries_are_found_as_the_loader_finds_them(shop):
    shop.foreign_library("host/libone.so", "riscv64-linux-gnu")
    shop.library("later/libone.so", "int one(void) { return 10; }")
    one = shop.library("inherited/libone.so")
    two = shop.library("host/libtwo.so", calls("one", "two"), one)
    flags = [f"-Wl,--disable-new-dtags,-rpath,{shop.folder}/host:{one.parent}:{shop.folder}/later"]
    site = installed(shop, {"pkg/three.so": shop.library("three.so", calls("two", "three"), two, *flags)})
    assert shop.call(site / "pkg/three.so", "three") == 3


def test_the_wheels_own_library_wins_over_the_build_folder(shop):
    one = shop.library("host/libone.so")
    two = shop.library("two.so", calls("one", "two"), one, f"-Wl,-rpath,{one.parent}")
    site = installed(shop, {"pkg/two.so": two, "pkg/lib/libone.so": one})
    assert not (site / "pkg.libs").exists()
    assert shop.call(site / "pkg/two.so", "two") == 2


@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_files_without_a_spare_program_header(shop, kind):
    one = shop.library("host/libone.so")
    program = shop.compile("program", "char big[1 << 20]; " + calls("one", "main"), one, kind)
    library = shop.library("two.so", calls("one", "two"), one)
    site = installed(shop, {"pkg/program": without_notes(program), "pkg/two.so": without_notes(library)})
    shop.run(site / "pkg/program", expect=2)
    assert shop.call(site / "pkg/two.so", "two") == 2


def test_an_exception_passes_through_a_library_whose_headers_moved(shop):
    code = 'char bss[9999]; extern "C" { int one(); int two() { try { throw one(); } catch (int n) { return n; } } }'
    library = shop.library("two.so", code, shop.library("host/libone.so"), "-s", compiler="g++")
    assert shop.call(installed(shop, {"pkg/two.so": without_notes(library)}) / "pkg/two.so", "two") == 1


@pytest.mark.parametrize(("target", "machine"), [("aarch64", "aarch64"), ("i386", "i686"), ("armv7", "armv7l")])
def test_a_wheel_for_another_machine(shop, target, machine):
    one = shop.foreign_library("host/libone.so", f"{target}-linux-gnu")
    two = shop.foreign_library("two.so", f"{target}-linux-gnu", calls("one", "two"), one)
    repaired = repair(shop, shop.wheel({"pkg/two.so": two}, tag=f"cp312-cp312-linux_{machine}"))
    assert repaired.name.endswith(f"_{machine}.whl")
    with zipfile.ZipFile(repaired) as archive:
        archive.extractall(shop.folder / "site")
    assert shop.dynamic("site/pkg/two.so", "NEEDED") == [path.name for path in shop.folder.glob("site/pkg.libs/*")]
    assert shop.run("readelf", "--all", "site/pkg/two.so").stderr == ""
    assert shop.checks(repaired) == set()


def test_drivers_exclusions_and_libpython_stay_out(shop):
    libraries = [shop.library(f"host/{name}") for name in ("libcuda.so.1", "libmpi.so.4", "libpython3.12.so.1.0")]
    site = installed(shop, {"pkg/two.so": shop.library("two.so", calls("one", "two"), *libraries)}, "--exclude=libmpi*")
    assert not (site / "pkg.libs").exists()
    assert set(shop.dynamic(site / "pkg/two.so", "NEEDED")) - {"libc.so.6"} == {"libcuda.so.1", "libmpi.so.4"}


def test_parts_that_a_runtime_opens_by_name_come_along(shop):
    front = shop.library("host/libnvrtc.so.13")
    wheel = shop.wheel({"pkg/two.so": shop.library("two.so", calls("one", "two"), front)}, tag=RAW)
    assert "libnvrtc-builtins" in refusal(shop, wheel)
    shop.library("host/libnvrtc-builtins.so.13.0")
    with zipfile.ZipFile(repair(shop, wheel)) as archive:
        assert {"pkg.libs/libnvrtc.so.13", "pkg.libs/libnvrtc-builtins.so.13.0"} < set(archive.namelist())


def test_the_tag_follows_from_the_contents_as_auditwheel_has_it(shop):
    code = "#include <sys/random.h>\nint one(void) { char c; return getrandom(&c, 1, 0); }"
    repaired = repair(shop, shop.wheel({"pkg/one.so": shop.library("one.so", code)}, tag=RAW))
    assert repaired.name == f"pkg-1.0-cp312-cp312-manylinux_2_26_{MACHINE}.whl"
    shown = " ".join(shop.run(sys.executable, "-m", "auditwheel", "show", repaired).stdout.split())
    assert f'platform tag: "manylinux_2_26_{MACHINE}"' in shown
    shop.run(TOOLS / "uv", "pip", "install", "--offline", "--python", sys.executable, "--target=by-uv", repaired)


def test_a_tag_that_is_out_of_reach_names_the_symbol(shop):
    one = shop.library("host/libone.so", "#include <sys/random.h>\nint one(void) { return getrandom(0, 0, 0); }")
    wheel = shop.wheel({"pkg/two.so": shop.library("two.so", calls("one", "two"), one)}, tag=RAW)
    assert "libone.so needs GLIBC_2.25 (getrandom)" in refusal(shop, wheel, "--plat", f"manylinux2014_{MACHINE}")


def test_a_stub_is_never_bundled(shop):
    stub = shop.library("host/stubs/libone.so")
    error = refusal(shop, shop.wheel({"pkg/two.so": shop.library("two.so", calls("one", "two"), stub)}, tag=RAW))
    assert "libone.so, which pkg/two.so needs" in error
    assert "it is a stub" in error


@pytest.mark.parametrize("tamper", [{"pkg/__init__.py": "changed"}, {"pkg/new.py": ""}, {f"{INFO}/RECORD": None}])
def test_damage_is_not_covered_by_a_new_record(shop, tamper):
    assert "RECORD" in refusal(shop, shop.wheel({"pkg/one.so": shop.library("one.so")}, tag=RAW, tamper=tamper))


def test_hashes_that_a_backend_left_out_are_filled_in(shop):
    files = {"pkg/one.so": shop.library("one.so")}
    listed = ["pkg/__init__.py", *files, *(f"{INFO}/{name}" for name in ("METADATA", "WHEEL", "RECORD"))]
    wheel = shop.wheel(files, tag=RAW, tamper={f"{INFO}/RECORD": "".join(f"{name},,\n" for name in listed)})
    assert "record/content-mismatch" in shop.checks(wheel)
    assert not shop.checks(repair(shop, wheel))


def test_the_bytes_depend_on_neither_threads_nor_cache(shop):
    noise = shop.write("noise", b"".join(hash(float(n) / 7).to_bytes(8, "big") for n in range(400_000)))
    one = shop.library("host/libone.so", f'asm(".data\\n.incbin \\"{noise}\\"\\n.text"); int one(void) {{ return 1; }}')
    wheel = shop.wheel({"pkg/two.so": shop.library("two.so", calls("one", "two"), one)}, tag=RAW)
    first = repair(shop, wheel, "--jobs=1", out="first").read_bytes()
    assert repair(shop, wheel, out="cached").read_bytes() == first
    (entry,) = shop.folder.glob("cache/packed/*")
    entry.write_bytes(b"x" + entry.read_bytes()[1:-1] + b"x")
    assert repair(shop, wheel, "--jobs=5", out="mended").read_bytes() == first
    assert repair(shop, wheel, out="uncached", WHEELSMITH_CACHE="/dev/null/cache").read_bytes() == first
    assert repair(shop, next(shop.folder.glob("first/*")), out="twice").read_bytes() == first


def test_source_date_epoch_sets_every_time(shop):
    wheel = shop.wheel({"pkg/one.so": shop.library("one.so")}, tag=RAW)
    with zipfile.ZipFile(repair(shop, wheel, SOURCE_DATE_EPOCH="1700000000", TZ="Asia/Tokyo")) as archive:
        assert {(entry.date_time, entry.flag_bits & 8) for entry in archive.infolist()} == {
            ((2023, 11, 14, 22, 13, 20), 0)
        }


@pytest.mark.parametrize(("target", "machine"), [("powerpc64", "ppc64"), ("i386", "i686")])
def test_every_edit_in_another_width_or_byte_order(shop, target, machine):
    def library(name, code, *flags):
        source = shop.write(f"{name}.c", code)
        options = [f"--target={target}-linux-gnu", "-fuse-ld=lld", "-nostdlib", "-shared", "-fPIC", "-g"]
        shop.run("clang", *options, source, "-o", name, "-Wl,-z,execstack", *flags)
        return shop.folder / name

    library("host/libone.so", "int one(void) { return 1; }")
    two = library("two.so", calls("one", "two") + "void _ZNSt6localeC1Ev(void) {}", "-Lhost", "-lone")
    wheel = shop.wheel({"pkg/two.so": two}, tag=f"cp312-cp312-linux_{machine}")
    repaired = repair(shop, wheel, "--strip", "--clear-execstack", "--hide-libstdcxx")
    assert shop.checks(repaired) == set()
    listing = shop.run("readelf", "--all", "--wide", shop.write("edited.so", members(repaired)["pkg/two.so"]))
    assert listing.stderr == ""
    assert [word in listing.stdout for word in ("[libone-", "HIDDEN", "RWE", ".debug_")] == [True, True, False, False]


def test_a_file_without_section_headers(shop):
    def without_sections(path):
        data = bytearray(path.read_bytes())
        data[40:48], data[60:64] = bytes(8), bytes(4)
        return shop.write(path, bytes(data))

    one = shop.library("host/libone.so")
    two = without_sections(shop.library("two.so", calls("one", "two"), one))
    without_sections(one)
    assert shop.call(installed(shop, {"pkg/two.so": two}, "--strip") / "pkg/two.so", "two") == 2


@pytest.mark.parametrize("options", [[], ["--strip"]])
def test_files_that_patchelf_has_edited(shop, options):
    one = shop.library("host/libone.so")
    files = {"pkg/two.so": ["-shared", "-fPIC"], "pkg/pie": ["-pie"], "pkg/fixed": ["-no-pie"]}
    for name, flags in files.items():
        shop.run("gcc", shop.write(f"{name}.c", calls("one", "main")), "-o", name, one, *flags)
        shop.run("patchelf", "--set-rpath", "/a/long/way" * 40, name)
        shop.run("patchelf", "--add-needed", "libm.so.6", name)
    site = installed(shop, {name: shop.folder / name for name in files}, *options)
    assert shop.call(site / "pkg/two.so", "main") == 2
    shop.run(site / "pkg/pie", expect=2)
    shop.run(site / "pkg/fixed", expect=2)


def test_an_unedited_file_stays_the_same(shop):
    one = shop.library("one.so", "int one(void) { return 1; }", "-Wl,-rpath,$ORIGIN/lib")
    assert members(repair(shop, shop.wheel({"pkg/one.so": one}, tag=RAW)))["pkg/one.so"] == one.read_bytes()
