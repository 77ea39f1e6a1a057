"""Taking turns, printing medians, and the long-lived sandbox and peers that are measured."""
import os
import pathlib
import shlex
import socket
import statistics
import subprocess
import time

HOME = pathlib.Path("/mnt/tester")
BOX = ["sbx-net", "run", "--allow", "good.test:*"]
PEERS = {
    "haproxy": (8080, """global
nbthread 1
maxconn 4000
defaults
mode tcp
option splice-request
option splice-response
timeout connect 10s
timeout client 1m
timeout server 1m
""" + "".join(f"listen to{port}\nbind 127.0.0.1:{8000 + port}\nserver one 203.0.113.10:{port}\n"
              for port in (80, 443, 7005)) + f"""listen inspect
mode http
bind 127.0.0.1:9443 ssl crt {HOME}/both.pem alpn http/1.1
server one 203.0.113.10:443 ssl verify required ca-file /mnt/etc/cert.pem sni str(good.test) alpn http/1.1
listen inspect2
mode http
bind 127.0.0.1:9444 ssl crt {HOME}/both.pem alpn h2
server one 203.0.113.10:443 ssl verify required ca-file /mnt/etc/cert.pem sni str(good.test) alpn h2
"""),
    "squid": (3128, f"""http_port 127.0.0.1:3128
http_access allow all
cache deny all
access_log stdio:{HOME}/squid.log
cache_log /dev/null
pid_filename none
pinger_enable off
visible_hostname bench
"""),
}


def compare(title, unit, rounds, contenders):
    """Prints each contender's median and quartiles, and its ratio to the first."""
    samples = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, measure in contenders.items():
            samples[name].append(measure())
    print(f"\n{title}, in {unit}: median (quartiles) of {rounds}")
    base = statistics.median(next(iter(samples.values())))
    for name, values in samples.items():
        low, median, high = (f"{value:.0f}" if value >= 100 else f"{value:.3g}"
                             for value in statistics.quantiles(values, n=4, method="inclusive"))
        print(f"  {name:34}{median:>8} ({low} to {high})  {statistics.median(values) / base:.2f}x", flush=True)


def milliseconds(command, **options):
    def measure():
        time.sleep(0.02)  # the kernel takes namespaces apart in the background
        start = time.perf_counter()
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL, **options)
        return 1000 * (time.perf_counter() - start)
    return measure


class Place:
    """Somewhere to run clients. `pid` is the process that relays for them."""

    def __init__(self, prefix=(), pid=None):
        self.shell = subprocess.Popen([*prefix, "bash"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                      text=True, bufsize=1)
        self.run("true")
        self.pid = pid or int(subprocess.check_output(["pgrep", "-nx", "sbx-net proxy"]) if prefix else 0)

    def run(self, *command):
        self.shell.stdin.write(shlex.join(command) + " </dev/null; printf '\\nexit-status %s\\n' $?\n")
        text = ""
        while not (line := self.shell.stdout.readline()).startswith("exit-status "):
            text += line
            assert line, "the shell has ended"
        assert line == "exit-status 0\n", (command, text)
        return text

    def processes(self):
        """Those of sbx-net itself."""
        return [self.shell.pid, *map(int, subprocess.check_output(["pgrep", "-P", str(self.shell.pid)]).split())]

    def close(self):
        self.shell.stdin.close()
        self.shell.wait()


def cpu_seconds(pid):
    return sum(int(task.read_text().split()[0]) for task in pathlib.Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def peer(name):
    port, settings = PEERS[name]
    (HOME / name).write_text(settings)
    server = subprocess.Popen([name, *(["-N"] if name == "squid" else []), "-f", HOME / name], stderr=subprocess.DEVNULL)
    for _ in range(200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return Place(pid=server.pid)
        time.sleep(0.05)
    raise SystemExit(f"{name} did not start")


def enter_home():
    os.environ["HOME"] = str(HOME)
    (HOME / "project").mkdir()
    os.chdir(HOME / "project")
    (HOME / "both.pem").write_text("".join(pathlib.Path(f"/mnt/etc/server.{kind}").read_text() for kind in ("pem", "key")))
    (HOME / "many").write_text("".join(f"host{number}.example.org\n" for number in range(100000)))
