"""Runs `wheelsmith test` on a wheel and a suite, with no network: pytest comes from a folder of wheels."""

import json

from publishing import gate
from workshop import RAW, TOOLS, manifest_of


class Bench:
    def __init__(self, shop, runner_wheels):
        self.shop, self.folder = shop, shop.folder
        self.wheel = shop.wheel(tag=RAW)
        self.options = ["--offline", "--sources", runner_wheels]
        (shop.folder / "bin").mkdir()
        for tool in ("python3.12", "ccache"):
            (shop.folder / "bin" / tool).symlink_to(TOOLS / tool)
        shop.environment["PATH"] = f"{shop.folder / 'bin'}:/usr/bin:/bin"
        # So that pytest is resolved once for all tests.
        shop.environment["WHEELSMITH_CACHE"] = str(runner_wheels.parent / "cache")

    def suite(self, files):
        (self.folder / "tests").mkdir(exist_ok=True)
        for name, content in files.items():
            self.shop.write(f"tests/{name}", content)
        self.options.append("--tests=tests")

    def recipe(self, text):
        self.options = [option for option in self.options if option != "--tests=tests"]
        return self.shop.write(
            "wheelsmith.toml", f"project = {{ name = 'pkg', version = '1.0' }}\nsource.path = '.'\n{text}"
        )

    def run(self, *options, **more):
        return self.shop.wheelsmith("test", self.wheel, *self.options, *options, **more)

    def test(self, *options, **more):
        (result,) = json.loads(self.run("--format=json", *options, **more).stdout)["wheels"]
        return result

    def refusals(self):
        """The kinds of refusal that the wheel's recorded runs bring it."""
        # The wheel has not been repaired, so the audit would object to its tag.
        recipe = {"audit": {"ignore": ["tag", "manylinux"]}}
        self.shop.write(f"{self.wheel}.manifest.json", json.dumps(manifest_of(self.wheel) | {"recipe": recipe}))
        return gate(self.shop, self.wheel, "--to=./index", "--dry-run", expect=None)["refusal_kinds"]
