"""What a run costs to start and to keep, and what it adds to everyday work."""
import io
import json
import os
import pathlib
import pty
import re
import shutil
import subprocess
import tarfile
import time

from harness import BOX, HOME, Place, compare, cpu_seconds, milliseconds

TRUE = [*BOX, "--", "true"]
HOLD = """import resource, socket, sys, time
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
streams = [socket.create_connection(("good.test", 80)) for _ in range(int(sys.argv[1]))]
for stream in streams:
    stream.sendall(b"GET /quiet HTTP/1.1\\r\\nHost: good.test\\r\\n\\r\\n")
    assert stream.recv(999).endswith(b"ok\\n")
open("held", "w")
time.sleep(50)"""


def measure_start():
    libraries = subprocess.check_output(["ldd", shutil.which("sbx-net")], text=True).count("=>")
    compare(f"Start and end `true` (target 1.0x; shared libraries: {libraries})", "ms", 300, {
        "bwrap": milliseconds("bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp true".split()),
        "sbx-net": milliseconds(TRUE),
    })
    crowded = HOME / "crowded"
    for number in range(100000):
        path = crowded / f"project/{number // 100}/{number}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    subprocess.run("git init -q && git add .", shell=True, check=True, cwd=crowded / "project")
    for number in range(500):
        (crowded / f"entry{number}").mkdir() if number % 2 else (crowded / f"entry{number}").touch()
    compare("The same in harder places", "ms", 50, {
        "an empty home and project": milliseconds(TRUE),
        "500 entries, 100,000 files": milliseconds(TRUE, cwd=crowded / "project", env={**os.environ, "HOME": str(crowded)}),
        "100,000 rules": milliseconds([*BOX, "--allowlist", HOME / "many", "--", "true"]),
    })


def kibibytes(pid, file, field):
    return int(re.search(field + r": *(\d+)", pathlib.Path(f"/proc/{pid}/{file}").read_text().replace("\t", " "))[1])


def report_memory(box, state):
    supervisor_and_proxy = kibibytes(box.shell.pid, "smaps_rollup", "Pss") + kibibytes(box.pid, "smaps_rollup", "Pss")
    [init] = set(box.processes()) - {box.shell.pid, box.pid}
    total, bound = ((supervisor_and_proxy + kibibytes(init, "smaps_rollup", field)) / 1000 for field in ("Pss", "Rss"))
    print(f"\nIdle {state}: {total:.1f} MB PSS (target 3.5), or {bound:.1f} MB with init's RSS", end="")


def measure_idle():
    # Init is not dumpable, so only the owner of the user namespace in which sbx-net started may read its PSS.
    box = Place(["unshare", "--map-current-user", *BOX, "--"])
    for state in "before any traffic", "after a TLS request":
        report_memory(box, state)
        box.run("curl", "-sSf", "https://good.test/")
    time.sleep(3)
    before = sum(map(cpu_seconds, box.processes()))
    time.sleep(10)
    print(f"\nIdle for 10 s: {1000 * (sum(map(cpu_seconds, box.processes())) - before):.1f} ms of CPU")
    box.close()
    for count in 500, 5000:
        box = Place([*BOX, "--"])
        box.run("curl", "-sSf", "http://good.test/")
        memory, descriptors = kibibytes(box.pid, "status", "RssAnon"), len(os.listdir(f"/proc/{box.pid}/fd"))
        box.run("bash", "-c", 'rm -f held; python3 -c "$0" $1 & until test -e held; do kill -0 $! || exit; sleep 0.1; done', HOLD, str(count))
        print(f"{count} idle connections: {(kibibytes(box.pid, 'status', 'RssAnon') - memory) / count:.2f} KiB and "
              f"{(len(os.listdir(f'/proc/{box.pid}/fd')) - descriptors) / count:.2f} descriptors each")
        box.close()


def on_a_terminal(command, size):
    def measure():
        start = time.perf_counter()
        pid, terminal = pty.fork()
        if pid == 0:
            os.execvp(command[0], command)
        total = 0
        while total < size:
            total += len(os.read(terminal, 1 << 16))
        assert os.waitpid(pid, 0)[1] == 0
        os.close(terminal)
        return size / 1e6 / (time.perf_counter() - start)
    return measure


def publish_packages(count):
    registry = pathlib.Path("/mnt/www/npm")
    registry.mkdir()
    for name in (f"package{number}" for number in range(count)):
        manifest = {"name": name, "version": "1.0.0"}
        files = {"package.json": json.dumps(manifest), **{f"{number}.js": os.urandom(2048).hex() for number in range(10)}}
        with tarfile.open(registry / f"{name}.tgz", "w:gz") as archive:
            for path, text in files.items():
                entry = tarfile.TarInfo("package/" + path)
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
        manifest["dist"] = {"tarball": f"https://good.test/npm/{name}.tgz"}
        (registry / name).write_text(json.dumps({"name": name, "versions": {"1.0.0": manifest}}))
    pathlib.Path("package.json").write_text(json.dumps({"dependencies": {f"package{n}": "1.0.0" for n in range(count)}}))


def measure_work():
    lines = 500000
    pathlib.Path("text").write_text(("x" * 78 + "\n") * lines)
    compare("Output on a terminal", "MB/s", 7, {
        "script": on_a_terminal(["script", "-qc", "cat text", "/dev/null"], 80 * lines),
        "sbx-net": on_a_terminal([*BOX, "--", "cat", "text"], 80 * lines),
    })
    publish_packages(200)
    install = ["sh", "-c", "rm -rf node_modules cache && npm install --cache cache --no-audit --no-package-lock "
               "--no-update-notifier --registry https://good.test/npm/ --cafile $SSL_CERT_FILE"]
    compare("npm install of 200 packages, with an empty cache", "ms", 9, {
        "outside": milliseconds(install),
        "inside": milliseconds([*BOX, "--", *install]),
        # A host that is allowed by name would not be inspected. `*` is read-only, as the presets are.
        "inside, with --strict": milliseconds(["sbx-net", "run", "--strict", "--allow", "*", "--", *install]),
    })
