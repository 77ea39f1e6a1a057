"""Usage: failover.py PID   Kills that gateway while clients use HAProxy, and checks the two logs."""
import concurrent.futures
import itertools
import json
import os
import pathlib
import signal
import socket
import sys

from client import read_all, read_until

CLIENTS, KILL_AT, TOTAL = 8, 300, 900
numbers = itertools.count()


def fetch(number):
    """Each connection has a host of its own, by which it is found in the logs."""
    host = b"n%d.good.test" % number
    try:
        with socket.create_connection(("127.0.0.10", 3128), 20, ("127.0.0.7", 0)) as stream:
            stream.sendall(b"CONNECT %s:80 HTTP/1.1\r\n\r\n" % host)
            read_until(stream, b"\r\n\r\n")
            stream.sendall(b"GET / HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n" % host)
            return b"hello from " + host in read_all(stream)
    except ConnectionError:
        return False


def client(_):
    failed = []
    while (number := next(numbers)) < TOTAL:
        if number == KILL_AT:
            os.kill(int(sys.argv[1]), signal.SIGKILL)
        if not fetch(number):
            failed.append(number)
    return failed


def logged_hosts(name):
    """The kill can cut the last record short, and then its connection was never made."""
    records = map(json.loads, (pathlib.Path.home() / name).read_text().split("\n")[:-1])
    return {record["host"] for record in records if record["event"] == "connect" and record["verdict"] == "allow"}


with concurrent.futures.ThreadPoolExecutor(CLIENTS) as pool:
    failed = sum(pool.map(client, range(CLIENTS)), [])
killed, survivor = logged_hosts("log1"), logged_hosts("log2")
arrived = {line.split()[1] for line in pathlib.Path("/mnt/logs/web").read_text().splitlines()}
print(f"failed: {failed}; arrived: {len(arrived)}; in the logs: {len(killed)} and {len(survivor)}")
# The gateway's two workers do not die at the same instant, so a client can be cut off by each.
assert len(failed) <= 2 * CLIENTS
assert len(arrived) >= TOTAL - len(failed)
assert arrived <= killed | survivor
assert len(killed) > KILL_AT / 4
assert {f"n{number}.good.test" for number in range(TOTAL - 100, TOTAL)} <= survivor
