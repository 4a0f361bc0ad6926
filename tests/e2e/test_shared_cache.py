"""`build --shared-cache`, on real stores that listen only on loopback."""

import os
import shutil
import socket
import threading
import time
from contextlib import contextmanager
from urllib.parse import quote

import pytest
from many_files import COUNT, on_a_new_machine, use_of, with_many_files
from project import Project
from servers import PASSWORD, find_nginx, free_port, serving
from workshop import CACHE, MACHINE, TOOLS, sha256

ALL = COUNT + 1
NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off; client_max_body_size 0;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server {{
    listen 127.0.0.1:{port}; root .;
    dav_methods PUT; create_full_put_path on;
    location / {{ limit_except GET {{ auth_basic cache; auth_basic_user_file users; }} }}
  }}
}}
"""


@contextmanager
def nginx(shop):
    """Anyone may read it, and only one user may write."""
    port = free_port()
    shop.write("nginx/users", f"builder:{{PLAIN}}{PASSWORD.replace(':', '')}\n")
    settings = shop.write("nginx/nginx.conf", NGINX.format(port=port))
    command = [find_nginx(), "-p", settings.parent, "-c", settings, "-e", "stderr"]
    with serving(command, port, settings.parent / "log"):
        yield f"http://builder:{quote(PASSWORD.replace(':', ''), safe='')}@127.0.0.1:{port}/objects"


@pytest.fixture
def store(request, shop, outside_tools):
    """The address of an empty store of the kind that the test names."""
    if request.param == "folder":
        yield "objects"
    elif request.param == "s3":
        request.getfixturevalue("s3")
        yield "s3://wheels/objects"
    elif request.param == "http":
        with nginx(shop) as address:
            yield address
    else:
        port = free_port()
        command = [outside_tools / "redis-server", "--bind", "127.0.0.1", "--port", port, "--requirepass", PASSWORD]
        with serving([*command, "--save", ""], port, shop.folder / "redis.log"):
            yield f"redis://:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/3"


@pytest.mark.parametrize("store", ["folder", "http", "redis", "s3"], indirect=True)
def test_another_machine_gets_every_object_and_no_step_sees_a_credential(project, shop, store):
    with_many_files(project)
    project.recipe("[build]\nnetwork = false\nsteps = ['env', 'ccache --show-config']")
    read_only = on_a_new_machine(project, "--shared-cache-read-only", WHEELSMITH_SHARED_CACHE=store)
    assert (use_of(read_only), read_only["compile"]["shared_cache"]["stored"]) == ((0, ALL), 0)
    assert use_of(on_a_new_machine(project, f"--shared-cache={store}")) == (0, ALL)
    first = sha256(project.wheels()[0])
    cell = on_a_new_machine(project, WHEELSMITH_SHARED_CACHE=store, WHEELSMITH_SHARED_CACHE_READ_ONLY="1")
    assert (use_of(cell), cell["warnings"], sha256(project.wheels()[0])) == ((ALL, 0), [], first)
    assert "secret" not in str(cell)
    shop.run("grep", "-rlE", "(#|%23|KEY=)secret", *shop.folder.glob("machine-*"), "wheelhouse", expect=1)


@pytest.mark.parametrize("store", ["http", "redis"], indirect=True)
def test_a_wrong_password_costs_only_time(project, store):
    (cell,) = project.cells("--until=audit", f"--shared-cache={store.replace('secret', 'guessed')}")
    assert ("which costs only time" in cell["warnings"][0], project.answer()) == (True, 41)
    assert "guessed" not in str(cell)


def hang_up(listener):
    while True:
        try:
            listener.accept()[0].close()
        except OSError:
            return


@pytest.mark.parametrize("scheme", ["http", "redis"])
def test_a_store_that_is_down_costs_only_time(project, scheme):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=hang_up, args=[listener], daemon=True).start()
        for port in (listener.getsockname()[1], free_port()):
            cell = on_a_new_machine(project, f"--shared-cache={scheme}://127.0.0.1:{port}")
            assert ("could not always be read" in cell["warnings"][0], project.answer()) == (True, 41)


def test_a_store_that_stops_answering_does_not_hold_up_a_deadline(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def refuse_the_first():
            with listener.accept()[0] as client:
                client.recv(4096)
                client.sendall(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")

        project.build("--until=compile")  # This leaves the files' costs, which a stopped run sends to the store.
        project.write("answer.c", "int answer(void) { return 7; }")
        threading.Thread(target=refuse_the_first, daemon=True).start()
        start = time.monotonic()
        done = project.build("--deadline=6", f"--shared-cache=http://127.0.0.1:{listener.getsockname()[1]}", expect=75)
    assert time.monotonic() - start < 12
    assert "No new file was compiled" in done.stdout


def test_a_useless_store_is_named(project):
    with_many_files(project)
    shard = project.build("--shard=1/2", f"--shared-cache=http://127.0.0.1:{free_port()}")
    assert "shard 1/2 could not store all its objects" in shard.stdout
    assert "typo does not exist" in project.build("--shared-cache=typo", "--shared-cache-read-only").stderr


@pytest.mark.parametrize("damage", ["cut", "swapped"])
def test_a_damaged_store_gives_no_wrong_object_and_is_mended(project, shop, damage):
    with_many_files(project)
    on_a_new_machine(project, "--shared-cache=objects")
    entries = sorted(shop.folder.glob("objects/??/*"))
    contents = [entry.read_bytes() for entry in entries]
    for number, entry in enumerate(entries):
        entry.write_bytes(contents[number][:-9] if damage == "cut" else contents[number - 1])
    cell = on_a_new_machine(project, "--shared-cache=objects")
    assert (use_of(cell), project.answer()) == ((0, ALL), 21)
    assert "has damaged entries, which were not used" in cell["warnings"][0]
    assert use_of(on_a_new_machine(project, "--shared-cache=objects")) == (ALL, 0)


def test_what_a_machine_compiled_earlier_reaches_the_store(project):
    with_many_files(project)
    project.build("--until=compile")
    project.write("tiny/more.py", "")
    assert use_of(project.cells("--until=compile", "--shared-cache=objects")[0]) == (ALL, 0)
    assert use_of(on_a_new_machine(project, "--shared-cache=objects")) == (ALL, 0)


def test_a_hit_notices_a_header_that_changes_or_shadows_another(project):
    with_many_files(project)
    for header, base in [("second", 1), ("second", 2), ("first", 3), ("first", 1)]:
        project.write(f"{header}/base.h", f"#define BASE {base}\n")
        on_a_new_machine(project, "--shared-cache=objects")
        assert project.answer() == 15 + 6 * base


def test_a_ccache_that_cannot_share_is_passed_over(project, shop):
    (shop.folder / "bin/ccache").unlink()
    shop.write("bin/ccache", "#!/bin/sh\necho ccache version 4.7.5\n").chmod(0o755)
    shop.environment = os.environ | {"WHEELSMITH_CACHE": str(CACHE), "CCACHE_DIR": str(shop.folder / "ccache")}
    shop.environment["PATH"] = f"{shop.folder / 'bin'}:{os.environ['PATH']}"
    (cell,) = project.cells("--until=compile", "--shared-cache=objects")
    (ccache,) = [tool for tool in cell["tools"] if tool["name"] == "ccache"]
    assert (ccache["origin"], "storage helper" in ccache["passed_over"][0]) == ("conda-forge", True)
    assert cell["compile"]["shared_cache"]["stored"] > 0


def test_sccache_is_passed_over_since_other_machines_would_miss(project, shop, outside_tools):
    (shop.folder / "bin/sccache").symlink_to(outside_tools / "sccache")
    for use in ((0, 1), (1, 0)):
        cell = on_a_new_machine(project, "--shared-cache=objects", WHEELSMITH_COMPILER_CACHE="sccache")
        assert (use_of(cell), "its keys hold this machine's paths" in str(cell["tools"])) == (use, True)


COMPILERS = {"sm_90": "nvcc", "gfx950": "hipcc -include hip/hip_runtime.h"}


@pytest.mark.toolchains
@pytest.mark.skipif(MACHINE != "x86_64", reason="ROCm is for x86_64")
@pytest.mark.parametrize("store", ["http", "redis", "s3"], indirect=True)
def test_kernels_come_from_each_store_with_the_network_cut(shop, store, outside_tools):
    project = Project(shop)
    shop.environment = shop.environment | os.environ | {"WHEELSMITH_CACHE": str(CACHE)}
    shop.environment["PATH"] += f":{TOOLS}:{outside_tools}"
    shop.write("configs/defaults.toml", 'matrix.python = ["3.12"]')
    project.write("kernel.cu", "__global__ void one(int* x) { *x = 1; }")
    for arch, compiler in COMPILERS.items():
        objects = []
        # A recipe in another folder has another tree.
        for place in ("here", "somewhere/else"):
            step = f"{compiler} -c $PWD/kernel.cu -o tiny/kernel.bin"
            shutil.copytree(project.folder, shop.folder / place / "project", dirs_exist_ok=True)
            shop.write(f"{place}/wheelsmith.toml", f"source.path = 'project'\nbuild.steps = ['{step}']")
            options = ["-r", place, f"--arch={arch}", "--until=compile", "--no-network", f"--shared-cache={store}"]
            (cell,) = project.cells(*options, CCACHE_DIR=str(shop.folder / place / arch))
            objects.append(sha256((shop.folder / cell["log"]).with_name("source") / "tiny/kernel.bin"))
        assert (use_of(cell), objects[0]) == ((2, 0), objects[1])
