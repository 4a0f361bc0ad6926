"""auditwheel's options, and the changes that are made on request."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import zipfile

import pytest
from repairing import installed, members, needing, refusal, repair
from workshop import BINARY, HOST_LEVEL, INFO, MACHINE, RAW, TOOLS, add_member, calls


def test_lib_sdir_is_a_suffix_of_the_name(shop):
    wheel = needing(shop, shop.library("host/libone.so"))
    assert any(name.startswith("pkg/.libs/libone-") for name in members(repair(shop, wheel, "-L", "/.libs")))
    shutil.rmtree(shop.folder / "out")
    assert "name a folder inside the wheel" in refusal(shop, wheel, "-L/../../up", expect=2)


def test_tags(shop):
    wheel, plat = needing(shop, shop.library("host/libone.so")), f"manylinux_2_28_{MACHINE}"
    assert repair(shop, wheel, AUDITWHEEL_PLAT=plat).name.endswith(f"_{MACHINE}.{plat}.manylinux_2_5_{MACHINE}.whl")
    assert repair(shop, wheel, "--only-plat", "--plat", plat).name == f"pkg-1.0-cp312-cp312-{plat}.whl"
    untagged = repair(shop, wheel, "--no-update-tags")
    assert (untagged.name, members(untagged)[f"{INFO}/WHEEL"]) == (wheel.name, members(wheel)[f"{INFO}/WHEEL"])


def test_the_compression_level_applies_to_every_member(shop):
    text = "".join(f"{n * n % 1009} " for n in range(20_000))
    wheel = shop.wheel({"pkg/one.so": shop.library("one.so"), "pkg/table.txt": text}, tag=RAW)

    def size(*options, **variables):
        with zipfile.ZipFile(repair(shop, wheel, *options, **variables)) as archive:
            assert archive.read("pkg/table.txt").decode() == text
            return archive.getinfo("pkg/table.txt").compress_size

    assert size("-z0") > len(text) > size("-z", "1") > size("--zip-compression-level=9")
    assert size(AUDITWHEEL_ZIP_COMPRESSION_LEVEL="0") == size("-z", "0")
    assert size("-z", "-1") == size()
    assert "not one of -1 to 9" in shop.wheelsmith("repair", wheel, "-z", "10", expect=2).stderr


def test_ldpaths_replaces_the_usual_folders(shop):
    def chosen(*options, **variables):
        shutil.rmtree(shop.folder / "site", ignore_errors=True)
        return shop.call(shop.install(repair(shop, wheel, *options, **variables)) / "pkg/two.so", "two")

    wheel = needing(shop, shop.library("host/libone.so"))
    shop.library("listed/libone.so", "int one(void) { return 10; }")
    shop.library("first/libone.so", "int one(void) { return 20; }")
    assert "libone.so" in refusal(shop, wheel, "--ldpaths", "")
    assert chosen("--ldpaths=nowhere:listed") == 11
    assert chosen("--ldpaths=listed", AUDITWHEEL_LD_LIBRARY_PATH="first") == 21
    assert chosen(AUDITWHEEL_LD_LIBRARY_PATH="first") == 21


def test_a_sysroot_is_searched_as_its_own_machine_would(shop):
    def arm(name, code, *flags):
        return shop.foreign_library(name, "aarch64-linux-gnu", code, *flags)

    one = arm("root/real/libone.so.1", "int one(void) { return 1; }")
    shop.write("root/etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n")
    shop.write("root/etc/ld.so.conf.d/vendor.conf", "/opt/vendor\n")
    shop.write("root/opt/vendor/README", "").with_name(one.name).symlink_to("/real/libone.so.1")
    two = arm("root/private/libtwo.so", calls("one", "two"), one)
    module = arm("three.so", calls("two", "three"), two, "-Wl,-rpath,/private")
    wheel = shop.wheel({"pkg/three.so": module}, tag="cp312-cp312-linux_aarch64")
    assert "libtwo.so" in refusal(shop, wheel)
    names = [name for name in members(repair(shop, wheel, "--sysroot=root")) if name.startswith("pkg.libs")]
    assert [name.split("-")[0] for name in names] == ["pkg.libs/libtwo", "pkg.libs/libone"]


def test_musl(shop):
    shop.library("host/libone.so")
    one = shop.library("musl/libone.so", compiler="musl-gcc")
    program = shop.compile("program", calls("one", "main"), one, compiler="musl-gcc")
    wheel = shop.wheel({"pkg/program": program}, tag=RAW)
    assert "it is for glibc" in refusal(shop, wheel)
    assert repair(shop, wheel, LD_LIBRARY_PATH="host:musl").name.endswith(f"-musllinux_1_2_{MACHINE}.whl")
    repaired = repair(shop, wheel, LD_LIBRARY_PATH="host:musl", AUDITWHEEL_PLAT=f"musllinux_1_1_{MACHINE}")
    assert shop.checks(repaired) == set()
    shutil.rmtree(shop.folder / "musl")
    shop.run(shop.install(repaired, f"--platform=musllinux_1_1_{MACHINE}") / "pkg/program", expect=2)


def test_a_cpu_level_is_refused_unless_accepted(shop):
    wheel = needing(shop, shop.library("host/libone.so", "int one(void) { return 1; }", "-Wl,-z,x86-64-v3"))
    assert "libone.so needs x86-64-v3" in refusal(shop, wheel)
    assert repair(shop, wheel, "--disable-isa-ext-check").exists()


def test_a_pure_wheel_passes_only_on_request(shop):
    wheel = shop.wheel(tag="py3-none-any")
    assert "--allow-pure-python-wheel" in refusal(shop, wheel)
    assert repair(shop, wheel, "--allow-pure-python-wheel").read_bytes() == wheel.read_bytes()


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_a_program_among_the_scripts_keeps_working(shop, installer):
    code = """#include <signal.h>
        int one(void);
        int main(int count) { return one() + count + (signal(SIGPIPE, SIG_DFL) == SIG_IGN ? 100 : 0); }"""
    scripts = {
        'pkg-1.0.data/scripts/to"ol': shop.compile("tool", code, shop.library("host/libone.so")),
        "pkg-1.0.data/scripts/plain": shop.compile("plain", "int main(void) { return 7; }"),
    }
    repaired = repair(shop, shop.wheel(scripts, tag=RAW))
    assert members(repaired)["pkg-1.0.data/scripts/plain"] == (shop.folder / "plain").read_bytes()
    assert shop.checks(repaired) == set()
    shutil.rmtree(shop.folder / "host")
    shop.run(sys.executable, "-m", "venv", "--without-pip", "venv")
    if installer == "uv":
        shop.run(TOOLS / "uv", "pip", "install", "--offline", "--python=venv/bin/python", repaired)
    else:
        shop.run(sys.executable, "-m", "pip", "--python=venv/bin/python", "install", "--no-index", repaired)
    shop.run('venv/bin/to"ol', "first", "second", expect=4)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_strip(shop, linker):
    def with_symbols(name, code, *flags):
        source = shop.write(f"{name}.c", f"static int secret(void) {{ return 0; }} {code}")
        shop.run("gcc", source, "-g", "-shared", "-fPIC", f"-fuse-ld={linker}", "-o", name, *flags)
        return shop.folder / name

    with_symbols("host/libone.so", "int one(void) { return 1; }")
    site = installed(shop, {"pkg/two.so": with_symbols("two.so", calls("one", "two"), "-Lhost", "-lone")}, "--strip")
    assert shop.call(site / "pkg/two.so", "two") == 2
    for library in site.rglob("*.so"):
        assert b"secret" not in library.read_bytes()
        assert not {".symtab", ".debug_info"} & set(shop.run("readelf", "-SW", library).stdout.split())
    (repaired,) = shop.folder.glob("out/*")
    assert repair(shop, repaired, "--strip", out="again").read_bytes() == repaired.read_bytes()


def test_a_dry_run_gives_each_change_with_its_reason_and_writes_nothing(shop):
    wheel = needing(shop, shop.library("host/libone.so"), "-Wl,-rpath,/build/lib")
    done = shop.wheelsmith("repair", wheel, "--dry-run", "--exclude=libabsent*", LD_LIBRARY_PATH="host")
    for line in [
        f"bundle {shop.folder}/host/libone.so: two.so needs it",
        "drop '/build/lib' from the search path: it leads outside the environment",
        "add '$ORIGIN/../pkg.libs' to the search path: libone-",
        "in place of libone.so: ",
        "tag it manylinux",
    ]:
        assert line in done.stdout
    assert "the exclusion 'libabsent*' matches no library" in done.stderr
    assert not (shop.folder / "wheelhouse").exists()
    assert not (shop.folder / "cache").exists()


def test_dropped_search_paths_are_reported_and_can_be_kept(shop):
    one = shop.library("host/libone.so", "int one(void) { return 1; }", "-Wl,-rpath,$ORIGIN/../old")
    wheel = needing(shop, one, "-Wl,-rpath,/opt/rocm/lib:/build")
    done = shop.wheelsmith("repair", wheel, "--keep-rpath=/opt/*", LD_LIBRARY_PATH="host")
    dropped = [line.split("'")[1] for line in done.stderr.splitlines() if "dropped the search path" in line]
    assert dropped == ["/build", "$ORIGIN/../old"]
    site = shop.install(done.stdout.strip())
    assert shop.dynamic(site / "pkg/two.so", "RPATH") == ["/opt/rocm/lib:$ORIGIN/../pkg.libs"]


@pytest.mark.parametrize("flags", [["-Wl,-z,execstack"], ["-fuse-ld=lld", "-Wl,-z,nognustack"]])
def test_clearing_an_executable_stack(shop, flags):
    library = shop.library("one.so", "int one(void) { return 1; }", *flags)
    assert "elf/executable-stack" in shop.checks(repair(shop, shop.wheel({"pkg/one.so": library}, tag=RAW)))
    site = installed(shop, {"pkg/one.so": library}, "--clear-execstack")
    (stack,) = [
        row for row in shop.run("readelf", "-lW", site / "pkg/one.so").stdout.splitlines() if "GNU_STACK" in row
    ]
    assert stack.split()[6] == "RW"
    assert shop.call(site / "pkg/one.so", "one") == 1


STREAMS = """#include <sstream>
#include <stdexcept>
extern "C" int one() {
  std::ostringstream out;
  try { throw std::runtime_error("four"); } catch (const std::exception& error) { out << error.what() << 5; }
  return out.str().size();
}"""


def test_hiding_a_leaked_cxx_runtime(shop):
    wheel = shop.wheel({"pkg/one.so": shop.library("one.so", STREAMS, "-static-libstdc++", compiler="g++")}, tag=RAW)
    assert "symbols/leaked-libstdcxx" in shop.checks(repair(shop, wheel))
    repaired = repair(shop, wheel, "--hide-libstdcxx")
    assert shop.checks(repaired) == set()
    library = shop.install(repaired) / "pkg/one.so"
    assert shop.run("readelf", "--all", library).stderr == ""
    assert shop.call(library, "one") == shop.call(library, "one", LD_PRELOAD="libstdc++.so.6") == 5
    script = "import ctypes, sys; print(hasattr(ctypes.CDLL(sys.argv[1]), '_ZNSt6localeC1Ev'))"
    assert [shop.run(sys.executable, "-c", script, it).stdout for it in ("./one.so", library)] == ["True\n", "False\n"]


def test_a_leak_that_another_library_lives_on_is_not_hidden(shop):
    one = shop.library("libone.so", STREAMS, "-static-libstdc++", compiler="g++")
    two = shop.library("two.so", "void _ZNSt6localeC1Ev(void); void two(void) { _ZNSt6localeC1Ev(); }", one)
    wheel = shop.wheel({"pkg/libone.so": one, "pkg/two.so": two}, tag=RAW)
    assert "pkg/two.so takes _ZNSt6localeC1Ev" in refusal(shop, wheel, "--hide-libstdcxx")


def test_folding_copies_and_links(shop):
    one = shop.library("libone.so.1")
    by_plain_name = shop.compile("link/libone.so", "int one(void) { return 0; }", "-shared")
    two = shop.library("two.so", calls("one", "two"), f"-L{by_plain_name.parent}", "-lone", "-Wl,-rpath,$ORIGIN/lib")
    files = {
        "pkg/two.so": two,
        "pkg/lib/libone.so": "libone.so.1",
        "pkg/lib/libone.so.1": one,
        "pkg/lib/libone.so.1.2": one,
    }
    wheel = shop.wheel(files, tag=RAW)
    content = members(wheel)
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in content.items():
            add_member(archive, name, data, stat.S_IFLNK | 0o777 if name == "pkg/lib/libone.so" else None)
    repaired = repair(shop, wheel, "--fold-copies")
    assert [name for name in members(repaired) if "/lib/" in name] == ["pkg/lib/libone.so.1"]
    assert shop.checks(repaired) == set()
    assert shop.call(shop.install(repaired) / "pkg/two.so", "two") == 2


def test_dropping_the_local_version(shop):
    files = {"pkg/one.so": shop.library("one.so"), "pkg-1.0+cu130.data/scripts/run": "#!python\n"}
    repaired = repair(shop, shop.wheel(files, tag=RAW, version="1.0+cu130"), "--drop-local-version")
    assert not any("cu130" in name for name in [repaired.name, *members(repaired)])
    assert shop.checks(repaired, "--index=pypi", "--expect-version=1.0") == set()


def test_a_library_without_the_needed_version_is_not_shipped(shop):
    def one(path, version):
        script = shop.write("versions", f"{version} {{ global: one; }};")
        return shop.library(path, "int one(void) { return 1; }", f"-Wl,--version-script={script}")

    one("host/libone.so", "ONE_1")
    wheel = needing(shop, one("newer/libone.so", "ONE_2"))
    assert "needs version ONE_2 of libone.so" in refusal(shop, wheel)
    shop.library("host/libone.so", "int one(void) { return 1; }", "-nostdlib")
    assert "needs version ONE_2 of libone.so" in refusal(shop, wheel, "--dry-run")


def test_two_wheels_cannot_share_an_output(shop):
    one = shop.library("host/libone.so")
    first = shutil.move(needing(shop, one), shop.write("other/README", "").parent)
    done = shop.wheelsmith("repair", first, needing(shop, one), expect=2, LD_LIBRARY_PATH="host")
    assert "would become" in done.stderr


def large_wheel(shop):
    noise = shop.write("noise", os.urandom(8 << 20))
    code = f'asm(".data\\n.incbin \\"{noise}\\"\\n.text"); int one(void) {{ return 1; }}'
    return needing(shop, shop.library("host/libone.so", code), tag=f"cp312-cp312-{HOST_LEVEL}_{MACHINE}")


def test_a_full_disk_leaves_nothing_behind(shop):
    wheel = large_wheel(shop)
    before = wheel.read_bytes()
    done = shop.run("prlimit", "--fsize=4000000", BINARY, "repair", wheel, expect=2, LD_LIBRARY_PATH="host")
    assert "cannot write" in done.stderr
    assert [*shop.folder.glob("wheelhouse/*"), *shop.folder.glob("cache/packed/*")] == []
    assert wheel.read_bytes() == before


def test_a_kill_leaves_a_whole_wheel_or_none(shop):
    wheel = large_wheel(shop)
    whole = repair(shop, wheel).read_bytes()
    outcomes = set()
    for milliseconds in (5, 15, 25, 35, 50, 70, 100, 30_000):
        variables = shop.environment | {"LD_LIBRARY_PATH": "host", "WHEELSMITH_CACHE": f"cache{milliseconds % 2}"}
        with subprocess.Popen([BINARY, "repair", wheel], cwd=shop.folder, env=variables) as process:
            try:
                process.wait(milliseconds / 1000)
            except subprocess.TimeoutExpired:
                process.kill()
        outcomes.add(process.returncode)
        assert [path.read_bytes() for path in shop.folder.glob("wheelhouse/*.whl")] in ([], [whole])
    assert outcomes == {0, -signal.SIGKILL}


def test_an_unrelated_file_of_the_same_name_does_not_stand_in_for_a_library(shop):
    two = shop.library("two.so", calls("one", "two"), shop.library("host/libone.so"))
    files = {"pkg/two.so": two, "pkg/tests/libone.so": shop.library("data/libone.so", "int other(void) { return 0; }")}
    assert shop.call(installed(shop, files) / "pkg/two.so", "two") == 2


def test_an_exclusion_may_name_a_path(shop):
    wheel = needing(shop, shop.library("host/libone.so"), name="Pkg")
    done = shop.wheelsmith("repair", wheel, f"--exclude={shop.folder}/host/*", LD_LIBRARY_PATH="host")
    assert done.stderr == ""
    assert any(name.startswith("Pkg/lib/libone-") for name in members(repair(shop, wheel, "-L/lib")))


def test_data_never_makes_a_file_and_a_folder_of_one_path(shop):
    wheel, table = needing(shop, shop.library("host/libone.so")), shop.write("data/table", "1")
    assert "pkg/__init__.py is a file" in refusal(shop, wheel, "--data=data=pkg/__init__.py", expect=2)
    assert members(repair(shop, wheel, f"--data={table}=pkg"))["pkg/table"] == b"1"


def test_a_plug_in_is_bundled_under_its_soname(shop):
    wheel = needing(shop, shop.library("host/libone.so"))
    shop.library("host/libplug.so.1").with_suffix("").symlink_to("libplug.so.1")
    assert "pkg.libs/libplug.so.1" in members(repair(shop, wheel, "--plug-in=libplug.so*"))


def test_options_that_match_nothing_are_reported(shop):
    wheel = needing(shop, shop.library("host/libone.so"))
    options = ["--keep-name=libon.so", "--keep-name=libone.so", "--bundle-host=libz.so.1", "--keep-rpath=/opt/*"]
    notes = shop.wheelsmith("repair", wheel, *options, LD_LIBRARY_PATH="host").stderr
    assert [line.split()[1] for line in notes.splitlines() if "matches nothing" in line] == [
        "'libon.so'", "'libz.so.1'", "'/opt/*'"
    ]  # fmt: skip
