"""Real GPU code from nvcc and clang, and what the vendors' own tools say of its kernels."""

import re

from servers import find_nvcc
from workshop import TOOLS

# With these, clang needs none of ROCm.
HIP_KEYWORDS = "".join(
    f"#define __{word}__ __attribute__(({word}))\n" for word in ("global", "device", "shared", "constant")
)


def compile_cuda(shop, source, *options, name="kernels"):
    shop.run(find_nvcc(), shop.write(f"{name}.cu", source), *options, "-o", f"{name}.out")
    return shop.folder / f"{name}.out"


def compile_hip(shop, source, *targets, name="kernels"):
    """Returns an offload bundle."""
    options = ["-x", "hip", "-O2", "-nogpulib", "-nogpuinc", "--cuda-device-only", "-fuse-ld=lld"]
    options += [f"--offload-arch={target}" for target in targets]
    shop.run("clang++", *options, shop.write(f"{name}.hip", HIP_KEYWORDS + source), "-o", f"{name}.out")
    return shop.folder / f"{name}.out"


def by_cuobjdump(shop, file):
    """The registers, stack and shared memory of each kernel, by its demangled name and target."""
    listing = shop.run(TOOLS / "cuobjdump", "-res-usage", file).stdout
    figures = {}
    for part in listing.split("Fatbin elf code")[1:]:
        target = re.search(r"arch = (\w+)", part)[1]
        for symbol, *numbers in re.findall(r"Function (\S+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+)", part):
            figures[shop.run("c++filt", symbol).stdout.strip(), target] = tuple(map(int, numbers))
    return figures


def by_readelf(shop, code_object, target):
    """The same for AMD's code, with the size of each kernel first."""
    symbols = shop.run("llvm-readelf", "--symbols", code_object).stdout
    sizes = {symbol: int(size) for size, symbol in re.findall(r"(\d+) FUNC .* (\S+)$", symbols, re.M)}
    figures = {}
    for part in re.split(r"^  - ", shop.run("llvm-readelf", "--notes", code_object).stdout, flags=re.M)[1:]:
        fields = dict(re.findall(r"^ {0,4}\.(\w+): +(\S+)", part, re.M))
        if "symbol" in fields:
            numbers = [fields[key] for key in ("vgpr_count", "private_segment_fixed_size", "group_segment_fixed_size")]
            name = shop.run("c++filt", fields["name"]).stdout.strip()
            figures[name, target] = (sizes[fields["name"]], *map(int, numbers))
    return figures
