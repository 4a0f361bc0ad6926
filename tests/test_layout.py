"""The shape of the source tree."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A folder may include itself and the layers before its own. The stages share a layer, so none includes another.
LAYERS = [
    "base", "sys", "pep", "elf", "gpu", "policy", "wheel", "recipe", "importers", "store", "compare",
    "shared_cache", "toolchain", "compile repair audit testing publish", "validators", "report", "pipeline", "cli",
]  # fmt: skip
RANK = {folder: rank for rank, layer in enumerate(LAYERS) for folder in layer.split()}

LIBRARY_OWNERS = {
    "toml++": "base", "nlohmann": "base", "openssl": "sys", "curl": "sys", "archive": "sys", "isa-l": "sys",
    "zlib-ng": "sys", "LIEF": "elf", "zstd": "gpu", "zip": "wheel", "cmark-gfm": "audit", "CLI": "cli",
    "pugixml": "base", "capstone": "elf", "lz4": "gpu", "hiredis": "shared_cache",
}  # fmt: skip


def sources():
    for path in sorted([*ROOT.glob("src/**/*.[ch]pp"), *ROOT.glob("validators/**/*.cpp")]):
        parts = path.relative_to(ROOT).parts
        yield path, parts[1] if parts[0] == "src" else "validators", path.read_text()


def wrong_way_includes(folder, text):
    included = re.findall(r'^#include "(\w+)/', text, re.M)
    return [other for other in included if other != folder and RANK[other] >= RANK[folder]]


def test_includes_point_one_way():
    assert len(list(sources())) > 100
    assert {str(path): wrong for path, folder, text in sources() if (wrong := wrong_way_includes(folder, text))} == {}


def test_the_rule_objects_to_a_stage_including_another():
    text = '#include "audit/audit.hpp"\n#include "wheel/facts.hpp"\n#include "cli/console.hpp"\n'
    assert wrong_way_includes("repair", text) == ["audit", "cli"]


def test_each_library_stays_in_the_source_files_of_one_folder():
    for path, folder, text in sources():
        for library in re.findall(r"^#include <([\w+-]+?)(?:/|\.h|_entry)", text, re.M):
            if library in LIBRARY_OWNERS and path.name != "json_mapping.hpp":
                assert (folder, path.suffix) == (LIBRARY_OWNERS[library], ".cpp"), f"{path} includes {library}"


def test_no_header_spreads_the_json_library():
    including = [path.name for path, _, text in sources() if path.suffix == ".hpp" and '_mapping.hpp"' in text]
    assert including == ["record_mapping.hpp"]


def test_only_the_command_line_prints():
    printing = [path for path, folder, text in sources() if folder != "cli" and re.search(r"\bstd(out|err)\b", text)]
    assert printing == []


def test_the_tool_does_not_know_the_example():
    assert [path for path, _, text in sources() if re.search(r"\bember\b", text, re.I)] == []


def test_each_validator_is_named_after_its_file():
    for path in ROOT.glob("validators/*/*.cpp"):
        assert f'.id = "{path.parent.name}/{path.stem}"' in path.read_text()


def test_each_validator_is_named_in_a_test():
    tests = "".join(path.read_text() for path in ROOT.glob("tests/e2e/test_*.py"))
    assert [path.stem for path in ROOT.glob("validators/*/*.cpp") if f'{path.stem}"' not in tests] == []


def test_work_folders_are_noted_as_the_caches_own():
    """`cache clear` would pass over a folder that does not come from Cache::place."""
    assert [path.name for path, _, text in sources() if re.search(r'root\(\) /\s+"work', text)] == []
