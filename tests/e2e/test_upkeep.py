"""Keeping recipes up: init, checksums, patches and plan --diff."""

import json
import shutil

import pytest
from workshop import sha256


def test_init_goes_by_the_sources(shop):
    shop.wheelsmith("init", expect=2)
    shop.write("pyproject.toml", '[project]\nname = "frame"\nversion = "1"\nrequires-python = ">=3.14"')
    for name in ("src/kernel.hip", "tests/test_a.py", "env/pyvenv.cfg", "env/other.cu"):
        shop.write(name, "def test_a(): pass")
    shop.wheelsmith("init")
    cells = json.loads(shop.wheelsmith("plan", "--format=json").stdout)["cells"]
    assert [cell["id"] for cell in cells] == ["gfx950-cp314"]
    assert 'suite = "tests"' in (shop.folder / "wheelsmith.toml").read_text()
    assert "there already" in shop.wheelsmith("init", expect=2).stderr


def test_checksums_keep_comments_and_layout(shop):
    hashes = {name: sha256(shop.write(name, name)) for name in ("a-1.tar", "b.tar", "one.patch", "two.patch")}

    def text(a="", b="", one="", two="0" * 64):
        return f"""# Ours.
project = {{ name = "a", version = "1" }}
source.url = "file://{shop.folder}/a-{{{{version}}}}.tar"  # url = here{a}
patch = [{{ {one}file = "one.patch" }}, {{ file = "two.patch", sha256 = "{two}" }}]

[[extra_source]]
  into = "b"{b}
  url = [
    "file://{shop.folder}/b.tar",
  ]
""".replace("\n", "\r\n").encode()

    recipe = shop.write("wheelsmith.toml", text())
    report = shop.wheelsmith("checksums", expect=1).stdout
    assert (report.count("missing"), report.count("wrong"), recipe.read_bytes()) == (3, 1, text())
    filled = {
        "a": f'\nsource.sha256 = "{hashes["a-1.tar"]}"',
        "b": f'\n  sha256 = "{hashes["b.tar"]}"',
        "one": f'sha256 = "{hashes["one.patch"]}", ',
    }
    shop.wheelsmith("checksums", "--fill", expect=1)
    assert recipe.read_bytes() == text(**filled)
    shop.wheelsmith("checksums", "--update")
    assert recipe.read_bytes() == text(**filled, two=hashes["two.patch"])
    shop.write("a-1.tar", "<html>Not found</html>")
    assert "HTML page" in shop.wheelsmith("checksums", "--update", expect=2).stderr


def test_every_patch_gets_a_verdict(shop):
    shop.write("project/a.txt", "new\n")
    for name, (old, new) in {"upstream": ("old", "new"), "stale": ("gone", "x"), "good": ("new", "newer")}.items():
        shop.write(f"{name}.patch", f"--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-{old}\n+{new}\n")
    patches = "".join(f'[[patch]]\nfile = "{name}.patch"\n' for name in ("upstream", "stale", "good"))
    shop.write("wheelsmith.toml", f'source.path = "project"\n{patches}')
    shop.wheelsmith("checksums", "--fill")
    report = shop.wheelsmith("patches", expect=1).stdout
    for verdict in ("upstream.patch is already applied", "stale.patch does not apply", "good.patch applies"):
        assert verdict in report


def test_a_difference_ignores_order_that_means_nothing(shop):
    start = 'project = { name = "a", version = "1" }\n'
    shop.write(
        "old/wheelsmith.toml",
        start + 'env = { A = "1", B = "2" }\nbuild = { requires = ["x", "y"], steps = ["p", "q"] }',
    )
    shutil.copytree(shop.folder / "old", shop.folder / "copy")
    assert shop.wheelsmith("plan", "-r", "copy", "--diff=old").stdout == "no difference\n"
    shop.write(
        "wheelsmith.toml",
        start + 'matrix.python = "3.11-3.14"\nenv = { B = "2", A = "1" }\n'
        'build = { requires = ["y", "x"], steps = ["q", "p"] }\n'
        '[[override]]\nwhen.python = "3.14"\nenv.A = "3"',
    )
    assert shop.wheelsmith("plan", "--diff=old").stdout.splitlines() == [
        "cpu-cp310:", "  - the cell",
        "every cell:", "  ~ build.steps: in another order or number",
        "cpu-cp314:", '  - env.A = "1"', '  + env.A = "3"',
    ]  # fmt: skip


def test_checksums_edits_the_right_entry_or_nothing(shop):
    data, a = (sha256(shop.write(name, name)) for name in ("data.patch", "a.patch"))
    line = 'patch = [{{ file = "data.patch", sha256 = "{}" }}, {{ file = "a.patch", sha256 = "{}" }}]'
    for before in [(data, data), (a, data)]:
        recipe = shop.write("wheelsmith.toml", line.format(*before))
        shop.wheelsmith("checksums", "--update")
        assert recipe.read_text() == line.format(data, a)
    text = f'[source]\nurl = """file://{shop.folder}/\\\n  a.patch"""'
    shop.write("wheelsmith.toml", text)
    assert "by hand" in shop.wheelsmith("checksums", "--fill", expect=2).stderr
    assert recipe.read_text() == text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('variant = [{ name = "v", targets = ["8.0"] }]', 'variant = [{ name = "v", targets = ["8.0+PTX"] }]'),
        ('env = { A = "1", B = "${A:-0}" }', 'env = { B = "${A:-0}", A = "1" }'),
        ('build.config_settings.args = ["-a", "-b"]', 'build.config_settings.args = ["-b", "-a"]'),
        ('project.name = "a"', 'project.name = "b"'),
    ],
)
def test_a_small_difference_is_seen(shop, old, new):
    shop.write("old.toml", old)
    shop.write("wheelsmith.toml", new)
    assert shop.wheelsmith("plan", "--diff=old.toml").stdout.startswith("every cell:")
