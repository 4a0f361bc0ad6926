"""PEP 740. Sigstore is out of reach, so the certificates are self-signed; pypi-attestations judges the rest."""

import base64
import json
import re
import sys

import pytest
from publishing import UNTESTED, publish, release
from servers import PASSWORD, job_with_identity, mock
from workshop import sha256

GITHUB = {
    8: "https://token.actions.githubusercontent.com",
    12: "https://github.com/org/pkg",
    18: "https://github.com/org/pkg/.github/workflows/nightly.yml@refs/heads/main",
}
GITLAB = {8: "https://gitlab.com", 12: "https://gitlab.com/a/b/pkg", 18: "https://gitlab.com/a/b/pkg//ci/x.yml@main"}
CIRCLE = {8: "https://oidc.circleci.com", 9: "https://circleci.com/api/v2/projects/p1/pipeline-definitions/d2"}
TYPES = dict.fromkeys(["publish", "again"], "https://docs.example.org/attestations/publish/v1")
READ_PROVENANCE = """import sys, pypi_attestations
for bundle in pypi_attestations.Provenance.model_validate_json(open(sys.argv[1]).read()).attestation_bundles:
    print(*filter(None, bundle.publisher.model_dump().values()), len(bundle.attestations))"""


def attest(shop, wheel, kind="publish", claims=GITHUB, name=None):
    extensions = [f"-addext=1.3.6.1.4.1.57264.1.{it}=ASN1:UTF8String:{value}" for it, value in claims.items()]
    options = "-newkey ed25519 -nodes -subj /CN=ours -keyout key.pem -outform der -out certificate"
    shop.run("openssl", "req", "-x509", *options.split(), "-addext=subjectAltName=email:ci@example.org", *extensions)
    statement = {
        "subject": [{"name": name or wheel.name, "digest": {"sha256": sha256(wheel)}}],
        "predicateType": TYPES.get(kind, kind),
    }
    certificate = base64.b64encode((shop.folder / "certificate").read_bytes()).decode()
    attestation = {
        "version": 1,
        "verification_material": {"certificate": certificate, "transparency_entries": [{"logIndex": "1"}]},
        "envelope": {"statement": base64.b64encode(json.dumps(statement).encode()).decode(), "signature": "c2ln"},
    }
    shop.write(f"{wheel}.{kind}.attestation", json.dumps(attestation))
    return attestation


def links(shop, index):
    page = json.loads((shop.folder / index / "pkg/index.json").read_text())
    html = (shop.folder / index / "pkg/index.html").read_text()
    found = [file["provenance"] for file in page["files"] if "provenance" in file]
    assert re.findall('data-provenance="([^"]*)"', html) == found
    assert (page["meta"]["api-version"] == "1.3") == ('content="1.3"' in html) == bool(found)
    return found


def test_provenance_through_an_indexs_life(shop, outside_tools):
    signed, plain = release(shop)
    publish(shop, "dist", "--to=./staging")
    assert links(shop, "staging") == []

    attest(shop, signed)
    done = shop.wheelsmith("publish", UNTESTED, *shop.folder.glob("dist/*"), "--to=./staging")
    assert ("--public-url" in done.stdout, "skipped" in done.text) == (True, False)
    assert links(shop, "staging") == [(shop.folder / f"staging/pkg/{signed.name}.provenance").as_uri()]
    attest(shop, signed, "slsa")
    attest(shop, signed, "lab", GITLAB)
    attest(shop, signed, "cloud", {8: "https://accounts.google.com"})
    attest(shop, signed, "circle", CIRCLE)
    for _ in range(2):
        attest(shop, signed)
        publish(shop, "dist", "--to=./staging")

    promote = ["promote", UNTESTED, "pkg", "1.0", "--from=./staging", "--to=./release", "--remove"]
    shop.wheelsmith(*promote, "--public-url=https://wheels.example.org/simple")
    assert links(shop, "release") == [f"https://wheels.example.org/simple/pkg/{signed.name}.provenance"]
    assert sorted(it.name for it in shop.folder.glob("staging/pkg/*")) == ["index.html", "index.json"]
    read = shop.run(outside_tools / "python", "-c", READ_PROVENANCE, f"release/pkg/{signed.name}.provenance")
    assert sorted(read.stdout.splitlines()) == [
        "CircleCI p1 d2 1", "GitHub org/pkg nightly.yml 2", "GitLab a/b/pkg ci/x.yml 1", "Google ci@example.org 1",
    ]  # fmt: skip
    attest(shop, plain)
    assert publish(shop, plain, "--to=./release")["notes"] == []
    assert links(shop, "release")[1].startswith("https://wheels.example.org/simple/")
    shop.run(sys.executable, "-m", "pip", "--isolated", "download", "-i", (shop.folder / "release").as_uri(), "pkg")


def test_an_attestation_of_something_else_shuts_the_gate(shop):
    (wheel,) = release(shop, [12])
    attest(shop, wheel, name=wheel.name.replace("1.0", "1.0rc1"))
    assert "about another file" in publish(shop, wheel, "--to=./index", expect=1)["refusals"][0]
    attest(shop, wheel, name=wheel.name.replace("pkg", "PKG"))
    publish(shop, wheel, "--to=./index", "--dry-run")
    release(shop, [12], size=1)
    assert "about other bytes" in publish(shop, wheel, "--to=./index", expect=1)["refusals"][0]
    assert not (shop.folder / "index").exists()


@pytest.mark.parametrize("damage", ["", "[]", '{"version": 1}', "<html>", ("statement", "!"), ("statement", "e30=")])
def test_a_damaged_attestation_is_named(shop, damage):
    (wheel,) = release(shop, [12])
    attestation = attest(shop, wheel)
    if isinstance(damage, tuple):
        attestation["envelope"][damage[0]] = damage[1]
    file = shop.write(f"{wheel}.publish.attestation", damage if isinstance(damage, str) else json.dumps(attestation))
    assert file.name in shop.wheelsmith("publish", UNTESTED, wheel, "--to=./index", expect=2).stderr


def test_a_recipe_can_demand_them_and_pypi_gets_them(shop):
    (wheel,) = release(shop, [12])
    recipe = 'project = { name = "pkg", version = "1.0" }\npublish.require_attestations = true\n'
    shop.write("wheelsmith.toml", recipe + 'variant = [{ name = "cpu" }]')
    with mock() as index:
        options = [wheel, "-r.", "--python=3.12", "--to", f"{index.url}/legacy/"]
        assert "no attestation" in publish(shop, *options, expect=1)["refusals"][0]
        attestation = attest(shop, wheel)
        for kind, refusal in (("again", "only one attestation of each type"), ("other", "no attestation of the type")):
            attest(shop, wheel, kind)
            assert refusal in publish(shop, *options, expect=1)["refusals"][0]
            wheel.with_name(f"{wheel.name}.{kind}.attestation").unlink()
        assert "trusted publishing" in publish(shop, *options, "--dry-run", TWINE_PASSWORD=PASSWORD)["notes"][0]
        assert publish(shop, *options, **job_with_identity(index))["notes"] == []
        index.files = [{"filename": wheel.name, "url": wheel.name, "hashes": {"sha256": sha256(wheel)}}]
        assert "only with the file" in publish(shop, *options)["notes"][0]
    assert json.loads(index.forms[0]["attestations"][0]) == [attestation]
