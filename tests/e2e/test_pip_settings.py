"""The user's own settings for indexes."""

import base64

from servers import Mock, mock


def test_a_keyring_gives_the_password_of_an_index(project):
    wheel = project.shop.wheel(name="helper", tag="py3-none-any")

    class Private(Mock):
        def do_GET(self):
            if self.headers["Authorization"] != "Basic " + base64.b64encode(b"me:word").decode():
                return self.reply(401)
            page = f'<a href="{wheel.name}">{wheel.name}</a>'
            return self.reply(200, wheel.read_bytes() if ".whl" in self.path else page, {"Content-Type": "text/html"})

    answer = """case "$*" in *json*) echo '{"username": "me", "password": "word"}' ;; *) echo word ;; esac"""
    project.shop.write("bin/keyring", f"#!/bin/sh\n{answer}").chmod(0o755)
    project.recipe('[build]\nrequires = ["helper"]')
    with mock(Private) as index:
        done = project.build("--until=compile", PIP_INDEX_URL=index.url.replace("//", "//me@"), UV_INDEX=index.url)
    assert "are not read" not in done.stderr


def test_indexes_that_only_uv_knows_are_noted(project):
    wheel = project.shop.wheel(name="helper", tag="py3-none-any")
    project.shop.write("uv.toml", '[[index]]\nurl = "http://127.0.0.1:1/"')
    project.recipe('[build]\nrequires = ["helper"]')
    variables = {"PIP_CONFIG_FILE": "/dev/null", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheel.parent)}
    assert "the indexes in uv.toml are not read" in project.build("--until=compile", **variables).stderr
