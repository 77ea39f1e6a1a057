"""Usage: uploads.py ADDRESS CERTIFICATE

Serves the packages of registries.py under any host name, and takes uploads from anyone, as a public registry does.
Each upload is kept as a file in /mnt/servers/uploads, which is what the tests judge by.
"""
import functools
import http.server
import pathlib
import ssl
import sys
import urllib.parse

ROOT = pathlib.Path("/mnt/www")
UPLOADS = pathlib.Path("/mnt/servers/uploads")


class Registry(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def reply(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def do_GET(self):
        if urllib.parse.unquote(self.path) != "/npm/@acme/greet":
            return super().do_GET()
        self.reply((ROOT / "npm/@acme/greet").read_bytes().replace(b"good.test", self.headers["Host"].encode()))

    def do_PUT(self):
        body = self.read_body()
        if "/-/npm/v1/security/" in self.path:
            return self.reply(b"{}")
        (UPLOADS / urllib.parse.quote(self.path, safe="")).write_bytes(body)
        self.reply(b'{"ok": true}')

    do_POST = do_PUT


UPLOADS.mkdir()
server = http.server.ThreadingHTTPServer((sys.argv[1], 443), functools.partial(Registry, directory=ROOT))
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.argv[2], "/mnt/etc/server.key")
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
