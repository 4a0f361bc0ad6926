"""The nightly workflow for GitHub Actions, as `init --workflow` writes it."""

import re
import shlex

from workshop import REPOSITORY

FILE = ".github/workflows/nightly.yml"


def checked(shop, outside_tools, workflow):
    shop.run(outside_tools / "actionlint", "-shellcheck", REPOSITORY / "build/env/bin/shellcheck", workflow)
    return workflow.read_text()


def test_the_workflow_passes_actionlint_and_uses_only_real_options(shop, outside_tools):
    text = checked(shop, outside_tools, REPOSITORY / "examples/github/nightly.yml")
    calls = re.findall(r'"\$WS" ([^|)\n]*)', text)
    assert {call.split()[0] for call in calls} == {"lock", "plan", "build", "test", "audit", "publish", "promote"}
    for command, *words in map(shlex.split, calls):
        offered = set(re.findall(r"-[\w-]+", shop.wheelsmith(command, "--help").stdout))
        assert set(re.findall(r"(?<![\w-])-[\w-]+", " ".join(words))) <= offered
    assert set(re.findall(r'name: "?(tool[^,"]*)', text)) == {"tool-${{ runner.arch }}"}


def test_it_is_fitted_to_the_recipe(shop, outside_tools):
    shop.write(
        "ci/it's: here.toml",
        """project = { name = "pkg", version = "1.0" }
publish.require_attestations = true
variant = [{ name = "mi300", targets = ["gfx942"] }]""",
    )
    shop.wheelsmith("init", "--workflow", "-r", shop.folder / "ci/it's: here.toml")
    text = checked(shop, outside_tools, shop.folder / FILE)
    for expected in ('RECIPE: "./ci/it\'s: here.toml"', 'SIGN: "true"', "cpu: [X64]", '{"gfx942": "LABEL"}'):
        assert expected in text
    assert "is there already" in shop.wheelsmith("init", "--workflow", "-r", "example", expect=2).stderr
    assert (shop.folder / FILE).read_text() == text

    (shop.folder / FILE).unlink()
    shop.wheelsmith("init", "--workflow", "-r", "example")
    text = checked(shop, outside_tools, shop.folder / FILE)
    assert all(it in text for it in ('RECIPE: "example"', 'SIGN: "false"', "cpu: [X64, ARM64]"))


def test_a_recipe_that_the_runners_would_not_have(shop):
    assert "outside" in shop.wheelsmith("init", "--workflow", "-r", REPOSITORY / "examples/ember", expect=2).stderr
    shop.wheelsmith("init", "--workflow", expect=2)
    shop.write(".git/HEAD", "")
    inside = shop.write("part/setup.py", "").parent
    assert "repository's root" in shop.wheelsmith("init", "--workflow", expect=2, cwd=inside).stderr
    assert not (shop.folder / ".github").exists()
