"""AMD's SDK comes from the index that is named for it, and from no other."""

from urllib.parse import quote

import pytest
from amd_sdk import write_selector, write_wheel
from workshop import calls


@pytest.fixture
def indexes(project):
    """The main index has a later release of each part of the SDK, and a package that requires it."""
    shop = project.shop
    library = shop.library("libamdhip64.so.7")
    write_wheel(shop.folder / "amd/rocm-sdk-core", "rocm-sdk-core", {"_rocm_sdk_core/lib/libamdhip64.so.7": library})
    write_selector(shop, shop.folder / "amd")
    for name, version in [("rocm", "99"), ("rocm_sdk_core", "10.1.0+decoy")]:
        decoy = shop.wheel({"decoy.py": ""}, name=name, version=version, tag="py3-none-any")
        shop.write(f"main/{name.replace('_', '-')}/{decoy.name}", decoy.read_bytes())
    front = shop.wheel(name="front", tag="py3-none-any", fields={"Requires-Dist": "rocm"})
    shop.write(f"main/front/{front.name}", front.read_bytes())
    for file in list(shop.folder.glob("amd/*/*")) + list(shop.folder.glob("main/*/*")):
        (file.parent / "index.html").write_text(f'<a href="{quote(file.name)}">{file.name}</a>')
    main = (shop.folder / "main").as_uri()
    shop.environment |= {"PIP_INDEX_URL": main, "PIP_EXTRA_INDEX_URL": main}
    return shop


def test_the_tests_get_it_from_there_even_through_another_package(indexes):
    code = "import importlib.util, rocm_sdk\nassert not importlib.util.find_spec('decoy')\n"
    wheel = indexes.wheel({"pkg/__init__.py": code}, fields={"Requires-Dist": "front"})
    assert "--rocm-index" in indexes.wheelsmith("test", wheel, "--config-dir=configs", expect=2).text
    indexes.wheelsmith("test", wheel, "--config-dir=configs", "--rocm-index=amd")


def test_a_build_does_not_ask_the_main_index(project, indexes):
    assert "only from an index that is named" in project.build("--arch=gfx950", "--rocm=sdk", expect=2).text


def test_resolve_builds_its_source_distribution(indexes):
    def needing(symbol):
        module = indexes.library(
            "two.so", calls(symbol, "two"), "-Wl,--no-as-needed", indexes.folder / "libamdhip64.so.7",
            "-Wl,-rpath,$ORIGIN/../_rocm_sdk_core/lib",
        )  # fmt: skip
        return indexes.wheel({"pkg/two.so": module}, fields={"Requires-Dist": "rocm>=10"})

    options = ["--resolve", "--select=symbols", "--select=metadata"]
    assert indexes.checks(needing("one"), *options, "--rocm-index=amd") == set()
    assert indexes.checks(needing("absent"), *options, "--rocm-index=amd") == {"symbols/undefined"}
    assert indexes.checks(needing("one"), *options) == {"metadata/unresolved-requirement"}
