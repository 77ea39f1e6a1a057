"""Bytes and requests through sbx-net, HAProxy and Squid."""
import functools
import re
import statistics
import subprocess

from harness import BOX, HOME, Place, compare, cpu_seconds, peer

SIZE = 2 << 30
TARGET_ROUNDS = 5
TLS_REQUESTS = 5000
WRK_SECONDS = 1
STREAM = """import socket, sys, time
stream = socket.create_connection((sys.argv[1], int(sys.argv[2])))
for target in sys.argv[4:]:
    stream.sendall(f"CONNECT {target} HTTP/1.1\\r\\n\\r\\n".encode())
    assert stream.recv(4096).startswith(b"HTTP/1.1 200")
start = time.perf_counter()
stream.sendall(sys.argv[3].encode() + b"\\0")
if sys.argv[3] == "^":
    stream.sendfile(open("/mnt/www/huge", "rb"))
    stream.shutdown(socket.SHUT_WR)
space = bytearray(1 << 20)
while stream.recv_into(space):
    pass
print(time.perf_counter() - start)"""


def download(place, *options, scheme="http"):
    command = ["curl", "-sSf", "-o", "/dev/null", "-w", "%{speed_download}", *options, f"{scheme}://good.test/huge"]
    return lambda: float(place.run(*command)) / 1e6


def stream(place, host, port, way, *tunnel):
    return lambda: SIZE / 1e6 / float(place.run("python3", "-c", STREAM, host, str(port), way, *tunnel))


def wrk(place, url, *options, connections=16):
    text = place.run("wrk", "-t1", f"-c{connections}", f"-d{WRK_SECONDS}s", "--latency", "-H", "Host: good.test", *options, url)
    assert "Non-2xx" not in text and "Socket errors" not in text, text
    return text


def rate(*arguments):
    return lambda: float(re.search(r"Requests/sec: *(\S+)", wrk(*arguments))[1])


def curl_rate(count, extra, place, *options):
    command = ["curl", "-sSf", "--http1.1", "-Z", "--parallel-max", "16", "--no-progress-meter", *extra, *options,
               f"https://good.test/quiet?[1-{count}]"]
    timed = ["bash", "-ec", 'TIMEFORMAT=%R; { time "$@" >/dev/null; } 2>&1', "-", *command]
    return lambda: count / float(place.run(*timed))


def tail_beside_bulk(place, url, *bulk_options):
    def measure():
        place.run("bash", "-c", 'while curl -sSo /dev/null "$@"; do :; done >/dev/null 2>&1 & echo $! >bulk',
                  "-", *bulk_options, "http://good.test/huge")
        value, unit = re.search(r"99% *([\d.]+)(\w+)", wrk(place, url, connections=1)).groups()
        place.run("pkill", "-x", "curl")
        place.run("bash", "-c", "kill $(cat bulk) 2>/dev/null; true")
        return float(value) * {"us": 0.001, "ms": 1, "s": 1000}[unit]
    return measure


def against_haproxy(title, unit, cost_unit, must, contenders):
    """Prints rates and each relay's CPU time. A contender is a place, a measure, and how much work a rate stands for."""
    samples = {name: [] for name in contenders}
    for turn in range(TARGET_ROUNDS):
        for name, (place, measure, work) in list(contenders.items())[::-1 if turn % 2 else 1]:
            before = cpu_seconds(place.pid)
            speed = measure()
            samples[name].append((speed, 1e6 * (cpu_seconds(place.pid) - before) / work(speed)))
    print(f"\n{title}, in {unit}: median of {TARGET_ROUNDS}; target {must}x")
    for name, values in samples.items():
        speeds, costs = zip(*values)
        # The machine's speed drifts, so each sample is compared with HAProxy's of the same round.
        ratios = [speed / base for speed, (base, _) in zip(speeds, samples["HAProxy"])]
        low, ratio, high = statistics.quantiles(ratios, n=4, method="inclusive")
        verdict = "" if name == "HAProxy" else f"  {ratio:.2f}x ({low:.2f} to {high:.2f}) {'met' if ratio >= must else 'MISSED'}"
        print(f"  {name:24}{statistics.median(speeds):8.0f}, relay's CPU {statistics.median(costs):4.0f} {cost_unit}{verdict}",
              flush=True)


def measure_targets(_direct, haproxy, _squid, ours):
    closing = ("-H", "Connection: close")

    def by_wrk(place, *arguments):
        return place, rate(place, *arguments), lambda per_second: per_second * WRK_SECONDS

    def by_curl(place, *options):
        return place, curl_rate(TLS_REQUESTS, (), place, *options), lambda _: TLS_REQUESTS

    def by_stream(place, *arguments):
        return place, stream(place, *arguments), lambda _: SIZE >> 20

    against_haproxy("New connections, 16 at once", "requests/s", "µs each", 0.95, {
        "HAProxy": by_wrk(haproxy, "http://127.0.0.1:8080/quiet", *closing),
        "sbx-net, proxy port": by_wrk(ours, "http://127.0.0.1:9050/", "-s", "absolute.lua", *closing),
        "sbx-net, captured": by_wrk(ours, "http://good.test/quiet", *closing),
    })
    against_haproxy("Kept-alive TLS requests in a tunnel, 16 at once", "requests/s", "µs each", 0.95, {
        "HAProxy": by_curl(haproxy, "--connect-to", "::127.0.0.1:8443"),
        "sbx-net, CONNECT": by_curl(ours),
        "sbx-net, captured": by_curl(ours, "--noproxy", "*"),
    })
    for title, way, must in ("Upload", "^", 0.95), ("Download", "<", 1.0):
        against_haproxy(f"{title} of 2 GiB", "MB/s", "µs/MiB", must, {
            "HAProxy": by_stream(haproxy, "127.0.0.1", 15005, way),
            "sbx-net, CONNECT": by_stream(ours, "127.0.0.1", 9050, way, "good.test:7005"),
            "sbx-net, captured": by_stream(ours, "good.test", 7005, way),
        })


def measure_bulk(direct, haproxy, squid, ours):
    by_haproxy = ("--connect-to", "::127.0.0.1:8080")
    captured = ("--noproxy", "*")
    compare("One 2 GiB download", "MB/s", 7, {
        "HAProxy": download(haproxy, *by_haproxy),
        "sbx-net, CONNECT": download(ours, "-p"),
        "sbx-net, plain HTTP": download(ours),
        "sbx-net, SOCKS5": download(ours, "-x", "socks5h://127.0.0.1:9051"),
        "sbx-net, captured": download(ours, *captured),
        "Squid, CONNECT": download(squid, "-p", "-x", "127.0.0.1:3128"),
        "direct": download(direct),
    })
    compare("Small requests beside a download, 99th percentile", "ms", 5, {
        "HAProxy": tail_beside_bulk(haproxy, "http://127.0.0.1:8080/quiet", *by_haproxy),
        "sbx-net": tail_beside_bulk(ours, "http://good.test/quiet", *captured),
    })


def measure_requests(direct, haproxy, squid, ours):
    many = Place([*BOX, "--allowlist", HOME / "many", "--"])
    for title, extra in ("A new connection for each request", ("-H", "Connection: close")), ("Kept-alive requests", ()):
        compare(title + ", 16 at once", "requests/s", 5, {
            "HAProxy": rate(haproxy, "http://127.0.0.1:8080/quiet", *extra),
            "sbx-net, captured": rate(ours, "http://good.test/quiet", *extra),
            "sbx-net, captured, 100,000 rules": rate(many, "http://good.test/quiet", *extra),
            "sbx-net, proxy port": rate(ours, "http://127.0.0.1:9050/", "-s", "absolute.lua", *extra),
            "Squid": rate(squid, "http://127.0.0.1:3128/", "-s", "absolute.lua", *extra),
            "direct": rate(direct, "http://good.test/quiet", *extra),
        })
    many.close()
    # wrk cannot use CONNECT, so beside Squid the client is curl.
    for title, count, extra in ("Kept-alive TLS requests", TLS_REQUESTS, ()), ("New TLS connections", 500, ("-H", "Connection: close")):
        by_curl = functools.partial(curl_rate, count, extra)
        compare(title + ", 16 at once", "requests/s", 5, {
            "HAProxy": by_curl(haproxy, "--connect-to", "::127.0.0.1:8443"),
            "sbx-net, CONNECT": by_curl(ours),
            "sbx-net, captured": by_curl(ours, "--noproxy", "*"),
            "Squid, CONNECT": by_curl(squid, "-x", "127.0.0.1:3128"),
        })


def measure_inspection(_direct, haproxy, _squid, _ours):
    ours = Place([*BOX, "--allow", "good.test methods=GET path=/*", "--secret-command", "KEY=echo real-value",
                  "--secret", "KEY@good.test", "--"])
    key = ("-H", "X-Key: " + ours.run("printenv", "KEY").strip())
    for name, option, port in ("HTTP/1.1", "--http1.1", 9443), ("HTTP/2", "--http2", 9444):
        compare(f"One 2 GiB download, inspected, {name}", "MB/s", 5, {
            "HAProxy": download(haproxy, option, "--connect-to", f"::127.0.0.1:{port}", scheme="https"),
            "sbx-net": download(ours, option, scheme="https"),
        })
    compare("Inspected HTTP/1.1 requests, kept alive, 16 at once", "requests/s", 5, {
        "HAProxy": rate(haproxy, "https://127.0.0.1:9443/quiet", *key),
        "sbx-net": rate(ours, "https://good.test/quiet", *key),
    })
    closing = (*key, "-H", "Connection: close", "--cacert")
    compare("The same with a new connection for each", "requests/s", 5, {
        "HAProxy": curl_rate(500, closing, haproxy, "/mnt/etc/cert.pem", "--connect-to", "::127.0.0.1:9443"),
        "sbx-net": curl_rate(500, closing, ours, "/run/sbx-net/ca.pem"),
    })

    def multiplexed(place, *target):
        return lambda: float(re.search(r"(\S+) req/s", place.run("h2load", "-n20000", "-c4", "-m4", *key, *target))[1])
    compare("Inspected HTTP/2 requests, 4 connections of 4 streams", "requests/s", 5, {
        "HAProxy": multiplexed(haproxy, "--connect-to=127.0.0.1:9444", "https://good.test/quiet"),
        "sbx-net": multiplexed(ours, "https://good.test/quiet"),
    })
    ours.close()


def measure(part):
    with open("/mnt/www/huge", "wb") as huge:
        huge.truncate(SIZE)
    (HOME / "project/absolute.lua").write_text('wrk.path = "http://good.test/quiet"')
    places = Place(), peer("haproxy"), peer("squid"), Place([*BOX, "--"])
    part(*places)
    for place in places:
        place.close()
    subprocess.run(["pkill", "-KILL", "-x", "haproxy|squid"], check=True)
    subprocess.run(["sbx-net", "log", "--prune", "0"], check=True, stdout=subprocess.DEVNULL)
