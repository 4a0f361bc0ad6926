"""Random sequences of commands, held to a simple model: what failed or is stale never goes out, and the rest does.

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


@dataclass
class Model:
    """A wheel's bytes depend on its variant and the stamp. A state of the sources also says whether b compiles."""

    stamp: int = 0
    breaks_b: bool = False
    own_suite_passes: bool = True
    wheels: dict = field(default_factory=dict)
    outdated: set = field(default_factory=set)
    failures: set = field(default_factory=set)

    def record(self, variant, stamp, suite, passes):
        (self.failures.discard if passes else self.failures.add)((variant, stamp, suite))

    def build(self, variant):
        compiles = not (self.breaks_b and variant == "b")
        if compiles:
            self.record(variant, self.stamp, "own", self.own_suite_passes)
        if compiles and self.own_suite_passes:
            self.wheels[variant] = (self.stamp, self.breaks_b)
            self.outdated.discard(variant)
            return True
        if variant in self.wheels and (not compiles or self.wheels[variant][0] != self.stamp):
            self.outdated.add(variant)
        return False

    def failures_of(self, variant, stamp):
        return {failure for failure in self.failures if failure[:2] == (variant, stamp)}

    def is_sound(self):
        if len(self.wheels) < 2 or self.wheels["a"] != self.wheels["b"] or self.outdated:
            return False
        return not any(self.failures_of(variant, state[0]) for variant, state in self.wheels.items())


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
                assert not before.failures_of(variant, stamp) & self.model.failures
        self.shop.wheelsmith(*arguments, expect=0 if passes else 1)

    def edit(self):
        self.model.stamp, self.model.breaks_b = self.dice.randrange(3), self.dice.random() < 0.2
        self.gate.edit(self.model.stamp, self.model.breaks_b)

    def flip(self):
        self.model.own_suite_passes = self.dice.random() < 0.7
        self.gate.set_own_suite(self.model.own_suite_passes)

    def build(self):
        variants, before = self.dice.choice(["a", "b", "ab", "ab", "ab"]), deepcopy(self.model)
        passes = [self.model.build(variant) for variant in variants]
        self.run(self.gate.project.arguments("--variant", ",".join(variants)), before, all(passes))

    def test(self):
        variant, suite, passes = self.dice.choice("ab"), self.dice.choice(["cpu", "gpu"]), self.dice.random() < 0.7
        if variant in self.model.wheels:
            before = deepcopy(self.model)
            self.model.record(variant, self.model.wheels[variant][0], suite, passes)
            self.run(self.gate.test_arguments(variant, suite, passes), before, passes)

    def dismiss(self):
        for variant, (stamp, _) in self.model.wheels.items():
            self.shop.wheelsmith("test", self.gate.wheel(variant), "--dismiss", "a flaky machine")
            self.model.failures -= self.model.failures_of(variant, stamp)

    def publish(self):
        assert self.goes_out("wheelhouse", "-r.") == self.model.is_sound(), self.model
        self.seen["sent" if self.model.is_sound() else "refused"] += 1

    def retag(self):
        if len(self.model.wheels) == 2:
            shutil.rmtree(self.shop.folder / "final", ignore_errors=True)
            arguments = ["retag", "wheelhouse", "--version=1.1", "-w", "final"]
            self.is_killed(arguments)
            self.shop.wheelsmith(*arguments)
            assert self.goes_out("final") == self.model.is_sound(), self.model


def test_nothing_failed_or_stale_goes_out_and_what_is_sound_does(project):
    player = Player(project)
    weights = {"edit": 3, "flip": 4, "build": 5, "test": 1, "dismiss": 1, "publish": 10, "retag": 3}
    for action in player.dice.choices(list(weights), list(weights.values()), k=STEPS):
        print(action, player.model)
        getattr(player, action)()
    print(player.seen)
    assert min(player.seen[kind] for kind in ("sent", "refused", "kill")) > 0
