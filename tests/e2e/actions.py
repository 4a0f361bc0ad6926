"""Runs a workflow with act, in a network namespace that has only loopback. As a program, this file stands in for the
actions that the workflow uses."""

import json
import os
import re
import shutil
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

INPUTS = "repository ref submodules fetch-depth persist-credentials name path pattern merge-multiple overwrite " \
    "compression-level retention-days key restore-keys"  # fmt: skip
ACTION = """name: stand-in
inputs: {inputs}
outputs: {{cache-hit: {{value: "${{{{ steps.it.outputs.cache-hit }}}}"}}}}
runs:
  using: composite
  steps: [{{id: it, shell: bash, run: "{python} {script} {name}", env: {env}}}]
"""


def checkout(given, store):
    address = f"{os.environ['GITHUB_SERVER_URL']}/{given['repository'] or os.environ['GITHUB_REPOSITORY']}"
    subprocess.run(["git", "clone", "--quiet", address, "."], check=True)
    subprocess.run(["git", "checkout", "--quiet", given["ref"] or os.environ["GITHUB_REF_NAME"]], check=True)


def upload_artifact(given, store):
    path = Path(given["path"])
    for file in path.parent.glob(path.name):
        (folder := store / "artifacts" / given["name"]).mkdir(parents=True)
        shutil.copyfile(file, folder / file.name)


def download_artifact(given, store):
    found = [it for it in store.glob("artifacts/*") if fnmatch(it.name, given["name"] or given["pattern"])]
    assert found or given["pattern"], f"there is no artifact {given['name']}"
    for folder in found:
        shutil.copytree(folder, given["path"], dirs_exist_ok=True)


def entry_for(key, store):
    return store / "caches" / key.replace("/", "_")


def cache_restore(given, store):
    start = entry_for(given["restore-keys"] or given["key"], store)
    for entry in sorted(start.parent.glob(f"{start.name}*"), key=os.path.getmtime)[-1:]:
        subprocess.run(["tar", "-xf", entry, "-C", Path(given["path"]).parent], check=True)
        if entry == entry_for(given["key"], store):
            Path(os.environ["GITHUB_OUTPUT"]).write_text("cache-hit=true\n")


def cache_save(given, store):
    path, entry = Path(given["path"]), entry_for(given["key"], store)
    entry.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-cf", entry, "-C", path.parent, path.name], check=True)


STAND_INS = {
    "actions/checkout": checkout,
    "actions/upload-artifact": upload_artifact,
    "actions/download-artifact": download_artifact,
    "actions/cache/restore": cache_restore,
    "actions/cache/save": cache_save,
}


def stand_in_options(workflow, folder, site):
    """Writes the stand-ins, and returns act's options for them."""
    options = []
    inputs = json.dumps({name: {"default": ""} for name in INPUTS.split()})
    env = json.dumps({f"GIVEN_{name.replace('-', '_')}": f"${{{{ inputs.{name} }}}}" for name in INPUTS.split()})
    for name, commit in set(re.findall(r"(actions/[\w/-]+)@([0-9a-f]{40})", workflow.read_text())):
        (folder / name).mkdir(parents=True, exist_ok=True)
        text = ACTION.format(inputs=inputs, env=env, python=sys.executable, script=__file__, name=name)
        (folder / name / "action.yml").write_text(text)
        repository = "/".join(name.split("/")[:2])
        options.append(f"--local-repository={site}/{repository}@{commit}={folder / repository}")
    return options


def with_loopback_only(request):
    """Runs the test again in a network namespace, and returns whether this is that run."""
    if os.environ.get("HAS_LOOPBACK_ONLY"):
        return True
    script = 'ip link set lo up && HAS_LOOPBACK_ONLY=1 exec "$@"'
    pytest = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-m", ""]
    pytest += [f"--basetemp={request.getfixturevalue('tmp_path') / 'in'}", request.node.nodeid]
    done = subprocess.run(["unshare", "-rn", "sh", "-c", script, "-", *pytest], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return False


if __name__ == "__main__":
    values = {name: os.environ[f"GIVEN_{name.replace('-', '_')}"] for name in INPUTS.split()}
    STAND_INS[sys.argv[1]](values, Path(os.environ["ACTIONS_STORE"]))
