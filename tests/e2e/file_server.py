from http.server import BaseHTTPRequestHandler


class FileHandler(BaseHTTPRequestHandler):
    """Serves `server.files`, with ranges. Each request first uses up one of `server.faults`."""

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Range"]))
        fault = self.server.faults.pop(0) if self.server.faults else None
        content = self.server.files.get(self.path.partition("?")[0])
        if content is None or isinstance(fault, int):
            self.send_error(fault or 404)
            return
        start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and fault != "no ranges" else 0
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.send_header("Content-Length", str(len(content) - start))
        self.send_header("Content-Type", "image/png" if self.path.endswith(".png") else "text/html")
        self.end_headers()
        self.wfile.write(content[start : len(content) // 2 if fault == "cut" else None])

    def log_message(self, *_):
        pass
