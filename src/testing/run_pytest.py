"""Runs pytest as wheelsmith directs, and tells it each thing as it happens, since a crash may come next.

Usage: run_pytest.py FOLDER PYTEST_ARGUMENT...

In FOLDER, it reads the files to leave out and the wheel's modules from orders.json, appends events to events.jsonl,
and once it has told what it collected, waits for chosen.json: the tests to run.
"""

import faulthandler
import json
import os
import signal
import sys
import time
from pathlib import Path
from typing import Any

import pytest

LONGEST_TEXT = 20_000


def reason_for_skipping(report: Any) -> str:
    return str(report.longrepr[2]).removeprefix("Skipped: ") if isinstance(report.longrepr, tuple) else ""


def account_of_failure(report: Any) -> dict[str, str]:
    text = report.longreprtext
    crash = getattr(report.longrepr, "reprcrash", None)
    message = crash.message if crash else "".join(text.strip().splitlines()[-1:]).removeprefix("E ")
    output = "".join(f"\n--- {title} ---\n{content}" for title, content in report.sections)
    details = text[-LONGEST_TEXT:] + output[-LONGEST_TEXT:]
    return {"outcome": "failed", "message": message.strip().partition("\n")[0], "details": details}


class Reporter:
    def __init__(self, folder: Path) -> None:
        self.folder, self.process = folder, os.getpid()
        orders = json.loads((folder / "orders.json").read_bytes())
        self.ignored, self.modules = set(orders["ignored"]), orders["modules"]
        self.events = (folder / "events.jsonl").open("ab", buffering=0)
        self.reports: list[Any] = []

    def tell(self, event: str, **facts: object) -> None:
        if os.getpid() == self.process:
            self.events.write(
                json.dumps({"event": event, **facts}, ensure_ascii=False).encode(errors="replace") + b"\n"
            )

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        # The suite's own settings must neither stop it early nor move tests into other processes.
        config.option.maxfail = 0
        if hasattr(config.option, "numprocesses"):
            config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return str(collection_path) in self.ignored or None

    def pytest_addoption(self, parser: Any) -> None:
        # pytest's faulthandler plug-in is off, but --strict-config must still know its settings.
        for name in ("faulthandler_timeout", "faulthandler_exit_on_timeout"):
            parser.addini(name, "Ignored: wheelsmith limits the time of each test itself.")

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.File):
            self.tell("collecting", id=collector.nodeid)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.tell("uncollected", id=report.nodeid, **account_of_failure(report))
        elif report.skipped:
            self.tell("uncollected", id=report.nodeid, outcome="skipped", message=reason_for_skipping(report))

    def pytest_deselected(self, items: list[Any]) -> None:
        for item in items:
            self.tell("found", id=item.nodeid, deselected=True)

    def tell_of_impostors(self) -> None:
        for name in self.modules:
            file = getattr(sys.modules.get(name), "__file__", None)
            if file and not Path(file).resolve().is_relative_to(Path(sys.prefix).resolve()):
                self.tell("impostor", module=name, file=file)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        for item in items:
            self.tell("found", id=item.nodeid, markers=[marker.name for marker in item.iter_markers()])
        self.tell_of_impostors()
        self.tell("collected", pytest=pytest.__version__)
        while not (self.folder / "chosen.json").exists():
            time.sleep(0.01)
        chosen = set(json.loads((self.folder / "chosen.json").read_bytes()))
        items[:] = [item for item in items if item.nodeid in chosen]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.reports = []
        self.tell("started", id=nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, nextitem: Any) -> None:
        if nextitem is None:  # The fixtures of the whole suite end with its last test.
            self.tell("closing")

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.append(report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        facts = {"outcome": "passed"}
        own = [report for report in self.reports if type(report) is pytest.TestReport]  # Not those of subtests.
        if failed := [report for report in self.reports if report.failed]:
            facts = account_of_failure(failed[0])
        elif skipped := [report for report in own if report.skipped]:
            expected = getattr(skipped[0], "wasxfail", None)
            reason = reason_for_skipping(skipped[0]) if expected is None else f"expected to fail: {expected}"
            facts = {"outcome": "skipped", "message": reason.removesuffix(": ")}
            if expected is not None:
                facts["kind"] = "expected_failure"
        elif not any(report.when == "call" for report in own):
            facts = {"outcome": "not_run", "message": "pytest never called it"}
        self.tell("ended", id=nodeid, seconds=float(sum(report.duration for report in own)), **facts)


def main(folder: Path, arguments: list[str]) -> int:
    # pytest captures standard error, and what a dying process wrote there would be lost.
    stack = (folder / "stack.txt").open("w")
    faulthandler.enable(stack)
    faulthandler.register(signal.SIGTERM, stack, chain=True)
    os.register_at_fork(after_in_child=lambda: faulthandler.unregister(signal.SIGTERM))
    reporter = Reporter(folder)
    code = pytest.main(["-p", "no:faulthandler", *arguments], plugins=[reporter])
    reporter.tell_of_impostors()
    reporter.tell("finished")
    return int(code)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
