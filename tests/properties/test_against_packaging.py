"""Seeded comparisons with the `packaging` library, which pip goes by."""

import itertools
import random
import subprocess

import pytest
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version
from workshop import BINARY

COUNT = 5000
VALUES = {"python_version": "3.12", "python_full_version": "3.12.4", "sys_platform": "linux", "extra": "my-gpu"}


def version(dice):
    def maybe(text):
        return text if dice.random() < 0.25 else ""

    def part(*labels):
        return maybe(dice.choice(["", ".", "-", "_"]) + dice.choice(labels) + dice.choice(["", "0", "1", ".2", "02"]))

    release = ".".join(dice.choice(["0", "1", "1", "2", "10", "01"]) for _ in range(dice.randint(1, 3)))
    local = maybe("+" + ".".join(dice.sample(["cu130", "1", "01", "10", "A"], dice.randint(1, 2))))
    suffix = part("a", "B", "rc", "c", "alpha", "pre") + part("post", "r", "rev", "") + part("dev")
    return maybe("v") + maybe(maybe("1!")) + release + suffix + local


def damaged(dice, text):
    at = dice.randrange(len(text))
    return (
        text if dice.random() < 0.85 else text[:at] + dice.choice(["", ".", "-", "+", " ", "!", "x"]) + text[at + 1 :]
    )


def specifiers(dice, near):
    def clause():
        operand = dice.choice([version(dice), near, near.partition("+")[0], dice.choice(["1.*", "1.1.*", "1.0.*"])])
        return dice.choice(["==", "!=", "<", "<=", ">", ">=", "~="]) + dice.choice(["", " "]) + operand

    return ", ".join(clause() for _ in range(dice.choice([1, 1, 2])))


def marker(dice, depth=0):
    if depth < 3 and dice.random() < 0.4:
        joined = f"{marker(dice, depth + 1)} {dice.choice(['and', 'or'])} {marker(dice, depth + 1)}"
        return dice.choice([joined, f"({joined})"])
    variable = dice.choice(list(VALUES))
    if "version" in variable:
        sign, text = (
            dice.choice(["==", "!=", "<", "<=", ">", ">=", "~="]),
            dice.choice(["3.9", "3.12", "3.12.4", "3.100"]),
        )
    else:
        sign, text = dice.choice(["==", "!=", "in", "not in"]), dice.choice(["linux", "linux2", "My_GPU", "win32", ""])
    quoted = dice.choice([f"'{text}'", f'"{text}"'])
    return dice.choice([f"{variable} {sign} {quoted}", f"{quoted} {sign} {variable}"])


def by_packaging(question, first, second=""):
    try:
        if question == "normalise":
            return str(Version(first))
        if question == "less":
            return str(Version(first) < Version(second)).lower()
        if question == "allows":
            return str(SpecifierSet(first).contains(Version(second), prereleases=True)).lower()
        return str(Requirement(first).marker.evaluate(VALUES)).lower()
    except (InvalidVersion, InvalidSpecifier, InvalidRequirement):
        return "invalid"


def question_of(kind, dice):
    one = version(dice)
    if kind == "normalise":
        return kind, damaged(dice, one)
    if kind == "less":
        return kind, one, dice.choice([version(dice), one + dice.choice([".dev1", ".post1", "+1", ".0"])])
    if kind == "allows":
        return kind, specifiers(dice, one), one + dice.choice(["", "", ".dev1", ".post1", "+1", "a1"])
    return kind, f"a[b] >=1; {marker(dice)}", " ".join(map("=".join, VALUES.items()))


@pytest.mark.parametrize("kind", ["normalise", "less", "allows", "applies"])
def test_the_answers_agree(kind, tmp_path):
    dice = random.Random(440)
    questions = [question_of(kind, dice) for _ in range(COUNT)]
    (tmp_path / "questions").write_text("".join("\t".join(question) + "\n" for question in questions))
    ours = subprocess.check_output([BINARY.with_name("ask-pep"), tmp_path / "questions"], text=True).splitlines()
    theirs = list(itertools.starmap(by_packaging, questions))
    assert theirs.count("invalid") < COUNT * 0.7
    assert [row for row in zip(questions, ours, theirs, strict=True) if row[1] != row[2]][:10] == []
