"""A build is judged by the record of what its compilers and linkers did."""

import json
import os
import re
import shutil
import tarfile

import pytest
from project import Project
from workshop import CACHE, MACHINE, TOOLS, manifest_of

on_x86 = pytest.mark.skipif(MACHINE != "x86_64", reason="the options are for x86_64")


def steps(*commands):
    return f"[build]\nsteps = {json.dumps(commands)}\n"


def compiled(project, *options, **variables):
    (cell,) = project.cells("--until=compile", *options, **variables)
    return cell


def commit(project, folder="project"):
    for command in ("init -q", "add .", "-c user.name=A -c user.email=a@example.org commit -qm one"):
        project.shop.run("git", "-C", folder, *command.split())


def test_each_call_is_recorded_whether_or_not_the_cache_served_it(project, shop):
    project.recipe(steps("cc --version", "! cc -c missing.c"))
    for result in ("miss", "hit"):
        compiled(project, "--from=compile")
        calls = [json.loads(file.read_text()) for file in sorted(shop.folder.glob("cache/work/*/*/*/calls/*.json"))]
        assert [(call["kind"], call["exit_code"], call["cache_result"]) for call in calls] == [
            ("query", 0, "not_asked"), ("compile", 1, "not_asked"), ("compile", 0, result), ("link", 0, "not_asked"),
        ]  # fmt: skip
        made = [output["path"].rpartition("/")[2] for call in calls for output in call["outputs"]]
        assert (made, calls[2]["sources"][0].endswith("/source/answer.c")) == (["answer.o", "libanswer.so"], True)
        assert calls[2]["peak_memory"] > 5_000_000
        assert 0 < calls[2]["cpu_seconds"] < 60


def test_what_compilers_read_outside_the_sources_is_an_input(project, shop):
    def archive(value):
        shop.write("part.c", f"int part(void) {{ return {value}; }}")
        shop.run("sh", "-c", "mkdir -p lib && gcc -fPIC -c part.c && ar rcs lib/libpart.a part.o")

    def answer():
        project.build("--until=audit")
        return project.answer()

    shop.write("second/term.h", "#define TERM 10")
    shop.write("options", f"-I{shop.folder}/first @{shop.folder}/more")
    shop.write("more", f"-I{shop.folder}/second -L{shop.folder}/lib -lpart -DMORE=100")
    shop.write("first/other.h", "")
    archive(1)
    project.write("answer.c", "#include <term.h>\nint part(void);\nint answer(void) { return part() + TERM + MORE; }")
    project.recipe(f'[env]\nTINY_FLAGS = "@{shop.folder}/options"')
    project.build("--until=compile")
    # The record is now that of a hit.
    assert compiled(project, "--from=compile")["compile_cache"]["hits"] == 1
    assert compiled(project)["status"] == "unchanged"
    shop.write("second/term.h", "#define TERM 20")
    assert answer() == 121
    shop.write("first/term.h", "#define TERM 30")
    assert answer() == 131
    archive(2)
    assert answer() == 132
    shop.write("more", (shop.folder / "more").read_text().replace("100", "200"))
    assert answer() == 232

    shop.write("first/term.h", "#error")
    project.build(expect=1)
    assert manifest_of(project.wheels()[0])["standing"] == "rebuilding"


@pytest.mark.parametrize(
    ("compiler", "directive", "content"),
    [
        ("g++", r"\t.incbin\t\"FILE\"", "{}"),
        ("clang++", r".include \"FILE\"", '.ascii "{}"\n'),
        ("g++", r'." "incbin" " \"FILE\"', "{}"),
        ("g++", ".byte VALUE", "--defsym VALUE=0x3{}"),
    ],
)
def test_what_only_the_assembler_reads_is_never_stale(project, shop, compiler, directive, content):
    file = shop.folder / "data"
    code = rf'__asm__(".section .rodata\nblob:\n{directive}\n.text");'.replace("FILE", str(file))
    answer = 'extern const char blob[] __attribute__((visibility("hidden")));\nint answer(void) { return *blob; }'
    project.write("answer.c", f"{code}\n{answer}")
    project.recipe(f'[env]\nTINY_FLAGS = "-Wa,@{file}"' if "VALUE" in directive else "")
    for digit in "12":
        file.write_text(content.format(digit))
        project.build("--until=audit", CXX=compiler)
        assert project.answer() == ord(digit)


def test_a_projects_own_ccache_does_not_come_between(project):
    project.recipe(steps("ccache cc -c answer.c -o other.o"))
    assert compiled(project)["compile_cache"] == {"hits": 0, "misses": 2, "uncached": {}}


@pytest.mark.parametrize("read", ["cp $FILE tiny/copy", "cc -E -P $FILE >tiny/copy"])
def test_from_outdates_a_compile_whose_input_was_edited_meanwhile(project, shop, read):
    shop.write("input.h", "1")
    name = f"{shop.folder}/input.h" if read.startswith("cp") else "$HOME/input.h"
    project.recipe(steps(read.replace("$FILE", name), "sleep 0.05; echo 2 >$HOME/input.h"))
    project.build("--until=compile")
    assert "refuses its wheel as outdated" in project.cells("--from=repair", "--until=audit")[0]["warnings"][0]
    assert manifest_of(project.wheels()[0])["standing"] == "rebuilding"


@on_x86
def test_the_builders_own_cpu_never_reaches_a_wheel(project):
    project.write("answer.c", "int wide(void);\nint answer(void) { return wide(); }")
    project.write("wide.c", "int wide(void) {\n#ifdef __SSE4_2__\nreturn 2;\n#endif\nreturn 1; }")
    project.write("probe.c", "")
    project.write("options", "-O2 -march=native")
    commands = steps("cc -march=native -c probe.c", "cc -fPIC @options -c wide.c", "ar rcs libwide.a wide.o")
    variables = '[env]\nTINY_FLAGS = "-L. -lwide"'
    project.recipe(commands + variables)
    (warning,) = project.cells("--until=audit")[0]["warnings"]
    assert ("(-march=native) in wide.c, and got -march=x86-64," in warning, project.answer()) == (True, 1)
    project.recipe(f'{commands}cpu_level = "x86-64-v2"\n{variables}')
    assert (project.cells("--until=audit")[0]["warnings"], project.answer()) == ([], 2)

    project.write("wide.c", "#ifndef __AVX__\n#error AVX is needed\n#endif")
    project.recipe(commands)
    assert "name one in build.cpu_level" in compiled(project, expect=1)["error"]
    project.recipe('[build]\ncpu_level = "-O3"')
    assert "wheelsmith.toml:4: '-O3' is no value of -march" in project.build(expect=2).stderr


def test_a_binary_that_the_build_did_not_link_is_refused_until_the_recipe_owns_it(project, shop):
    # It differs from the one that the build links only in its data.
    project.write("answer.c", 'const char* answer(void) { return "with the fix"; }')
    shop.library("released.so", 'const char* answer(void) { return "as released!"; }')
    commit(project)
    shutil.copy(shop.folder / "released.so", project.folder / "tiny/left_over.so")
    project.recipe(steps("cp ~/released.so tiny/fetched.so"))
    error = compiled(project, expect=1)["error"]
    assert re.search(r"not linked by this build.*: tiny/(fetched|left_over).so, tiny/(fetched|left_over).so\n", error)
    project.build("--from=repair", expect=1)
    project.recipe(steps("cp ~/released.so tiny/fetched.so") + 'prebuilt = ["tiny/fetched.so", "*/left_*"]')
    assert compiled(project)["status"] == "unchanged"


def test_naming_the_projects_own_folder_vouches_for_no_binary_in_it(project, shop):
    commit(project)
    shop.library("project/tiny/left_over.so")
    project.recipe(f'[env]\nTINY_FLAGS = "-I{{{{recipe_dir}}}} -I{project.folder}"')
    assert re.search("not linked by this build.*: tiny/left_over.so", compiled(project, expect=1)["error"])


@pytest.mark.parametrize(
    ("command", "linked"),
    [
        ("true", "left_over.o"),
        ("/usr/bin/gcc -fPIC -c wide.c", "wide.o"),
        ("/usr/bin/gcc -fPIC -c wide.c && ar rcs libwide.a wide.o", "libwide.a"),
    ],
)
def test_an_object_from_a_compiler_that_was_not_seen_is_refused(project, shop, command, linked):
    project.write("wide.c", "int wide(void) { return 1; }")
    commit(project)
    shop.run("gcc", "-fPIC", "-c", "wide.c", "-o", "left_over.o", cwd=project.folder)
    recipe = steps(command, f"cc -shared -Wl,-u,wide {linked} -o tiny/libwide.so")
    project.recipe(recipe)
    error = compiled(project, expect=1)["error"]
    assert f"nor a dependency: {linked}, linked into tiny/libwide.so\n" in error
    project.recipe(recipe + error.rpartition("set build.")[2])
    assert compiled(project)["status"] == "unchanged"


def test_outside_git_an_object_is_no_source(project, shop):
    shop.run("gcc", "-fPIC", "-c", shop.write("old.c", "int old = 1;"), cwd=project.folder)
    project.recipe(steps("cc -shared old.o -o tiny/liba.so", "cc -shared old.o answer.c -fPIC -o tiny/libb.so"))
    error = compiled(project, expect=1)["error"]
    assert sorted(json.loads(error.rpartition("build.prebuilt = ")[2])) == ["tiny/liba.so", "tiny/libb.so"]


def test_objects_may_be_edited_assembled_or_copied_from_what_is_declared(project, shop):
    for name in ("tracked", "archived", "packed", "named", "moved", "listed"):
        source = project.write(f"{name}.c", f'const char {name}[] = "{name}";')
        if name not in ("moved", "listed"):
            shop.run("gcc", "-fPIC", "-c", source)
            shop.run("ar", "rcs", f"lib{name}.a", f"{name}.o")
    for file in ("tracked.o", "libarchived.a"):
        shutil.copy(shop.folder / file, project.folder)
    shop.run("tar", "-czf", project.folder / "sdk.tgz", "libpacked.a")
    project.write("data.s", ".data\n.byte 1\n")
    commit(project)
    project.recipe(
        steps(
            "cc -g -fPIC -c moved.c -o moved.tmp && strip -g moved.tmp -o 1.o && ar rcs lib1.a 1.o",
            "cc -fPIC -S listed.c && as listed.s -o listed.o && /usr/bin/as data.s -o data.o",
            f"ar x libarchived.a && tar -xf sdk.tgz && cp {shop.folder}/libnamed.a $(cc -print-libgcc-file-name) .",
            "cc -shared -z noexecstack tracked.o archived.o listed.o data.o lib1.a libpacked.a libnamed.a libgcc.a"
            " -o tiny/libx.so",
        )
    )
    assert compiled(project)["warnings"] == []


@on_x86
def test_a_compiler_on_path_with_another_name_is_seen(project, shop):
    name = f"gcc-{shop.run('/usr/bin/gcc', '-dumpversion').stdout.strip()}"
    project.write("wide.c", "#ifdef __SSE4_2__\n#error native\n#endif\nint wide;")
    project.recipe(steps(f"{name} -march=native -fPIC -c wide.c", "cc -shared wide.o -o tiny/libwide.so"))
    assert "(-march=native) in wide.c" in compiled(project)["warnings"][0]


@on_x86
@pytest.mark.parametrize(
    "command", ["objcopy -I binary -O elf64-x86-64 $HOME/blob blob.o", "as -I $HOME blob.s -o blob.o"]
)
def test_what_binutils_embed_is_an_input(project, shop, command):
    project.write("blob.s", '.data\n.incbin "blob"\n')
    project.recipe(steps(command, "cc -shared -z noexecstack blob.o -o tiny/libblob.so"))
    for content in ("the first", "the second"):
        shop.write("blob", content)
        project.build("--until=audit")
        assert content.encode() in project.member("tiny/libblob.so")


def test_a_binary_may_be_edited_after_its_link_or_copied_from_what_is_declared(project, shop):
    for number, name in enumerate(("project/vendor.so", "prefix/lib/libdep.so", "named.so", "packed.so")):
        shop.write(name, "")
        shop.library(name, f"int value(void) {{ return {number}; }}")
    with tarfile.open(project.folder / "vendor.tar.gz", "w:gz") as archive:
        archive.add(shop.folder / "packed.so", "packed.so")
    commit(project)
    project.recipe(
        steps(
            "cc -g -shared -fPIC answer.c -Wl,-rpath,/build -o first.so && strip -s first.so -o tiny/renamed.so",
            f"echo 'file(RPATH_REMOVE FILE tiny/renamed.so)' >edit.cmake && {TOOLS}/cmake -P edit.cmake",
            "clang -O1 -shared -fPIC answer.c -o tiny/by_clang.so",
            "cc -O2 -fPIC -c answer.c -o other.o && ld -shared other.o -o tiny/by_ld.so",
            f"cp vendor.so $DEP/lib/libdep.so {shop.folder}/named.so tiny && tar -xf vendor.tar.gz -C tiny",
            'cp "$(cc -print-file-name=libatomic.so)" tiny',
        )
        + '[[dependency]]\nname = "dep"\nversion = "*"\nprovider = "system"\nprefix = "prefix"\nvariable = "DEP"'
    )
    assert compiled(project)["warnings"] == []


def test_a_submodule_that_is_empty_or_at_another_commit_is_explained(project, shop):
    def git(*words):
        shop.run("git", "-c", "protocol.file.allow=always", *words, cwd=project.folder)

    shop.write("other/value.h", "#define VALUE 1")
    commit(project, "other")
    project.write("answer.c", '#include "vendor/value.h"\nint answer(void) { return VALUE; }')
    git("init", "-q")
    git("submodule", "add", "-q", shop.folder / "other", "vendor")
    commit(project)
    assert compiled(project)["warnings"] == []
    project.write("vendor/value.h", "#define VALUE 2")
    commit(project, "project/vendor")
    assert "the submodule vendor is at another commit" in compiled(project)["warnings"][0]
    git("submodule", "deinit", "-f", "vendor")
    assert "note: the submodule vendor is not checked out; run `git submodule" in compiled(project, expect=1)["error"]


def test_a_kernel_source_that_the_package_names_and_lacks(project):
    project.write("tiny/jit.py", "SOURCES = ['csrc/topk.cu', 'shipped.cu', 'generated.cu']")
    project.write("csrc/topk.cu", "")
    project.write("tiny/shipped.cu", "")
    (warning,) = project.cells("--until=audit")[0]["warnings"]
    assert "the code names csrc/topk.cu, which the wheel lacks" in warning


@pytest.mark.parametrize("cmake", ["cmake", TOOLS / "cmake"])
@pytest.mark.parametrize("origin", ["URL {}/part.tar", "GIT_REPOSITORY {}/part.git\nGIT_TAG v1"])
def test_a_download_that_cmake_wants_is_answered_with_the_source_to_add(project, shop, server, cmake, origin):
    shop.write("served/part.git/value.h", "")
    commit(project, "served/part.git")
    shop.run("git", "-C", "served/part.git", "tag", "v1")
    shop.run("tar", "-C", "served", "-cf", "served/part.tar", "part.git")
    project.write(
        "CMakeLists.txt",
        f"""cmake_minimum_required(VERSION 3.24...4.0)\nproject(a NONE)\ninclude(FetchContent)
FetchContent_Declare(Some-Part {origin.format(server.url)})\nFetchContent_MakeAvailable(Some-Part)
file(COPY ${{some-part_SOURCE_DIR}}/value.h DESTINATION ${{CMAKE_SOURCE_DIR}}/tiny)""",
    )
    recipe = steps(f"{cmake} -S . -B objects")
    project.recipe(recipe)
    error = compiled(project, expect=1)["error"]
    source = re.search(r"\[\[extra_source]].*into = \S*", error, re.S)[0]
    project.recipe(recipe + source.replace(server.url, (shop.folder / "served").as_uri()))
    shop.wheelsmith("checksums", "--fill")
    project.build("--until=audit")
    assert project.member("tiny/value.h") == b""


@pytest.mark.toolchains
@on_x86
def test_a_gpu_cell_compiles_only_for_its_own_gpus(shop):
    project = Project(shop)
    shop.environment = os.environ | {"WHEELSMITH_CACHE": str(CACHE), "PATH": f"{os.environ['PATH']}:{TOOLS}"}
    shop.write("configs/defaults.toml", 'matrix.python = ["3.12"]')
    project.write("kernel.cu", "#ifdef __SSE4_2__\n#error native\n#endif\n__global__ void fill(int* x) { *x = 1; }")
    project.write("targets", "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90")
    command = (
        "nvcc -G --no-compress --options-file targets -Xcompiler=-fPIC,-march=native -shared kernel.cu -o tiny/libk.so"
    )

    # Many projects find the toolkit like this.
    command = f"test -e $(dirname $(which nvcc))/../include/cuda_runtime.h && {command}"

    def build(recipe):
        project.recipe(recipe)
        cell = compiled(project, "--arch=sm_90")
        library = (shop.folder / cell["log"]).parent / "source/tiny/libk.so"
        return cell["warnings"], set(re.findall(rb"sm_[89]0", library.read_bytes()))

    (native, debug, cut), targets = build(steps(command))
    assert ("-march=x86-64" in native, "kernel.cu were compiled with -G" in debug) == (True, True)
    assert ("code for sm_80, which a wheel for sm_90 does not need" in cut, targets) == (True, {b"sm_90"})
    assert build(steps(command) + "cut_targets = false")[1] == {b"sm_80", b"sm_90"}

    fixed = steps("nvcc -arch=sm_80 --no-compress -Xcompiler=-fPIC -shared kernel.cu -o tiny/libk.so")
    (warning,), targets = build(fixed)
    assert (targets, build(f"{warning.rpartition(' set ')[2]}\n{fixed}".replace("env.", "[env]\n"))[1]) == (
        {b"sm_80"},
        {b"sm_90"},
    )

    for search in ("", "find_package(CUDAToolkit REQUIRED)"):
        head = f"cmake_minimum_required(VERSION 3.24)\nproject(a C)\n{search}\n"
        project.write("CMakeLists.txt", head + 'option(A_FAST "Use CUDA" OFF)')
        project.recipe(steps("cmake -S . -B objects -G Ninja", "false"))
        progress = project.build("--arch=sm_90", expect=1).stderr
        assert re.search("CMake configured the project with no GPU compiler.*-DA_FAST=ON", progress, re.S)
