"""Runs a command in a network of its own, which has only loopback.

Usage: python without_network.py RECORD COMMAND...

A proxy there refuses every request, and writes what was asked for into RECORD, since many tools do not say which
download failed. RECORD is made only once the network is cut.
"""

import ctypes
import fcntl
import os
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer

NEW_USER_NAMESPACE, NEW_NETWORK_NAMESPACE = 0x10000000, 0x40000000
SET_INTERFACE_FLAGS, INTERFACE_UP = 0x8914, 1


def cut_the_network() -> None:
    unshare = ctypes.CDLL(None, use_errno=True).unshare
    user, group = os.geteuid(), os.getegid()
    if unshare(NEW_NETWORK_NAMESPACE) != 0:
        # Anyone but root may make a network only within a user namespace.
        if unshare(NEW_USER_NAMESPACE | NEW_NETWORK_NAMESPACE) != 0:
            sys.exit(f"this system allows no network namespace: {os.strerror(ctypes.get_errno())}")
        for name, text in ("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1"):
            Path("/proc/self", name).write_text(text)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))


class Refuser(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        with Path(sys.argv[1]).open("a", encoding="utf-8") as record:
            print(self.path.partition("?")[0].removesuffix(":443"), file=record)
        self.send_error(403, "the network is cut during this build")

    do_CONNECT = do_HEAD = do_POST = do_PUT = do_GET

    def log_message(self, *_: object) -> None:
        pass


def main() -> int:
    cut_the_network()
    Path(sys.argv[1]).touch()
    proxy = ThreadingTCPServer(("127.0.0.1", 0), Refuser)
    proxy.daemon_threads = True
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{proxy.server_address[1]}"
    variables = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy", "pip_proxy"), address)
    variables["no_proxy"] = "localhost,127.0.0.1,::1"
    variables |= {name.upper(): value for name, value in variables.items()}
    code = subprocess.call(sys.argv[2:], env=os.environ | variables | {"PIP_RETRIES": "0"})
    return 128 - code if code < 0 else code


if __name__ == "__main__":
    sys.exit(main())
