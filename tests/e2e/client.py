"""Raw clients for each way out of the sandbox."""
import collections
import resource
import socket
import ssl
import struct

WAYS = ("connect", "socks5", "transparent")
socket.setdefaulttimeout(10)


class Refused(Exception):
    pass


def read_all(stream):
    data = b""
    while more := stream.recv(1 << 16):
        data += more
    return data


def read_until(stream, end):
    data = b""
    while not data.endswith(end) and (more := stream.recv(1)):
        data += more
    return data


def dial(way, host, port):
    """Opens a tunnel. The host's bytes go out as they are, except to the system's resolver."""
    name = host.encode("latin-1")
    if way == "transparent":
        try:
            return socket.create_connection((name, port))
        except socket.gaierror as error:
            raise Refused(error) from error
    stream = socket.create_connection(("127.0.0.1", 9050 if way == "connect" else 9051))
    if way == "connect":
        name = b"[%s]" % name if name.count(b":") > 1 else name
        stream.sendall(b"CONNECT %s:%d HTTP/1.1\r\n\r\n" % (name, port))
        reply = read_until(stream, b"\r\n\r\n")
        opened = reply.startswith(b"HTTP/1.1 200")
    else:
        stream.sendall(b"\5\1\0\5\1\0\3%c%s%s" % (len(name), name, struct.pack(">H", port)))
        reply = b"".join(stream.recv(1) for _ in range(12))
        opened = reply[3] == 0
    if not opened:
        raise Refused(reply)
    return stream


def reaches(way, host, port=7001):
    """Tells whether the server that speaks first is heard."""
    try:
        with dial(way, host, port) as stream:
            return read_until(stream, b"\n") == b"welcome\n"
    except (Refused, ConnectionError):
        return False


def exchange(stream, *pieces):
    """Sends each piece on its own, half-closes, and returns the answer, or None after a reset."""
    try:
        with stream:
            stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for piece in pieces:
                stream.sendall(piece)
            stream.shutdown(socket.SHUT_WR)
            return read_all(stream)
    except OSError as error:
        if isinstance(error, TimeoutError):
            raise
        return None


def cut(data, size):
    return [data[start:start + size] for start in range(0, len(data), size)]


def hello(name, padding=0, record_size=16384):
    """A real ClientHello, swollen by ALPN names and cut into records of this size."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.set_alpn_protocols(["x" * 199] * (padding // 200) + ["h2"])
    out = ssl.MemoryBIO()
    try:
        context.wrap_bio(ssl.MemoryBIO(), out, server_hostname=name).do_handshake()
    except ssl.SSLWantReadError:
        pass
    pieces = cut(out.read()[5:], record_size)
    return b"".join(b"\x16\3\1" + struct.pack(">H", len(piece)) + piece for piece in pieces)


def response(stream):
    """Reads one response that has a length, and returns its status and body."""
    head = read_until(stream, b"\r\n\r\n").lower()
    length = int(head.split(b"content-length:")[1].split()[0])
    return int(head.split()[1]), b"".join(stream.recv(1) for _ in range(length))


def allow_many_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


def query_all(names):
    """Looks up each name over UDP, many at a time, and counts the reply codes."""
    codes = collections.Counter()
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.connect(("127.0.0.1", 53))
        for batch in cut(list(names), 100):
            for name in batch:
                labels = b"".join(b"%c%s" % (len(label), label) for label in name.encode().split(b"."))
                server.send(b"id\1\0\0\1\0\0\0\0\0\0" + labels + b"\0\0\1\0\1")
            codes.update(server.recv(512)[3] & 15 for _ in batch)
    return codes
