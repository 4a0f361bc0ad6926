"""Wheel variants, from `retag --as-variants` to what real installers choose."""

import json
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from fat_binaries import cuda_container, hip_bundle, library_with
from publishing import UNTESTED, kill_again_and_again, publish, start, write_manifest
from workshop import INFO, PORTABLE, last_run, sha256

ZSTD = 0x8000


def gpu_wheel(shop, local, *containers, version="1.0", needs=(), **options):
    files = {"pkg/__init__.py": f"KIND = {local!r}"}
    if containers:
        files["pkg/kernels.so"] = library_with(shop, *containers)
    for name in needs:
        files[f"pkg.libs/{name}"] = shop.library(name)
    return shop.wheel(files, version=f"{version}+{local}", **options)


def as_variant(shop, wheel, **options):
    return shop.folder / shop.wheelsmith("retag", wheel, "--as-variants", **options).stdout.strip()


def description(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return json.loads(archive.read(f"{INFO}/variant.json"))


def nvidia(driver, *targets):
    return {"nvidia": {"cuda_version_lower_bound": [driver]} | ({"sm_arch": sorted(targets)} if targets else {})}


@pytest.mark.parametrize(
    ("containers", "needs", "label", "properties"),
    [
        ([], [], "null", {}),
        ([cuda_container("sm_80", "sm_90")], [], "cu110_sm80_sm90", nvidia("11.0", "80_real", "90_real")),
        ([cuda_container("sm_90a")], ["libcudart.so.12"], "cu120_sm90", nvidia("12.0", "90_real")),
        ([cuda_container("sm_90", flags=ZSTD)], ["libcudart.so.12"], "cu124_sm90", nvidia("12.4", "90_real")),
        ([cuda_container("sm_90", version=(1, 8))], [], "cu130_sm90", nvidia("13.0", "90_real")),
        ([cuda_container("sm_100", version=(1, 8))], [], "cu128_sm100", nvidia("12.8", "100_real")),
        ([cuda_container("compute_90", version=(8, 8))], [], "cu129_ptx90", nvidia("12.9", "90_virtual")),
        ([cuda_container("sm_80")] * 2 + [cuda_container("sm_90a")], [], "cu110_sm80", nvidia("11.0", "80_real")),
        ([cuda_container("sm_100f")], [], "cu129_sm100", nvidia("12.9", "100_real")),
        ([], ["libcudart.so.13"], "cu130", nvidia("13.0")),
        ([hip_bundle("gfx942:xnack+", "gfx950")], [], "gfx942_gfx950", {"amd": {"gfx_arch": ["gfx942", "gfx950"]}}),
    ],
)
def test_labels_come_from_the_binaries(shop, containers, needs, label, properties):
    wheel = as_variant(shop, gpu_wheel(shop, "any", *containers, needs=needs))
    assert (wheel.name, description(wheel)["variants"]) == (f"pkg-1.0-{PORTABLE}-{label}.whl", {label: properties})
    assert shop.checks(wheel, "--select=gpu/variant-mismatch,metadata,tag,record") == set()
    assert json.loads(shop.wheelsmith("inspect", wheel, "--format=json").stdout)["variant"] == {label: properties}


def test_a_slimmed_wheel_claims_only_the_gpus_that_it_was_slimmed_for(shop):
    common, special = cuda_container("sm_80", "sm_90"), cuda_container("sm_90a", "compute_90")
    whole = gpu_wheel(shop, "cu130", common, common, cuda_container("sm_80", "sm_86", "sm_90"), *[special] * 4)
    assert "does not claim sm_80, sm_86" in shop.wheelsmith("retag", whole, "--as-variants").stderr
    for_86, for_120 = shop.wheelsmith("slim", whole, "--arch=sm_86,sm_120", "-w", "slim").stdout.split()
    assert description(variant := as_variant(shop, for_86))["variants"] == {"cu130_sm86": nvidia("13.0", "86_real")}
    assert shop.only_finding("gpu/variant-mismatch", variant, "--select=gpu/variant-mismatch")["severity"] == "warning"
    assert as_variant(shop, for_120).name.endswith("-cu130_sm120.whl")
    unnamed = shop.wheelsmith("retag", for_86, "--local=", "-w", "unnamed").stdout.strip()
    assert as_variant(shop, unnamed).name.endswith("_sm86.whl")
    assert "sm80" not in as_variant(shop, unnamed).name
    for wheel, arch in ((for_86, "sm_80"), (for_86, "sm_89"), (unnamed, "sm_80")):
        assert "from the one with all targets" in shop.wheelsmith("slim", wheel, "--arch", arch, expect=1).stderr
    shop.wheelsmith("slim", gpu_wheel(shop, "sm80", cuda_container("sm_80")), "--arch=sm_86")


def test_a_static_runtime_hides_the_toolkit(shop):
    assert as_variant(shop, gpu_wheel(shop, "cu130", cuda_container("sm_120"))).name.endswith("-cu130_sm120.whl")
    unnamed = gpu_wheel(shop, "x", cuda_container("sm_120"))
    assert "may be too low" in shop.wheelsmith("retag", unnamed, "--as-variants").stderr
    write_manifest(shop, unnamed, made_from={"tools": [{"name": "nvcc", "version": "13.0.88"}]})
    assert as_variant(shop, unnamed).name.endswith("-cu130_sm120.whl")


def test_what_was_made_from_a_wheel_is_promoted_and_yanked_with_it(shop):
    whole = gpu_wheel(shop, "cu130", cuda_container("sm_80", "sm_90"))
    shop.wheelsmith("slim", whole, "--arch=sm_80,sm_90", "-w", "slim")
    shop.wheelsmith("retag", "slim", "--as-variants", "-w", "variants")
    assert "no plain wheel" in publish(shop, whole, "slim", "variants", "--to=./staging")["notes"][0]
    assert shop.wheelsmith("yank", "pkg", "1.0+cu130.sm90", "--from=./staging").stdout.count("sm90") == 2
    shop.wheelsmith("promote", UNTESTED, "pkg", "1.0+cu130", "--from=./staging", "--to=./release")
    assert (labels(shop, index="release"), len(list(shop.folder.glob("release/**/*.whl")))) == (["cu130_sm80"], 3)


def test_what_cannot_be_a_variant(shop):
    def refusal(*wheels):
        return shop.wheelsmith("retag", *wheels, "--as-variants", expect=None).stderr

    assert "shows no GPU code" in refusal(gpu_wheel(shop, "cu130"))
    assert "sm_103 and sm_107 too" in refusal(gpu_wheel(shop, "a", cuda_container("sm_100a")))
    twins = [gpu_wheel(shop, local, cuda_container("sm_90")) for local in ("cu126", "cu128")]
    assert "would become" in refusal(*twins)
    (variant,) = shop.folder.glob("wheelhouse/*sm90.whl")
    assert "no local part" in shop.wheelsmith("retag", variant, "--local=x", expect=1).stderr
    assert "1.1-1-cp312" in shop.wheelsmith("retag", variant, "--version=1.1", "--build-tag=1").stdout
    assert "index/file-name-refused" in shop.checks(variant, "--index=pypi")


def test_the_audit_holds_the_description_to_the_contents(shop):
    sound = description(as_variant(shop, gpu_wheel(shop, "cu130", cuda_container("sm_90", flags=ZSTD))))

    def findings(variants, label="x", code=("sm_90",), text=None):
        files = {f"{INFO}/variant.json": text or json.dumps(sound | {"variants": variants}) if variants else None}
        wheel = shop.wheel(files | {"pkg/kernels.so": library_with(shop, cuda_container(*code, flags=ZSTD))})
        wheel = wheel.rename(wheel.with_stem(wheel.stem + (f"-{label}" if label else "")))
        return [(it["check"], it["severity"]) for it in shop.audit(wheel)["findings"]]

    mismatch, invalid = [("gpu/variant-mismatch", "error")], [("metadata/invalid-variant", "error")]
    assert findings({"x": nvidia("12.4", "90_real")}) == findings({"x": nvidia("13", "90_real")}) == []
    assert findings({"x": nvidia("12.4", "80_real", "90_real")}) == mismatch
    assert findings({"x": nvidia("12.0", "90_real")}) == findings({"null": {}}, "null") == mismatch
    assert findings({"x": nvidia("12.8", "100_real")}, code=["sm_100a"]) == [("gpu/variant-mismatch", "warning")]
    assert findings({"y": nvidia("12.4", "90_real")}) == findings(None) == findings({"x": {}}) == invalid
    assert findings({"x": 1}, text="{") == findings({"x": nvidia("12.4", "90_real")}, label="") == invalid


def labels(shop, version="1.0", index="index"):
    file = shop.folder / f"{index}/pkg/pkg-{version}-variants.json"
    assert file.exists() == (file.name in (file.parent / "index.html").read_text())
    return sorted(json.loads(file.read_text())["variants"]) if file.exists() else None


@pytest.fixture
def index_url(shop):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=shop.folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/index/"
        server.shutdown()


def test_uv_chooses_and_pip_takes_the_plain_wheel(shop, outside_tools, index_url):
    for name in ("old", "new"):
        shop.wheelsmith("publish", UNTESTED, shop.wheel(name=f"runtime_{name}", tag="py3-none-any"), "--to=./index")
    old = {"needs": ["libcudart.so.12"], "fields": {"Requires-Dist": "runtime-old"}}
    new = {"needs": ["libcudart.so.13"], "fields": {"Requires-Dist": "runtime-new"}}
    wheels = [gpu_wheel(shop, "cpu"), gpu_wheel(shop, "gfx950", hip_bundle("gfx950"))]
    wheels += [gpu_wheel(shop, f"cu12.{it}", cuda_container(f"sm_{it}"), **old) for it in (80, 90)]
    wheels += [gpu_wheel(shop, f"cu13.{it}", cuda_container(f"sm_{it}"), **new) for it in (90, 100)]
    shop.wheelsmith("retag", *wheels, "--as-variants")
    shop.wheelsmith("retag", gpu_wheel(shop, "plain"), "--local=")
    publish(shop, "wheelhouse", "--to=./index")

    def installed(*command, **variables):
        site = shop.folder / f"site{len(list(shop.folder.glob('site*')))}"
        shop.run(*command, "--target", site, "--index-url", index_url, "pkg", **variables)
        kind = shop.run(sys.executable, "-c", "import pkg; print(pkg.KIND)", cwd=site).stdout.strip()
        return " ".join([kind, *(it.name for it in site.glob("runtime_???"))])

    def with_uv(gpu=None, driver=None):
        forced = {"NV_VARIANT_PROVIDER_FORCE_SM_ARCH": gpu, "NV_VARIANT_PROVIDER_FORCE_CUDA_DRIVER_VERSION": driver}
        options = ["--preview-features=wheel-variants", "--python", sys.executable]
        return installed(outside_tools / "uv", "pip", "install", *options, **(forced if gpu else {}))

    assert [with_uv("9.0", "13.0"), with_uv("9.0", "12.8"), with_uv("8.9", "13.1"), with_uv("10.3", "13.0")] == [
        "cu13.90 runtime_new", "cu12.90 runtime_old", "cu12.80 runtime_old", "cu13.100 runtime_new",
    ]  # fmt: skip
    assert with_uv("7.5", "13.0") == with_uv("10.0", "12.8") == with_uv() == "cpu"
    assert installed(sys.executable, "-m", "pip", "--isolated", "install") == "plain"


def test_the_list_of_variants_through_an_indexs_life(shop):
    def variant(sm, version="1.0"):
        return as_variant(shop, gpu_wheel(shop, f"sm{sm}", cuda_container(f"sm_{sm}"), version=version))

    first, *others = (variant(sm) for sm in (70, 75, 80, 90))
    kill_again_and_again(shop, first, "--to=./index")
    assert [run.wait() for run in [start(shop, wheel, "--to=./index") for wheel in others]] == [0] * 3
    all_four = ["cu110_sm70", "cu110_sm75", "cu110_sm80", "cu118_sm90"]
    assert labels(shop) == all_four

    changed = description(first)
    changed["variants"]["cu110_sm70"] = nvidia("12.0", "70_real")
    files = {f"{INFO}/variant.json": json.dumps(changed), "pkg/kernels.so": library_with(shop, cuda_container("sm_70"))}
    clash = shop.wheel(files, tag=PORTABLE.replace("312", "313"))
    clash = clash.rename(clash.with_stem(clash.stem + "-cu110_sm70"))
    assert "two sets of properties" in publish(shop, clash, "--to=./index", expect=1)["refusals"][0]

    shop.wheelsmith("yank", "pkg", "1.0", "--from=./index", "--reason=bad")
    assert labels(shop) == all_four
    shop.wheelsmith("yank", "pkg", "1.0", "--from=./index", "--undo")
    shop.wheelsmith("promote", UNTESTED, "pkg", "1.0", "--from=./index", "--to=./release", "--remove")
    assert (labels(shop), labels(shop, index="release")) == (None, all_four)
    assert sha256(shop.folder / "release/pkg" / first.name) == sha256(first)

    publish(shop, variant(90, "2.dev20260101"), variant(90, "2.dev20260102"), "--to=./index")
    shop.wheelsmith("prune", "./index", "--keep=1")
    assert (labels(shop, "2.dev20260101"), labels(shop, "2.dev20260102")) == (None, ["cu118_sm90"])


def test_a_variant_is_tested_under_its_own_name(bench):
    bench.wheel = as_variant(bench.shop, gpu_wheel(bench.shop, "cu130", cuda_container("sm_90")))
    assert bench.test("--no-oldest-glibc")["wheel"] == bench.wheel.name
    assert last_run(bench.wheel)["outcome"] == "passed"
