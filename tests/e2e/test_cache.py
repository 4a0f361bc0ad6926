import fcntl
import json
import os
import pty
import subprocess

from repairing import members, needing, repair
from workshop import BINARY


def wheel_with_noise(shop, name, size=1_500_000):
    noise = shop.write("noise", os.urandom(size))
    code = f'asm(".data\\n.incbin \\"{noise}\\"\\n.text"); int one(void) {{ return 1; }}'
    return needing(shop, shop.library(f"host/lib{name}.so", code), name=name)


def sections(shop, *arguments):
    report = json.loads(shop.wheelsmith("cache", *arguments, "--format=json").stdout)
    return {name: section["entries"] for name, section in report["sections"].items()}


def test_the_limit_removes_what_has_gone_unused_longest(shop):
    def entries_after(wheel):
        repair(shop, wheel, WHEELSMITH_CACHE_LIMIT="4MB")
        return set(shop.folder.glob("cache/packed/*"))

    first, second, third = (wheel_with_noise(shop, name) for name in "xyz")
    (of_first,) = entries_after(first)
    (of_second,) = entries_after(second) - {of_first}
    entries_after(first)
    left = entries_after(third)
    assert (len(left), of_first in left, of_second in left) == (2, True, False)


def test_an_entry_under_another_key_is_not_handed_out(shop):
    wheels = [wheel_with_noise(shop, name) for name in "ab"]
    expected = [repair(shop, wheel).read_bytes() for wheel in wheels]
    one, other = shop.folder.glob("cache/packed/*")
    one.write_bytes(other.read_bytes())
    assert [repair(shop, wheel).read_bytes() for wheel in wheels] == expected


def test_runs_at_the_same_time_share_one_entry(shop):
    wheel = wheel_with_noise(shop, "a", 8_000_000)
    variables = shop.environment | {"LD_LIBRARY_PATH": "host"}
    runs = [subprocess.Popen([BINARY, "repair", wheel, f"-wout{n}"], cwd=shop.folder, env=variables) for n in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    assert len({path.read_bytes() for path in shop.folder.glob("out?/*.whl")}) == 1
    assert sections(shop) == {"packed": 1}


def test_pruning(shop):
    assert sections(shop) == sections(shop, "clear") == {}
    for age, name in enumerate(["conda/new-0123abcd/file", "work/a-0123abcd/file", "conda/old-0123abcd/file"]):
        os.utime(shop.write(f"cache/{name}", "x" * 1000), (0, 1_700_000_000 - age))
        shop.write(f"cache/.wheelsmith-entries/{name.removesuffix('/file')}", "")
    os.utime(shop.write("cache/conda/old-0123abcd.done", ""), (0, 0))
    foreign = shop.write("cache/debian/control", "kept")
    assert "3.0 kB" in shop.wheelsmith("cache").stdout
    assert sections(shop, "prune", "--max-size=2500") == {"conda": 1, "work": 1}
    assert [path.name for path in shop.folder.glob("cache/conda/*")] == ["new-0123abcd"]
    with shop.write("cache/locks/in-use", "").open() as as_a_build_does:
        fcntl.flock(as_a_build_does, fcntl.LOCK_SH)
        assert "is in use" in shop.wheelsmith("cache", "clear", expect=2).stderr
    assert sections(shop, "clear") == {}
    assert foreign.exists()


def test_only_what_wheelsmith_made_is_deleted(project, shop):
    names = [
        "work/run-20261230/results.csv",
        f"downloads/{'a' * 64}",
        "packed/lunch",
        "git/x/y",
        "git/x.lock",
        "ccache/mine",
    ]
    mine = {shop.write(f"cache/{name}", "mine") for name in names}
    project.build("--until=audit", CCACHE_DIR=str(shop.folder / "elsewhere"))
    repair(shop, wheel_with_noise(shop, "a"), WHEELSMITH_CACHE_LIMIT="1MB")
    shop.wheelsmith("cache", "prune", WHEELSMITH_CACHE_LIMIT="0")
    shop.wheelsmith("cache", "clear")
    left = {
        path
        for path in shop.folder.glob("cache/**/*")
        if path.is_file() and path.parent.name not in ("locks", "copies")
    }
    assert left == mine


def test_long_work_shows_a_bar_on_a_terminal(shop):
    one = shop.library("host/libone.so")
    wheel = needing(shop, one)
    os.truncate(one, 1 << 30)
    screen, terminal = pty.openpty()
    variables = shop.environment | {"LD_LIBRARY_PATH": "host"}
    subprocess.run([BINARY, "repair", wheel, "-j1"], cwd=shop.folder, env=variables, stderr=terminal, check=True)
    shown = b""
    while b"bundled" not in shown:
        shown += os.read(screen, 4096)
    assert b"of 1.07 GB, " in shown
    assert b" s left" in shown


def test_a_library_that_differs_in_one_byte_is_not_taken_for_the_cached_one(shop):
    wheel, library = wheel_with_noise(shop, "a"), shop.folder / "host/libcublas.so.13"
    data = bytearray((shop.folder / "host/liba.so").read_bytes().replace(b"liba.so", b"liby.so"))
    for value in (1, 2):
        data[770_000] = value
        library.write_bytes(data)
        repaired = repair(shop, wheel, "--plug-in", library.name)
        assert members(repaired)[f"a.libs/{library.name}"][770_000] == value
        assert sections(shop) == {"packed": 2}
