import json
import tomllib

import pytest
from workshop import sha256

pytestmark = pytest.mark.usefixtures("with_python")

A, B, C = "a" * 64, "b" * 64, "c" * 64
EASYCONFIG = f"""name = 'Frame'
version = '2.1.0'
versionsuffix = '-CUDA-%(cudaver)s'
description = \"\"\"It's a framework.
for real = yes\"\"\"
toolchain = {{'name': 'foss', 'version': '2025b'}}

local_six = '1.11.0'
source_urls = [GITHUB_RELEASE]
sources = [
    '%(namelower)s-v%(version)s.tar.gz',
    {{
        'filename': 'disabled-%s.json' % version,
        'download_filename': f'disabled.json?id={{local_six}}',
        'source_urls': ['https://example.org/'],  # Renamed.
        'extract_cmd': 'cp %s %(builddir)s/frame-v%(version)s/test/.disabled.json',
    }},
    {{'filename': 'six-' + local_six + '.tar.gz', 'source_urls': [PYPI_SOURCE]}},
]
patches = ['one.patch', ('two.patch', 0), ('notes.txt', 'doc')]
checksums = ['{A}', {{'six-1.11.0.tar.gz': '{C}'}}, {{'disabled-2.1.0.json': '{B}'}}, ('{"d" * 32}', '{B}'), '{C}']
builddependencies = [('CMake', '3.31.8')]
dependencies = [
    ('CUDA', '12.9.1', '', SYSTEM),
    ('Python', '3.13.5'),
    ('PSM2', {{'arch=x86_64': '12.0.1', 'arch=*': False}}), ('ACL', {{'arch=AArch64': '25', 'arch=*': False}}),
    ('Odd', [v for v in 'ab'][0]),
]
if ARCH == 'x86_64':
    dependencies += [('imkl', '2024.2.0', '', SYSTEM)]
elif ARCH == 'aarch64':
    dependencies.append(('Arm-Compute', '25.02'))
    patches.append('arm.patch')
else:
    dependencies = []
cuda_compute_capabilities = ['8.0', '9.0']
prebuildopts = __import__('os').mkdir('ran')
"""


@pytest.mark.parametrize("save", [str.encode, lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()])
def test_an_easyconfig_becomes_a_recipe(shop, save):
    shop.write("eb/Frame.eb", save(EASYCONFIG))
    notes = shop.wheelsmith("import-easyconfig", "eb/Frame.eb", "-o", "wheelsmith.toml").stderr.splitlines()
    recipe = tomllib.loads((shop.folder / "wheelsmith.toml").read_text())
    release = "https://github.com/frame/Frame/releases/download/v2.1.0/frame-v2.1.0.tar.gz"
    assert recipe["source"] == {"url": [release], "sha256": A}
    assert recipe["extra_source"] == [
        {"url": ["https://example.org/disabled.json?id=1.11.0"], "file_name": ".disabled.json", "sha256": B,
         "into": "test", "unpack": False},
        {"sdist": "six==1.11.0", "sha256": C, "into": "six-1.11.0"},
    ]  # fmt: skip
    assert recipe["patch"] == [
        {"file": "eb/one.patch", "sha256": B},
        {"file": "eb/two.patch", "sha256": C, "strip": 0},
        {"file": "eb/arm.patch", "when": {"machine": "aarch64"}},
    ]
    for line, what in [
        (20, "notes.txt"),
        (27, "dependency Odd"),
        (33, "arm.patch"),
        (6, "toolchain"),
        (37, "prebuildopts"),
    ]:
        assert any(f"eb/Frame.eb:{line}: " in note and what in note for note in notes), notes
    assert not (shop.folder / "ran").exists()

    text = (shop.folder / "wheelsmith.toml").read_text()
    shop.write("wheelsmith.toml", text.replace('arm.patch"', f'arm.patch"\nsha256 = "{sha256("")}"'))
    cells = json.loads(shop.wheelsmith("plan", "--format=json").stdout)["cells"]
    assert {cell["id"]: [each["variable"] for each in cell["dependencies"]] for cell in cells} == {
        "cu129-x86_64-cp313": ["EBROOTCMAKE", "EBROOTPSM2", "EBROOTIMKL"],
        "cu129-aarch64-cp313": ["EBROOTCMAKE", "EBROOTACL", "EBROOTARMMINCOMPUTE"],
    }
    assert cells[0]["targets"] == ["sm_80", "sm_90"]
    assert (
        "there already" in shop.wheelsmith("import-easyconfig", "eb/Frame.eb", "-o", "wheelsmith.toml", expect=2).stderr
    )


def test_a_bundle_is_converted_by_its_own_extension(shop):
    extensions = f"[('lock', '0.8'), ('frame', version, {{'checksums': ['{A}']}})]"
    shop.write("a.eb", f"easyblock = 'PythonBundle'\nname = 'Frame'\nversion = '2'\nexts_list = {extensions}")
    done = shop.wheelsmith("import-easyconfig", "a.eb")
    assert tomllib.loads(done.stdout)["source"] == {"sdist": "frame==2", "sha256": A}
    assert "the extension lock" in done.stderr


@pytest.mark.parametrize(
    "code",
    [
        "if unknown():\n  patches = []",
        "for p in 'ab':\n  patches.append(p)",
        "patches[0] = 'b.patch'",
        "patches.pop()",
        "del patches[0]",
    ],
)
def test_what_only_running_could_tell_is_not_guessed(shop, code):
    shop.write("a.eb", f"name = 'a'\nversion = '1'\npatches = ['a.patch']\n{code}")
    done = shop.wheelsmith("import-easyconfig", "a.eb")
    assert ("[[patch]]" in done.stdout, "patches, which only running" in done.stderr) == (False, True)


def test_values_that_keep_doubling_are_refused(shop):
    shop.write("a.eb", "a = ['x']\n" + "a = [a, a]\n" * 99)
    assert "a.eb: its values grow" in shop.wheelsmith("import-easyconfig", "a.eb", expect=2).stderr


def test_targets_are_guessed_within_the_toolkit(shop):
    dependencies = "builddependencies = dependencies = [('CUDA', '12.1.1'), ('zlib', '1.3')]"
    shop.write("a.eb", f"import os\nname = 'a'\nversion = '1'\n{dependencies}")
    done = shop.wheelsmith("import-easyconfig", "a.eb")
    recipe = tomllib.loads(done.stdout)
    assert [variant["targets"][-1] for variant in recipe["variant"]] == ["9.0+PTX"] * 2
    assert (len(recipe["dependency"]), "setting os" in done.stderr) == (1, False)
