"""Asks NVIDIA's driver which GPUs this process can use, and writes the answer to a JSON file.

Usage: python cuda_probe.py REPORT
"""

import ctypes
import json
import sys
from pathlib import Path

COMPUTE_CAPABILITY = (75, 76)  # The attributes for its major and minor number.


def ask(driver: ctypes.CDLL) -> dict[str, object]:
    def call(function: str, *arguments: object) -> None:
        if code := driver[function](*arguments):
            name = ctypes.c_char_p()
            driver.cuGetErrorName(code, ctypes.byref(name))
            sys.exit(f"{function} gives {name.value.decode() if name.value else code}")

    def number(function: str, *arguments: object) -> int:
        value = ctypes.c_int()
        call(function, ctypes.byref(value), *arguments)
        return value.value

    call("cuInit", 0)
    gpus = []
    for ordinal in range(number("cuDeviceGetCount")):
        device, name = number("cuDeviceGet", ordinal), ctypes.create_string_buffer(256)
        call("cuDeviceGetName", name, len(name), device)
        major, minor = (number("cuDeviceGetAttribute", attribute, device) for attribute in COMPUTE_CAPABILITY)
        gpus.append({"name": name.value.decode(errors="replace"), "target": f"sm_{major}{minor}"})
    version = number("cuDriverGetVersion")
    return {"cuda": f"{version // 1000}.{version % 1000 // 10}", "gpus": gpus}


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(ask(ctypes.CDLL("libcuda.so.1"))), encoding="utf-8")
