"""A pip index in the layout of AMD's, which holds the real libraries of another ROCm installation."""

import io
import tarfile
import zipfile
from pathlib import Path

from fat_binaries import kernel_pack, split_library
from repairing import members
from workshop import MACHINE, as_bytes, record_hash

VERSION = "10.1.0"
TARGETS = ["gfx942", "gfx950"]

# As AMD's does, it unpacks the development files when it is first asked for them.
SDK_COMMAND = f"""import subprocess, sys
from pathlib import Path
def main():
    site = Path(__file__).parent
    if sys.argv[1] == "path" and not (site / "_rocm_sdk_devel").exists():
        subprocess.run(["tar", "-xf", site / "rocm_sdk_devel/_devel.tar", "-C", site], check=True)
    print(site / "_rocm_sdk_devel" if sys.argv[1] == "path" else "{VERSION}")
"""
BACKEND = """import glob, shutil
def build_wheel(folder, config_settings=None, metadata_directory=None):
    (wheel,) = glob.glob("*.whl")
    shutil.copy(wheel, folder)
    return wheel
"""


def write_wheel(folder, name, files, fields=(), tag=f"py3-none-linux_{MACHINE}"):
    stem = f"{name.replace('-', '_')}-{VERSION}"
    header = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {VERSION}", *fields]
    files = files | {
        f"{stem}.dist-info/METADATA": "\n".join(header) + "\n",
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n",
    }
    folder.mkdir(parents=True, exist_ok=True)
    record = f"{stem}.dist-info/RECORD,,\n"
    with zipfile.ZipFile(folder / f"{stem}-{tag}.whl", "w") as wheel:
        for member, content in files.items():
            wheel.writestr(member, data := as_bytes(content))
            record += f"{member},{record_hash(data)},{len(data)}\n"
        wheel.writestr(f"{stem}.dist-info/RECORD", record)
    return folder / f"{stem}-{tag}.whl"


def add_to_tar(archive, name, content=None, link=None):
    entry = tarfile.TarInfo(name)
    if link:
        entry.type, entry.linkname = tarfile.SYMTYPE, str(link)
    data = as_bytes(content or b"")
    entry.size = len(data)
    archive.addfile(entry, io.BytesIO(data))


def core_files(wheel):
    """As in AMD's, the runtime's dependencies have private names and lie within the package."""
    libraries = {name: data for name, data in members(wheel).items() if ".libs/lib" in name and "libomp" not in name}
    return {f"_rocm_sdk_core/lib/{Path(name).name}": data for name, data in libraries.items()}


def devel_archive(root):
    """The compiler and the headers are links into the installation, to spare a gigabyte."""
    content = io.BytesIO()
    links = {name: root / name for name in ("bin", "include", "share", "amdgcn", "llvm")}
    links |= {f"lib/{path.name}": path for path in (root / "lib").iterdir()}
    links |= {"lib/librocrand.so": "librocrand.so.1", ".kpack": "../_rocm_sdk_libraries/.kpack"}
    links["lib/librocrand.so.1"] = "../../_rocm_sdk_libraries/lib/librocrand.so.1"
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, target in links.items():
            add_to_tar(archive, f"_rocm_sdk_devel/{name}", link=target)
        add_to_tar(archive, "_rocm_sdk_devel/.info/version", f"{VERSION}\n")
    return content.getvalue()


def write_selector(shop, index):
    """AMD's `rocm` is a source distribution."""
    fields = [f"Requires-Dist: rocm-sdk-core=={VERSION}"]
    for extra in ["libraries", "devel", *(f"device-{target}" for target in TARGETS)]:
        fields += [f"Provides-Extra: {extra}", f'Requires-Dist: rocm-sdk-{extra}=={VERSION}; extra == "{extra}"']
    scripts = "[console_scripts]\nrocm-sdk = rocm_sdk:main\n"
    files = {"rocm_sdk.py": SDK_COMMAND, f"rocm-{VERSION}.dist-info/entry_points.txt": scripts}
    wheel = write_wheel(shop.folder / "selector", "rocm", files, fields, tag="py3-none-any")
    pyproject = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    (index / "rocm").mkdir()
    with tarfile.open(index / f"rocm/rocm-{VERSION}.tar.gz", "w:gz") as archive:
        for name, content in {"pyproject.toml": pyproject, "backend.py": BACKEND, wheel.name: wheel}.items():
            add_to_tar(archive, f"rocm-{VERSION}/{name}", content)


def write_index(shop, root, wheel):
    """From a ROCm and a wheel that bundles it. rocRAND is an imitation, since Debian's is not split."""
    index = shop.folder / "index"
    rocrand = split_library(shop, "librocrand.so.1", "lib/librocrand.so.1", "../.kpack/rand_lib_@GFXARCH@.kpack")
    packages = {
        "core": core_files(wheel),
        "libraries": {"_rocm_sdk_libraries/lib/librocrand.so.1": rocrand},
        "devel": {"rocm_sdk_devel/_devel.tar": devel_archive(root)},
    }
    for target in TARGETS:
        pack = kernel_pack({"lib/librocrand.so.1#0": [target]})
        packages[f"device-{target}"] = {f"_rocm_sdk_libraries/.kpack/rand_lib_{target}.kpack": pack}
    for name, files in packages.items():
        write_wheel(index / f"rocm-sdk-{name}", f"rocm-sdk-{name}", files)
    write_selector(shop, index)
    return index
