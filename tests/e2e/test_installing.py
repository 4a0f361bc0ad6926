"""wheelsmith as users get it. Each copy runs where the checkout is hidden."""

import os
import sys

import pytest
from repairing import needing
from workshop import REPOSITORY, TOOLS, Workshop

pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("packages"))
    shop.environment = dict(os.environ)
    shop.run(REPOSITORY / "scripts/package", "dist")
    return shop.folder / "dist"


def from_the_wheel(shop, packages):
    (wheel,) = packages.glob("wheelsmith-*-py3-none-manylinux_2_28_*.whl")
    shop.run(sys.executable, "-m", "pip", "install", "--no-index", "--target=site", wheel)
    return ["env", f"PYTHONPATH={shop.folder}/site", "python3", shop.folder / "site/bin/wheelsmith"]


def from_the_tarball(shop, packages):
    shop.run("tar", "xf", *packages.glob("*.tar.gz"))
    (top,) = shop.folder.glob("wheelsmith-*")
    assert (top / "licenses/bundled/openssl").is_dir()
    return [top.rename(shop.folder / "moved à part") / "bin/wheelsmith"]


def from_cmake(shop, _):
    shop.run(TOOLS / "cmake", "--install", REPOSITORY / "build", "--prefix=prefix")
    program = (shop.folder / "prefix").rename(shop.folder / "moved") / "bin/wheelsmith"
    assert shop.dynamic(program, "RPATH") == ["$ORIGIN/../lib/wheelsmith"]
    return [program]


def without_the_checkout(shop, command, *mounts, **options):
    return shop.run("bwrap", "--dev-bind", "/", "/", "--tmpfs", REPOSITORY, *mounts, *command, **options)


@pytest.mark.parametrize("install", [from_the_wheel, from_the_tarball, from_cmake])
def test_an_installed_copy_stands_alone(shop, packages, install, secure_server):
    program = install(shop, packages)
    raw = needing(shop, shop.library("host/libone.so"))
    without_the_checkout(shop, [*program, "repair", raw], LD_LIBRARY_PATH="host")
    without_the_checkout(shop, [*program, "audit", "wheelhouse"])
    assert "applies" in without_the_checkout(shop, [*program, "patches", "-r", "example", "--arch=gfx950"]).stdout

    secure_server.files["/a.tar"] = b"content"
    shop.write("wheelsmith.toml", f'source.url = "{secure_server.url}/a.tar"')
    fill = [*program, "checksums", "--fill"]
    assert "certificate" in without_the_checkout(shop, fill, expect=2).stderr
    without_the_checkout(shop, fill, "--ro-bind", "ca.pem", "/etc/ssl/certs/ca-certificates.crt")
