"""The replies that only Amazon's S3 gives. A proxy on loopback takes its host names to a mock."""

import hashlib
import re

import pytest
from publishing import UNTESTED, publish, release
from servers import Mock, Tunnel, mock, own_authority

REGION = "eu-west-2"
TO = "--to=s3://wheels/nightly"


class MockS3(Mock):
    """`server.denied` are the actions that the key lacks, and `server.faults` (query, status, code) for the next
    requests that have that text in their query."""

    def error(self, status, code, headers=None):
        self.reply(status, f"<?xml version='1.0'?><Error><Code>{code}</Code></Error>", headers)

    def answer(self):
        server = self.server
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        key, _, query = self.path.partition("?")
        if not self.headers["Authorization"]:
            return self.reply(200 if server.is_public and key in server.objects else 403)
        identity, region = re.search(r"Credential=(\w+)/\d+/([\w-]+)/", self.headers["Authorization"]).groups()
        action = {"PUT": "PutObject", "POST": "PutObject", "DELETE": "DeleteObject"}.get(self.command, "GetObject")
        is_missing = action == "GetObject" and key not in server.objects
        if self.headers["Host"] != f"s3.{REGION}.amazonaws.com" or region != REGION:
            return self.error(301, "PermanentRedirect", {"x-amz-bucket-region": REGION})
        if identity != "key":
            return self.error(403, "InvalidAccessKeyId")
        if ("ListBucket" if is_missing else action) in server.denied:
            return self.error(403, "AccessDenied")
        if server.faults and action == "PutObject" and query.startswith(server.faults[0][0]):
            return self.error(*server.faults.pop(0)[1:])
        if is_missing:
            return self.reply(200) if "list-type" in query else self.error(404, "NoSuchKey")
        if server.has_conditions and not self.meets_condition(server.objects.get(key)):
            return self.error(412, "PreconditionFailed")
        return self.carry_out(key, query, body)

    def meets_condition(self, content):
        """As in some releases of Ceph, an ETag matches only without its quotes."""
        if self.headers["If-Match"]:
            return content is not None and self.headers["If-Match"] == hashlib.sha256(content).hexdigest()
        return content is None or not self.headers["If-None-Match"]

    def carry_out(self, key, query, body):
        objects = self.server.objects
        if query.startswith("uploads"):
            objects[key + "?"] = b""
            return self.reply(200, "<Result><UploadId>1</UploadId></Result>")
        if query.startswith("partNumber"):
            objects[key + "?"] += body
        elif self.command == "DELETE":
            objects.pop(key + "?" * bool(query), None)
        elif self.command in ("PUT", "POST"):
            objects[key] = objects.pop(key + "?") if query else body
        digest = hashlib.sha256(objects.get(key, b"")).hexdigest()
        content = objects[key].decode() if self.command == "GET" else ""
        return self.reply(200, content, {"ETag": f'"{digest}"', "x-amz-meta-sha256": digest})

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer


@pytest.fixture
def amazon(shop):
    names = f"DNS:s3.us-east-1.amazonaws.com,DNS:s3.{REGION}.amazonaws.com"
    with mock(MockS3, own_authority(shop, names)) as server, mock(Tunnel) as proxy:
        server.objects, server.denied, server.hosts, proxy.port = {}, set(), proxy.requests, server.server_port
        server.has_conditions, server.is_public = True, False
        shop.environment |= {"https_proxy": proxy.url, "AWS_CA_BUNDLE": "ca.pem"}
        shop.write(".aws/credentials", "[default]\naws_access_key_id = key\naws_secret_access_key = secret")
        yield server


def test_the_region_comes_from_the_reply_or_the_config_file(shop, amazon):
    (wheel,) = release(shop, [12])
    assert f"is in the region {REGION}" in shop.wheelsmith("publish", UNTESTED, wheel, TO).stderr
    assert amazon.objects[f"/wheels/nightly/pkg/{wheel.name}"] == wheel.read_bytes()
    assert amazon.hosts.count("s3.us-east-1.amazonaws.com:443") == 1

    keys = "aws_access_key_id = key\naws_secret_access_key = secret"
    shop.write(".aws/config", f"[default]\nregion={REGION}\n[profile  'ci']\ns3 =\n  a = b\nregion = {REGION}\n{keys}")
    for profile in ("default", "ci"):
        amazon.hosts.clear()
        publish(shop, wheel, TO, AWS_PROFILE=profile)
        assert set(amazon.hosts) == {f"s3.{REGION}.amazonaws.com:443"}
    assert "no such profile" in shop.wheelsmith("publish", UNTESTED, wheel, TO, expect=2, AWS_PROFILE="other").stderr
    assert "not an AWS region" in shop.wheelsmith("publish", UNTESTED, wheel, TO, expect=2, AWS_REGION="a.b/").stderr


def test_an_endpoint_in_the_config_file_is_not_bypassed(shop, amazon):
    settings = f"[default]\nservices = own\n[services own]\ns3 =\n  endpoint_url = https://s3.{REGION}.amazonaws.com"
    shop.write("elsewhere", settings)
    publish(shop, *release(shop, [12]), TO, AWS_CONFIG_FILE="~/elsewhere")
    assert set(amazon.hosts) == {f"s3.{REGION}.amazonaws.com:443"}


def test_the_missing_permission_is_named(shop, amazon):
    (wheel,) = release(shop, [12], "1.dev20260101")

    def error(action, *arguments, **variables):
        amazon.denied = {action}
        text = shop.wheelsmith(*(arguments or ["publish", UNTESTED, wheel, TO]), expect=2, **variables).stderr
        amazon.denied = set()
        return text

    assert "s3:ListBucket on arn:aws:s3:::wheels," in error("ListBucket")
    assert "s3:PutObject on arn:aws:s3:::wheels/nightly/*" in error("PutObject")
    assert "keys are wrong" in error(None, AWS_ACCESS_KEY_ID="old", AWS_SECRET_ACCESS_KEY="secret")
    publish(shop, wheel, *release(shop, [12], "1.dev20260102"), TO)
    assert "s3:GetObject on" in error("GetObject")
    assert "s3:DeleteObject on" in error("DeleteObject", "prune", "s3://wheels/nightly", "--keep=1")


def test_a_server_that_ignores_conditions_gets_no_wheel(shop, amazon):
    amazon.has_conditions = False
    done = shop.wheelsmith("publish", UNTESTED, *release(shop, [12]), TO, expect=2)
    assert ("ignores conditional writes" in done.stderr, list(amazon.objects)) == (True, ["/wheels/nightly/.probe"])


def test_a_public_bucket_that_forbids_missing_pages_is_warned_of(shop, amazon):
    for amazon.is_public in (False, True):
        done = shop.wheelsmith("publish", UNTESTED, *release(shop, [12]), TO)
        assert ("uv then stops" in done.stderr) == amazon.is_public


def test_transient_errors_are_tried_again(shop, amazon):
    (wheel,) = release(shop, [12], size=34_000_000)
    amazon.faults = [("partNumber=2", 400, "RequestTimeout"), ("uploadId", 200, "InternalError"), ("", 503, "SlowDown")]
    assert shop.wheelsmith("publish", UNTESTED, wheel, TO).stderr.count("trying again") == 3
    assert amazon.objects[f"/wheels/nightly/pkg/{wheel.name}"] == wheel.read_bytes()
    amazon.faults = [("", 400, "InvalidRequest")]
    assert "trying again" not in shop.wheelsmith("publish", UNTESTED, *release(shop, [11]), TO, expect=2).stderr
