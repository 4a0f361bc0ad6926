"""`slim`, judged by the bytes that it keeps and by the vendors' own tools."""

import hashlib
import json
import random
import struct
import zipfile
import zlib

import pytest
from fat_binaries import cuda_container, cuda_entry, hip_bundle, library_with, relocatable_library
from publishing import write_manifest
from servers import find_nvcc
from workshop import TOOLS, manifest_of, sha256

HOST = "host-x86_64-unknown-linux-gnu-"


def slim(shop, wheel, arch, *more, **options):
    done = shop.wheelsmith("slim", wheel, "--arch", arch, *more, **options)
    return [shop.folder / line for line in done.stdout.splitlines()]


def member(wheel, name):
    with zipfile.ZipFile(wheel) as archive:
        return archive.read(name)


def section(shop, wheel, name, path="pkg/kernels.so"):
    library = shop.write("extracted.so", member(wheel, path))
    shop.run("objcopy", "-O", "binary", f"--only-section={name}", library, "section")
    return (shop.folder / "section").read_bytes()


@pytest.mark.parametrize(
    ("images", "arch", "kept"),
    [
        ("sm_80 sm_90 sm_100 compute_100", "sm_90", "sm_90"),
        ("sm_80 sm_90 sm_90a compute_90", "9.0", "sm_90 sm_90a"),
        ("sm_80 sm_90 sm_90a", "sm_90a", "sm_90 sm_90a"),
        ("sm_75 sm_80 sm_89 sm_90", "sm_80", "sm_80 sm_89"),
        ("sm_80 sm_86 sm_90", "sm_89", "sm_86"),
        ("sm_90 sm_100a sm_100f", "sm_103", "sm_100f"),
        ("sm_80 compute_75 compute_80 compute_90a", "sm_120", "compute_80"),
        ("sm_75 sm_80 compute_80 sm_90", "8.0+PTX", "sm_80 compute_80"),
        ("sm_75 sm_80 sm_90 compute_90", "sm_80+sm_120", "sm_80 compute_90"),
        ("sm_75 sm_80 sm_86 compute_80 sm_90", "sm_87", "sm_80 sm_86 compute_80"),
    ],
)
def test_what_the_gpu_was_given_stays_byte_for_byte(shop, images, arch, kept):
    before = cuda_container(*images.split())
    (wheel,) = slim(shop, shop.wheel({"pkg/kernels.so": library_with(shop, before, before)}), arch)
    assert section(shop, wheel, ".nv_fatbin") == cuda_container(*kept.split()).ljust(len(before), b"\0") * 2


def test_what_is_left_alone(shop):
    usual, other_gpus = cuda_container("sm_80", "sm_90"), cuda_container("sm_100a", "sm_120a")
    unknown = cuda_container("sm_80", "sm_90", "lto_90")
    vendors = library_with(shop, usual, name="libcublas.so.13")
    files = {"pkg/kernels.so": library_with(shop, usual, other_gpus, unknown), "pkg.libs/libcublas.so.13": vendors}
    done = shop.wheelsmith("slim", shop.wheel(files), "--arch=sm_90")
    wheel = shop.folder / done.stdout.strip()
    code = section(shop, wheel, ".nv_fatbin")
    assert code[len(usual) :] == cuda_container("sm_100a").ljust(len(other_gpus), b"\0") + unknown
    assert member(wheel, "pkg.libs/libcublas.so.13") == vendors.read_bytes()
    assert all(words in done.stderr for words in ("never edited", "unknown kind", "has not been run on an NVIDIA GPU"))
    own_wheel = shop.wheel({"nvidia/libcublas.so.13": vendors}, name="nvidia_cublas")
    assert "no code of its own" in shop.wheelsmith("slim", own_wheel, "--arch=sm_90", expect=1).stderr


@pytest.mark.parametrize(
    ("local", "arch", "new"),
    [
        ("", "sm_90", "sm90"),
        ("+cu130", "sm_80+sm_90", "cu130.sm80.sm90"),
        ("+cu130.sm80.sm90", "8.0", "cu130.sm80"),
        ("+cu130torch2.12", "sm_90", "cu130.sm90torch2.12"),
        ("+torch2.12", "sm_90", "sm90torch2.12"),
    ],
)
def test_the_local_version_gains_the_target(shop, local, arch, new):
    files = {"pkg/kernels.so": library_with(shop, cuda_container("sm_75", "sm_80", "sm_90"))}
    (wheel,) = slim(shop, shop.wheel(files, version="1.0" + local), arch)
    assert wheel.name.startswith(f"pkg-1.0+{new}-")
    assert shop.checks(wheel) == set()
    assert (shop.install(wheel) / f"pkg-1.0+{new}.dist-info").is_dir()


def test_the_manifest_and_the_gate(shop):
    parent = shop.wheel({"pkg/kernels.so": library_with(shop, cuda_container("sm_80", "sm_90"))}, version="1.0+cu130")
    cell = {"id": "cu130-cp312", "variant": "cu130", "targets": ["sm_80", "sm_90"], "channel": "cu130"}
    write_manifest(shop, parent, {"ok": True}, cell=cell)
    shop.wheelsmith("publish", parent, "--to=./index")
    wheels = slim(shop, parent, "sm_80,sm_90")
    assert [sha256(it) for it in slim(shop, parent, "sm_80,sm_90", "-w", "again", "-j1")] == list(map(sha256, wheels))
    manifest = manifest_of(wheels[1])
    assert (manifest["parent"]["sha256"], manifest["test_runs"]) == (sha256(parent), [])
    assert (manifest["parent"]["targets"], manifest["channel"]) == (["sm_90"], "cu130.sm90")
    assert "no test result" in shop.wheelsmith("publish", wheels[1], "--to=./index", expect=1).stdout
    assert shop.checks(wheels[1], "--arch=sm_80") == {"gpu/code-missing"}


def test_refusals_write_nothing_for_that_wheel(shop):
    wheel = shop.wheel({"pkg/kernels.so": library_with(shop, cuda_container("sm_90", "sm_100"))})
    done = shop.wheelsmith("slim", wheel, "--arch=sm_80,gfx950,sm_90", expect=1)
    assert f"{wheel.name}: it has no code of its own for sm_80; it has sm_90, sm_100" in done.stderr
    (slimmed,) = shop.folder.glob("wheelhouse/*.whl")
    assert "alone already" in shop.wheelsmith("slim", slimmed, "--arch=sm_90", expect=1).stderr
    assert "is no GPU" in shop.wheelsmith("slim", wheel, "--arch=cpu", expect=2).stderr
    assert "--arch" in shop.wheelsmith("slim", wheel, expect=2).stderr
    wheel.write_bytes(wheel.read_bytes()[:-30])
    assert wheel.name in shop.wheelsmith("slim", wheel, "--arch=sm_100", expect=1).stderr


def code_for(target):
    return random.Random(target).randbytes(3000) * 20


def bundler(shop, targets, *options, **variables):
    ids = [HOST, *(f"hipv4-amdgcn-amd-amdhsa--{target}" for target in targets)]
    shop.run(TOOLS / "clang-offload-bundler", "--type=bc", "--targets=" + ",".join(ids), *options, **variables)


def real_bundle(shop, targets, form):
    inputs = [shop.write("host", b""), *(shop.write(f"code{n}", code_for(it)) for n, it in enumerate(targets))]
    options = ["--bundle-align=4096", "--output=bundle", *(f"--input={file}" for file in inputs)]
    compress = ["--compress"] if form.startswith("zstd") else []
    bundler(shop, targets, *options, *compress, COMPRESSED_BUNDLE_FORMAT_VERSION=form[-1] if compress else "3")
    bundle = (shop.folder / "bundle").read_bytes()
    if form == "zlib":
        packed = zlib.compress(bundle)
        header = struct.pack("<4sHHII", b"CCOB", 2, 0, 24 + len(packed), len(bundle))
        return header + hashlib.md5(bundle).digest()[:8] + packed
    return bundle


@pytest.mark.parametrize("form", ["plain", "zstd 2", "zstd 3", "zlib"])
def test_hip_bundles_as_clang_reads_them(shop, form):
    kept = ["gfx942:xnack+", "gfx942:xnack-"]
    bundle = real_bundle(shop, ["gfx90a", kept[0], "gfx950", kept[1]], form)
    length = len(bundle)
    bundle = bundle.ljust(-len(bundle) % 4096 + len(bundle), b"\0")
    parent = shop.wheel({"pkg/kernels.so": library_with(shop, bundle, bundle)}, version="1.0+gfx90a.gfx942.gfx950")
    (wheel,) = slim(shop, parent, "gfx942")
    assert (wheel.name.split("-")[1], shop.audit(wheel)["wheels"][0]["gpu_targets"]) == ("1.0+gfx942", ["gfx942"])
    second = section(shop, wheel, ".hip_fatbin")[len(bundle) :]
    shop.write("slimmed", second[:length])
    outputs = [f"--output=out{n}" for n in range(3)]
    bundler(shop, kept, "--unbundle", "--input=slimmed", *outputs)
    assert [(shop.folder / f"out{n}").read_bytes() for n in (1, 2)] == list(map(code_for, kept))
    listing = shop.run(TOOLS / "clang-offload-bundler", "--type=bc", "--list", "--input=slimmed").stdout
    assert (len(listing.split()), code_for("gfx950")[:3000] in second) == (3, False)
    if form == "zlib":
        assert hashlib.md5(zlib.decompressobj().decompress(second[24:])).digest()[:8] == second[16:24]


def test_data_for_other_gpus_goes(shop):
    stays = ["pkg/rocblas/library/TensileLibrary_lazy_gfx950.dat", "pkg/rocblas/library/fallback.dat"]
    stays += ["pkg/tuning_gfx942.json", "pkg/gfx942.py", "pkg/.kpack/blas_gfx950.kpack"]
    goes = ["pkg/rocblas/library/TensileLibrary_lazy_gfx942.dat", "pkg/share/miopen/db/gfx90a68.db"]
    goes += ["pkg/.kpack/blas_gfx942.kpack", "pkg/lib/aotriton.images/amd-gfx942/flash.aks2"]
    files = {"pkg/kernels.so": library_with(shop, real_bundle(shop, ["gfx942", "gfx950"], "plain"))}
    for target, folder in [("gfx942", goes), ("gfx950", stays)]:
        name = f"pkg/kernel{len(files)}.hsaco"
        files[name] = loose_kernel(target)
        folder.append(name)
    (wheel,) = slim(shop, shop.wheel(dict.fromkeys(stays + goes, "x") | files), "gfx950-dcgpu")
    with zipfile.ZipFile(wheel) as archive:
        assert set(archive.namelist()) & set(stays + goes) == set(stays)


@pytest.mark.parametrize(("arch", "kept"), [("gfx1201", {"gfx120x"}), ("gfx1100", {"gfx110x", "gfx11xx"})])
def test_the_x_in_a_folders_name_is_a_wildcard(shop, arch, kept):
    names = ("gfx942", "gfx110x", "gfx11xx", "gfx120x")
    files = {f"pkg/aotriton.images/amd-{name}/flash.aks2": name for name in names}
    (wheel,) = slim(shop, shop.wheel(files | {"pkg/kernels.so": library_with(shop, hip_bundle(arch))}), arch)
    with zipfile.ZipFile(wheel) as archive:
        assert {files[name] for name in archive.namelist() if name in files} == kept


@pytest.mark.parametrize(
    ("arch", "own", "runtime"),
    [("sm_90", "sm_90", "sm_90"), ("9.0+PTX", "sm_90 compute_90", "sm_80 sm_90 sm_120 compute_120")],
)
def test_relocatable_code_keeps_what_a_link_on_loading_needs(shop, arch, own, runtime):
    units = [cuda_container("sm_80", "sm_90", "compute_90"), cuda_container("sm_80", "sm_90", "sm_120", "compute_120")]
    library = relocatable_library(shop, cuda_container("sm_80", "sm_90"), *units)
    (wheel,) = slim(shop, shop.wheel({"pkg/kernels.so": library}), arch)
    kept = [cuda_container(*it.split()).ljust(len(unit), b"\0") for it, unit in zip((own, runtime), units, strict=True)]
    assert section(shop, wheel, "__nv_relfatbin") == b"".join(kept)
    assert shop.checks(wheel, "--arch", arch) == set()


def loose_kernel(target):
    flags = {"gfx942": 0x4C, "gfx950": 0x4F}[target]
    return struct.pack(
        "<4sBBBBB7xHHIQQQIHHHHHH", b"\x7fELF", 2, 1, 1, 64, 3, 3, 224, 1, 0, 0, 0, flags, 64, 56, 0, 64, 0, 0
    )


@pytest.mark.toolchains
@pytest.mark.parametrize("compression", ["none", "speed", "size"])
def test_cuobjdump_prints_the_same_code(builder, compression):
    for name in "ab":
        builder.write(f"{name}.cu", f"__global__ void {name}(float* x) {{ *x = sinf(*x); }}")
    targets = [f"-gencode=arch=compute_{it},code=sm_{it}" for it in ("80", "90", "90a")]
    options = ["-shared", "-Xcompiler=-fPIC", f"--compress-mode={compression}", "-Xfatbin=-compress-all"]
    builder.run(
        find_nvcc(), *targets, *options[: 3 if compression == "none" else 4], "a.cu", "b.cu", "-o", "kernels.so"
    )
    (wheel,) = slim(builder, builder.wheel({"pkg/kernels.so": builder.folder / "kernels.so"}), "sm_90")
    after = builder.install(wheel) / "pkg/kernels.so"

    def code(library, *options):
        return builder.run(TOOLS / "cuobjdump", "-sass", *options, library, PATH=str(TOOLS)).stdout

    assert code(after) == code(after, "-arch=sm_90") == code("kernels.so", "-arch=sm_90") != code("kernels.so")
    assert code(after).count("Function :") == 4
    builder.run("python3", "-c", f"import ctypes; ctypes.CDLL({str(after)!r})")


def test_inspect_the_page_and_the_budget_tell_the_same_sizes(shop):
    images = ("sm_80", "sm_90", "sm_100")
    files = {"pkg/kernels.so": library_with(shop, cuda_container(*images, size=1_000_000))}
    files["pkg.libs/libbig.so"] = library_with(
        shop, cuda_entry("sm_75", size=500_000), name="libbig.so", section=".blob"
    )
    wheels = [shop.wheel(files, tag=f"cp3{it}-cp3{it}-manylinux_2_28_x86_64") for it in (11, 12)]
    inspection = json.loads(shop.wheelsmith("inspect", wheels[0], "--format=json").stdout)
    assert [(it["target"], it["size"]) for it in inspection["gpu_sizes"]] == [(it, 1_000_064) for it in images]
    savings = {(it["kind"], it["target"]): it["bytes"] for it in inspection["savings"]}
    (slimmed,) = slim(shop, wheels[0], "sm_90")
    assert savings["slim", "sm_90"] == pytest.approx(wheels[0].stat().st_size - slimmed.stat().st_size, rel=0.05)
    assert savings["split", None] == pytest.approx(500_000, rel=0.05)
    assert "slim --arch sm_90" in shop.wheelsmith("inspect", wheels[0]).stdout
    (finding,) = shop.audit(wheels[0], "--max-size=1MB", "--select=archive/too-large")["findings"]
    assert "about 2.0 MB would be saved by slim --arch sm_90" in finding["message"]

    other = shop.wheel(
        files | {"pkg/kernels.so": library_with(shop, cuda_container("sm_80"))}, tag="cp313-cp313-manylinux_2_28_x86_64"
    )
    page = shop.wheelsmith("audit", *wheels, other, "--format=html", expect=None).stdout
    assert (page.count("<section"), page.count("slim --arch sm_90"), page.count("Megabytes by GPU target")) == (2, 1, 2)
    assert all(f'id="wheel-{n}"' in page for n in range(3))
