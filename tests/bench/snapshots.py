"""Snapshots against tar and git status, on copies of the trees that make-trees has made."""
import json
import os
import pathlib
import shutil
import statistics
import subprocess
import time

from harness import compare, milliseconds

TREES = pathlib.Path("/mnt/extra/snapshots")
DISK = pathlib.Path(os.environ["DISK"])
WORKSPACE, STATE, ARCHIVE = DISK / "workspace", DISK / "state", DISK / "archive.tar"


def start_run(snapshot):
    """Returns the milliseconds until the command starts, and the largest process's peak memory in MB."""
    # The peak of a child of this process would include Python's own memory, so GNU time takes it.
    command = ["time", "-f", "%M", "-o", DISK / "peak",
               "sbx-net", "run", "--quiet", "--snapshot", snapshot, "--", "date", "+%s.%N"]
    start = time.time()
    run = subprocess.run(command, cwd=WORKSPACE, env={**os.environ, "XDG_STATE_HOME": str(STATE)},
                         stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return 1000 * (float(run.stdout) - start), int((DISK / "peak").read_text()) * 1024 / 1e6


def logged_snapshot():
    log = max((STATE / "sbx-net/logs").iterdir())
    return next(record for record in map(json.loads, log.read_text().splitlines()) if record["event"] == "snapshot")


class Snapshots:
    """Takes first or later snapshots, and keeps what the log and the kernel say of each."""

    def __init__(self, first):
        self.first, self.logged, self.memory = first, [], []

    def __call__(self):
        if self.first:
            shutil.rmtree(STATE, ignore_errors=True)
            os.sync()
        without, _ = start_run("off")
        elapsed, memory = start_run("on")
        self.logged.append(logged_snapshot()["duration_ms"])
        self.memory.append(memory)
        return elapsed - without

    def report(self):
        print(f"  by the log: {statistics.median(self.logged):.0f} ms; peak memory: {max(self.memory):.0f} MB", flush=True)


def tar():
    ARCHIVE.unlink(missing_ok=True)
    os.sync()
    return milliseconds(["tar", "-cf", ARCHIVE, "."], cwd=WORKSPACE)()


def use_tree(name):
    if not (TREES / name).is_dir():
        raise SystemExit("The trees are missing. Run: tests/bench/make-trees")
    subprocess.run(["rm", "-rf", WORKSPACE], check=True)
    subprocess.run(["cp", "-r", TREES / name, WORKSPACE], check=True)


def measure_tree(title, rounds, peer_name, peer):
    """Returns the median times of a first and a later snapshot by the log, and the peak memory."""
    first, later = Snapshots(first=True), Snapshots(first=False)
    compare(f"The first snapshot of {title}", "ms", rounds, {"tar": tar, "sbx-net": first})
    first.report()
    record = logged_snapshot()
    print(f"  {record['files']} files, {record['bytes'] / 1e6:.0f} MB")
    compare(f"A later snapshot of {title}", "ms", 2 * rounds + 1, {peer_name: peer, "sbx-net": later})
    later.report()
    return statistics.median(first.logged), statistics.median(later.logged), max(first.memory + later.memory)


def measure_checkout():
    use_tree("checkout")
    git_status = milliseconds(["git", "status"], cwd=WORKSPACE)
    git_status()  # The first one rewrites the index, since the files are copies.
    measure_tree("a checkout", 5, "git status", git_status)


def measure_growth():
    find = milliseconds(["find", "-size", "+1G"], cwd=WORKSPACE)
    results = []
    for name, title in ("small", "40,000 small files"), ("many", "400,000 small files"):
        use_tree(name)
        results.append(measure_tree(title, 3, "find", find))
    growth = (f"{many / small:.1f}x" for small, many in zip(*results))
    print("\nAt ten times the files: first snapshot {}, later snapshot {}, memory {}".format(*growth))
