"""Measures sbx-net and its peers in turns, on the test network. See docs/performance.md."""
import os
import socket
import statistics
import subprocess
import time

HOME = "/mnt/tester"
BOX = ["sbx-net", "run", "--allow", "good.test", "--"]
BWRAP = "bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp".split()
SQUID = """
http_port 127.0.0.1:3128
http_access allow all
cache deny all
access_log stdio:/mnt/tester/squid.log
cache_log /dev/null
pid_filename none
pinger_enable off
visible_hostname bench
"""


def compare(title, unit, rounds, contenders):
    """Prints each contender's median and quartiles, and its ratio to the first."""
    samples = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, measure in contenders.items():
            samples[name].append(measure())
    print(f"\n{title}, in {unit}: median (quartiles) of {rounds}")
    base = statistics.median(next(iter(samples.values())))
    for name, values in samples.items():
        low, median, high = statistics.quantiles(values, n=4)
        print(f"  {name:24}{median:10.1f} ({low:.1f} to {high:.1f}) {median / base:6.2f}x", flush=True)


def milliseconds(command):
    def measure():
        time.sleep(0.02)  # the kernel takes namespaces apart in the background
        start = time.perf_counter()
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True)
        return 1000 * (time.perf_counter() - start)
    return measure


def download(prefix, *options):
    command = [*prefix, "curl", "-sSf", "-o", "/dev/null", "-w", "%{speed_download}", *options,
               "http://good.test/huge"]
    return lambda: float(subprocess.check_output(command, stdin=subprocess.DEVNULL)) / 1e6


def serve(command, port):
    subprocess.Popen(command, stderr=subprocess.DEVNULL)
    for _ in range(200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise SystemExit(f"{command[0]} did not start")


os.environ["HOME"] = HOME
os.makedirs(HOME + "/project")
os.chdir(HOME + "/project")
compare("Start and end `true`", "ms", 200, {
    "bwrap": milliseconds(BWRAP + ["true"]),
    "sbx-net": milliseconds(BOX + ["true"]),
})

with open("/mnt/www/huge", "wb") as huge:
    huge.truncate(2 << 30)
with open("../squid.conf", "w") as settings:
    settings.write(SQUID)
serve(["squid", "-N", "-f", HOME + "/squid.conf"], 3128)
compare("One 2 GiB download", "MB/s", 5, {
    "Squid, CONNECT": download([], "-p", "-x", "127.0.0.1:3128"),
    "sbx-net, CONNECT": download(BOX, "-p"),
    "sbx-net, plain HTTP": download(BOX),
    "sbx-net, SOCKS5": download(BOX, "-x", "socks5h://127.0.0.1:9051"),
    "sbx-net, captured": download(BOX, "--noproxy", "*"),
    "direct": download([]),
})
