"""The cost of a connection through `sbx-net proxy`, by its number of workers."""
import re
import subprocess

from harness import HOME, compare, cpu_seconds


def start(workers):
    port = 3200 + workers
    gateway = subprocess.Popen(["sbx-net", "proxy", "--listen", f"127.0.0.1:{port}", "--workers", str(workers),
                                "--metrics", f"127.0.0.1:{port + 100}", "--allow", "good.test"], stderr=subprocess.PIPE)
    assert b"listening" in gateway.stderr.readline()
    return gateway, port


def load(gateway, port):
    """Returns the connections made in a second, and the CPU time that each worker used."""
    workers = subprocess.check_output(["pgrep", "-P", str(gateway.pid)], text=True).split()
    before = [cpu_seconds(pid) for pid in workers]
    text = subprocess.check_output(["wrk", "-t1", "-c64", "-d1s", "-s", HOME / "gateway.lua", "-H", "Host: good.test",
                                    "-H", "Connection: close", f"http://127.0.0.1:{port}/"], text=True)
    assert "Non-2xx" not in text and "Socket errors" not in text, text
    return int(re.search(r"(\d+) requests in", text)[1]), [cpu_seconds(pid) - old for pid, old in zip(workers, before)]


def measure():
    (HOME / "gateway.lua").write_text('wrk.path = "http://good.test/quiet"')
    gateways = {f"--workers {workers}": start(workers) for workers in (1, 2, 4)}
    for title, unit, figure in (
        ("A gateway's CPU time for each connection, 64 at once", "µs", lambda count, used: 1e6 * sum(used) / count),
        ("The same in its busiest worker", "µs", lambda count, used: 1e6 * max(used) / count),
        ("Its new connections, which grow with the workers only if cores are free", "connections/s", lambda count, _: count),
    ):
        compare(title, unit, 3, {name: lambda it=it, figure=figure: figure(*load(*it)) for name, it in gateways.items()})
    for gateway, _ in gateways.values():
        gateway.terminate()
        gateway.wait()
    subprocess.run(["sbx-net", "log", "--prune", "0"], check=True, stdout=subprocess.DEVNULL)
