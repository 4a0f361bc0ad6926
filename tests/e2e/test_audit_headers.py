import pytest

INCLUDE = "pkg/include/pkg"


@pytest.mark.parametrize(
    ("text", "check"),
    [
        ("#include <pkg/gone.h>", "headers/file-missing"),
        ('#ifndef A_H\n#define A_H\n  #  include "gone.h" // why\n#endif', "headers/file-missing"),
        ("#if !defined(A_H)\r\n#define A_H\r\n#include <hipblas/hipblas.h>\r\n#endif", "headers/sdk-undeclared"),
        ('#include "cuda_runtime.h"', "headers/sdk-undeclared"),
        ('#include <Python.h>\n#include <sys/mman.h>\n#include <span>\n#include "../pkg/b.h"', None),
        ("#ifndef A_H\n#define A_H\n#ifdef USE_CUDA\n#include <cuda.h>\n#endif\n#endif", None),
        ("#ifndef NO_GPU\n#include <cuda.h>\n#endif", None),
        ('/*\n#include <a.h>\n*/ auto s = R"x(\n#include <b.h>\n)x";\n#include HEADER', None),
    ],
)
def test_includes(shop, text, check):
    assert shop.checks(shop.wheel({f"{INCLUDE}/a.h": text, f"{INCLUDE}/b.h": ""})) == {check} - {None}


def test_the_chain_is_shown_and_optional_headers_are_left_out(shop):
    wheel = shop.wheel(
        {
            f"{INCLUDE}/all.h": "#include <pkg/blas.h>\n#ifdef _WIN32\n#include <pkg/win.h>\n#endif",
            f"{INCLUDE}/blas.h": "#include <mkl/blas.h>\n#include <mkl/lapack.h>",
            f"{INCLUDE}/win.h": "#include <d3d12.h>",
        }
    )
    message = shop.only_finding("headers/sdk-undeclared", wheel)["message"]
    assert "1 other file" in message
    assert message.endswith("pkg/all.h -> pkg/blas.h -> mkl/blas.h")
    assert shop.checks(wheel, "--external=mkl/*") == set()


def test_headers_that_only_include_one_another(shop):
    wheel = shop.wheel({f"{INCLUDE}/a.h": '#include "b.h"', f"{INCLUDE}/b.h": '#include "a.h"\n#include "gone.h"'})
    assert shop.checks(wheel) == {"headers/file-missing"}


def test_a_dependency_can_provide_a_header(shop):
    other = shop.wheel({"other/include/other/api.h": ""}, name="other")
    fields = {"Requires-Dist": ["other", "nvidia-cublas-cu12"]}
    wheel = shop.wheel({f"{INCLUDE}/a.h": "#include <other/api.h>\n#include <cublas_v2.h>"}, fields=fields)
    assert "other/api.h" in shop.only_finding("headers/sdk-undeclared", wheel)["message"]
    assert shop.checks(wheel, "--with", other) == set()


@pytest.mark.parametrize(
    ("path", "more", "counts"),
    [
        ("pkg/src/a.h", {}, False),
        ("pkg/src/a.h", {"pkg/__init__.py": "def get_include(): pass"}, True),
        ("pkg-1.0.data/headers/a.h", {}, True),
        (f"{INCLUDE}/test_util.h", {}, False),
        (f"{INCLUDE}/third_party/a.h", {}, False),
        (f"{INCLUDE}/third_party/a.h", {f"{INCLUDE}/api.h": '#include "third_party/a.h"'}, True),
    ],
)
def test_only_what_a_public_header_includes_counts(shop, path, more, counts):
    wheel = shop.wheel({path: "#include <gtest/gtest.h>"} | more)
    assert shop.checks(wheel) == ({"headers/sdk-undeclared"} if counts else set())
