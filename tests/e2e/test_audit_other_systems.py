import pytest

CODE = "int PyUnicode_New(void); int one(void) { return PyUnicode_New(); }"


def mach_o(shop, target, code="int one(void) { return 1; }"):
    flags = [f"--target={target}", "-fuse-ld=lld", "-nostdlib", "-shared", "-Wl,-undefined,dynamic_lookup"]
    shop.run("clang", shop.write("one.c", code), *flags, "-o", "one.dylib")
    return (shop.folder / "one.dylib").read_bytes()


def pe(shop, cpu):
    flags = [f"--target={cpu}-windows-msvc", "-fuse-ld=lld", "-nostdlib", "-shared", "-Wl,-noentry"]
    shop.run("clang", shop.write("one.c", "int one(void) { return 1; }"), *flags, "-o", "one.dll")
    return (shop.folder / "one.dll").read_bytes()


@pytest.mark.parametrize(
    ("target", "platform", "check"),
    [
        ("arm64-apple-macos14", "macosx_14_0_arm64", None),
        ("arm64-apple-macos14", "macosx_11_0_arm64", "tag/system-too-new"),
        ("x86_64-apple-macos11", "macosx_11_0_arm64", "tag/wrong-system"),
        ("arm64-apple-macos11", "macosx_10_9_universal2", "tag/wrong-system"),
        ("arm64-apple-macos11", "manylinux_2_28_aarch64", "tag/wrong-system"),
    ],
)
def test_macos(shop, target, platform, check):
    wheel = shop.wheel({"pkg/m.cpython-312-darwin.so": mach_o(shop, target)}, tag=f"cp312-cp312-{platform}")
    assert shop.checks(wheel) == {check} - {None}


@pytest.mark.parametrize(("cpu", "checks"), [("x86_64", set()), ("i686", {"tag/wrong-system"})])
def test_windows(shop, cpu, checks):
    assert shop.checks(shop.wheel({"pkg/m.pyd": pe(shop, cpu)}, tag="cp312-cp312-win_amd64")) == checks


def test_the_stable_abi_holds_on_macos_too(shop):
    wheel = shop.wheel({"pkg/m.abi3.so": mach_o(shop, "arm64-apple-macos11", CODE)}, tag="cp310-abi3-macosx_11_0_arm64")
    assert "PyUnicode_New" in shop.only_finding("abi3/unstable-symbol", wheel)["message"]


def test_a_malformed_binary(shop):
    assert shop.checks(shop.wheel({"pkg/m.pyd": b"MZ" + bytes(200)}, tag="cp312-cp312-win32")) == {
        "tag/unreadable-binary"
    }


def test_the_elf_checks_stand_aside(shop):
    helper = shop.library("helper.so", "", "-Wl,-rpath,/build,-z,execstack")
    report = shop.audit(shop.wheel({"pkg/remote/helper.so": helper}, tag="py3-none-win_amd64"))
    assert (report["findings"], report["wheels"][0]["platform"]) == ([], None)
