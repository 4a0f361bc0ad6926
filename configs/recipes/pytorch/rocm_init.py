"""Loads ROCm from AMD's wheels. torch calls `initialize` before it loads its own libraries."""

import importlib

LIBRARIES = (
    "amd_comgr amdhip64 roctx64 hiprtc hipblas hipblaslt hipfft hiprand hipsolver hipsparse hipsparselt miopen rccl"
)


def initialize() -> None:
    sdk = importlib.import_module("rocm_sdk")
    sdk.initialize_process(preload_shortnames=LIBRARIES.split(), check_version="@VERSION@")
