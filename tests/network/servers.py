"""The test network's servers that nginx cannot play. Returns once they all listen."""
import hashlib
import http.server
import os
import socket
import socketserver
import struct
import threading


def record(data):
    with open("/mnt/logs/sink", "ab") as log:
        log.write(data)


class Greeter(socketserver.BaseRequestHandler):
    """Speaks first, then echoes."""

    def handle(self):
        self.request.sendall(b"welcome\n")
        while data := self.request.recv(65536):
            self.request.sendall(data)


class Mirror(socketserver.StreamRequestHandler):
    """Says nothing until the client has half-closed, then returns it all."""

    def handle(self):
        self.wfile.write(self.rfile.read())


class Sink(socketserver.BaseRequestHandler):
    """Records all that arrives, and answers the client's half-close with its length."""

    def handle(self):
        total = 0
        while data := self.request.recv(65536):
            record(data)
            total += len(data)
        self.request.sendall(b"%d" % total)


class Retrier(Sink):
    """Answers a ClientHello with the start of a HelloRetryRequest, and then records the rest."""

    def handle(self):
        self.request.recv(65536)
        self.request.sendall(b"\x16\3\3\0\x26\2\0\0\x22\3\3" + hashlib.sha256(b"HelloRetryRequest").digest())
        super().handle()


class Breaker(socketserver.BaseRequestHandler):
    """Answers with a little, and then resets the connection."""

    def handle(self):
        self.request.recv(1)
        self.request.sendall(b"partial")
        self.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.request.close()


class Firehose(socketserver.BaseRequestHandler):
    """Sends the benchmark's large file if the first byte is `<`, and otherwise reads to the end."""

    def handle(self):
        space = bytearray(1 << 20)
        if self.request.recv(2).startswith(b"<"):
            with open("/mnt/www/huge", "rb") as huge:
                self.request.sendfile(huge)
            return
        while self.request.recv_into(space):
            pass


class Datagrams(socketserver.BaseRequestHandler):
    def handle(self):
        data, server = self.request
        record(data)
        server.sendto(data, self.client_address)


class Application(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    released = threading.Semaphore(0)

    def reply(self, body):
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers:
            size = int(self.rfile.readline(), 16)
            body += self.rfile.read(size + 2)[:size]
            if size == 0:
                break
        self.reply(hashlib.sha256(body).hexdigest().encode())

    def do_GET(self):
        if self.path == "/socket":
            self.wfile.write(b"HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\n\r\n")
            while data := self.rfile.read1():
                self.wfile.write(data)
        elif self.path == "/stream":  # the second chunk waits for a request to /release
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\none\n\r\n")
            self.released.acquire()
            self.wfile.write(b"4\r\ntwo\n\r\n0\r\n\r\n")
        else:
            if self.path == "/release":
                self.released.release()
            self.reply(str(self.headers).encode())

    def log_message(self, *_):
        pass


class Server(socketserver.ThreadingTCPServer):
    address_family = socket.AF_INET6
    request_queue_size = 1024

    def handle_error(self, *_):
        pass


PORTS = {7001: Greeter, 7002: Mirror, 7003: Sink, 7004: Breaker, 7005: Firehose, 7006: Retrier, 8080: Application}
servers = [Server(("", port), handler) for port, handler in PORTS.items()]
servers += [Server(("::ffff:203.0.113.12", port), Sink) for port in (80, 443)]
servers.append(socketserver.UDPServer(("203.0.113.12", 7003), Datagrams))
if os.fork() == 0:
    for server in servers:
        threading.Thread(target=server.serve_forever, args=(3600,)).start()
