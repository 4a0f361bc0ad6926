"""Random sequences of commands, held to a simple model: only what has passed, and is current, goes out.

WHEELSMITH_MODEL_STEPS and WHEELSMITH_MODEL_SEED choose a longer or another run.
"""

import os
import random
import shutil
import subprocess
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field

from gate_project import GateProject
from workshop import BINARY

STEPS = int(os.environ.get("WHEELSMITH_MODEL_STEPS", "200"))
SEED = int(os.environ.get("WHEELSMITH_MODEL_SEED", "1"))
OPTIONS = {"own": [], "env": ["--env=FAST=1"], "budget": ["--max-failures=5"]}


@dataclass
class Model:
    """A wheel's bytes depend on its variant and the stamp. A state of the sources also says whether b compiles."""

    stamp: int = 0
    breaks_b: bool = False
    own_suite_passes: bool = True
    wheels: dict = field(default_factory=dict)
    outdated: set = field(default_factory=set)
    passed: set = field(default_factory=set)
    failures: set = field(default_factory=set)

    def record(self, variant, run, passes):
        """Only the recipe's own run is evidence, and a pass clears only a failure of the same run."""
        (self.failures.discard if passes else self.failures.add)((variant, self.wheels[variant][0], run))
        if passes and run == "own":
            self.passed.add(variant)

    def build(self, variant, tests):
        compiles = not (self.breaks_b and variant == "b")
        gives_same_bytes = compiles and variant in self.wheels and self.wheels[variant][0] == self.stamp
        delivers = compiles and (self.own_suite_passes or not tests)
        if delivers:
            self.wheels[variant] = (self.stamp, self.breaks_b)
            if not gives_same_bytes:
                self.passed.discard(variant)
        if delivers or gives_same_bytes:
            self.outdated.discard(variant)
            if tests:
                self.record(variant, "own", self.own_suite_passes)
        elif variant in self.wheels:
            self.outdated.add(variant)
        return delivers

    def failures_of(self, variant, stamp):
        return {failure for failure in self.failures if failure[:2] == (variant, stamp)}

    def is_sound(self, needs_pass=True):
        if len(self.wheels) < 2 or self.wheels["a"] != self.wheels["b"] or self.outdated:
            return False
        has_failed = any(self.failures_of(variant, state[0]) for variant, state in self.wheels.items())
        return not has_failed and (len(self.passed) == 2 or not needs_pass)


class Player:
    def __init__(self, project):
        self.gate, self.shop = GateProject(project), project.shop
        self.model = Model()
        self.dice = random.Random(SEED)
        self.seen = Counter()

    def is_killed(self, arguments):
        if self.dice.random() > 0.25:
            return False
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([BINARY, *arguments], cwd=self.shop.folder, env=self.shop.environment, **quiet) as run:
            try:
                run.wait(0.005 * 400 ** self.dice.random())
            except subprocess.TimeoutExpired:
                run.kill()
        self.seen["kill"] += run.returncode < 0
        return True

    def goes_out(self, folder="wheelhouse", *recipe):
        shutil.rmtree(self.shop.folder / "index", ignore_errors=True)
        arguments = ["publish", folder, "--to=./index", "--config-dir=configs", *recipe]
        self.is_killed(arguments)
        sent = self.shop.wheelsmith(*arguments, expect=None).returncode == 0
        assert len(list(self.shop.folder.glob("index/*/tiny/*.whl"))) == (2 if sent else 0)
        assert list(self.shop.folder.glob("index/**/*.part")) == []
        return sent

    def run(self, arguments, before, passes):
        """A killed command may have got anywhere between the two models, and is then repeated."""
        if self.is_killed(arguments) and self.goes_out("wheelhouse", "-r."):
            stamps = {variant: self.gate.stamp_in(self.gate.wheel(variant)) for variant in "ab"}
            assert stamps["a"] == stamps["b"]
            assert not before.outdated & self.model.outdated
            for variant, stamp in stamps.items():
                models = [it for it in (before, self.model) if variant in it.passed]
                assert stamp in [it.wheels[variant][0] for it in models]
                assert not before.failures_of(variant, stamp) & self.model.failures
        self.shop.wheelsmith(*arguments, expect=0 if passes else 1)

    def edit(self):
        self.model.stamp, self.model.breaks_b = self.dice.randrange(3), self.dice.random() < 0.2
        self.gate.edit(self.model.stamp, self.model.breaks_b)

    def flip(self):
        self.model.own_suite_passes = self.dice.random() < 0.7
        self.gate.set_own_suite(self.model.own_suite_passes)

    def build(self, tests=True):
        variants, before = self.dice.choice(["a", "b", "ab", "ab", "ab"]), deepcopy(self.model)
        passes = [self.model.build(variant, tests) for variant in variants]
        options = ["--variant", ",".join(variants), *([] if tests else ["--until=audit"])]
        self.run(self.gate.project.arguments(*options), before, all(passes))

    def build_untested(self):
        self.flip()  # Or the build could deliver a pass that it remembers.
        self.build(tests=False)

    def test(self):
        variant, run = self.dice.choice("ab"), self.dice.choice(["own", "own", "env", "budget", "cpu", "gpu"])
        if variant not in self.model.wheels:
            return
        if run in OPTIONS:
            passes = self.model.own_suite_passes or run == "budget"
            arguments = ["test", self.gate.wheel(variant), "-r.", "--config-dir=configs", *OPTIONS[run]]
        else:
            passes = self.dice.random() < 0.7
            arguments = self.gate.test_arguments(variant, run, passes)
        before = deepcopy(self.model)
        self.model.record(variant, run, passes)
        self.run(arguments, before, passes)

    def dismiss(self):
        for variant, (stamp, _) in self.model.wheels.items():
            self.shop.wheelsmith("test", self.gate.wheel(variant), "--dismiss", "a flaky machine")
            self.model.failures -= self.model.failures_of(variant, stamp)

    def publish(self):
        assert self.goes_out("wheelhouse", "-r.") == self.model.is_sound(), self.model
        self.seen["sent" if self.model.is_sound() else "refused"] += 1

    def publish_untested(self):
        assert self.goes_out("wheelhouse", "-r.", "--allow-untested") == self.model.is_sound(False), self.model

    def copy(self):
        if self.model.wheels:
            shutil.rmtree(self.shop.folder / "copies", ignore_errors=True)
            left_out = self.dice.choice(["nothing", "*.json", "*+a-*.json"])
            folders = (self.shop.folder / "wheelhouse", self.shop.folder / "copies")
            shutil.copytree(*folders, ignore=shutil.ignore_patterns(left_out))
            assert self.goes_out("copies", "-r.") == (left_out == "nothing" and self.model.is_sound()), self.model

    def retag(self):
        if len(self.model.wheels) == 2:
            shutil.rmtree(self.shop.folder / "final", ignore_errors=True)
            arguments = ["retag", "wheelhouse", "--version=1.1", "-w", "final"]
            self.is_killed(arguments)
            self.shop.wheelsmith(*arguments)
            assert self.goes_out("final") == self.model.is_sound(), self.model


def test_nothing_untested_failed_or_stale_goes_out_and_what_is_sound_does(project):
    player = Player(project)
    weights = {
        "edit": 3, "flip": 3, "build": 5, "build_untested": 1, "test": 4, "dismiss": 2, "publish": 7,
        "publish_untested": 2, "copy": 2, "retag": 2,
    }  # fmt: skip
    for action in player.dice.choices(list(weights), list(weights.values()), k=STEPS):
        print(action, player.model)
        getattr(player, action)()
    print(player.seen)
    assert min(player.seen[kind] for kind in ("sent", "refused", "kill")) > 0
