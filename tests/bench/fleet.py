"""What many idle runs in a repository with many worktrees cost the host."""
import itertools
import os
import pathlib
import re
import subprocess
import time

from harness import BOX, HOME, compare, cpu_seconds

RUNS, WORKTREES = 50, 300
SETTLE_SECONDS, IDLE_SECONDS = 4, 10


def git(repository, *words):
    subprocess.run(["git", "-C", repository, "-c", "user.name=bench", "-c", "user.email=bench@good.test", *words],
                   check=True, stdout=subprocess.DEVNULL)


def make_repository(name):
    repository = HOME / "fleet" / name / "main"
    repository.mkdir(parents=True)
    (repository / "file").write_text("text\n")
    git(repository, "init", "-q")
    git(repository, "add", ".")
    git(repository, "commit", "-qm", "first")
    for number in range(WORKTREES):
        git(repository, "worktree", "add", "-q", "--detach", f"../tree{number}")
    return repository


def start_run(worktree):
    run = subprocess.Popen([*BOX, "--", "cat"], cwd=worktree, bufsize=0,
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    run.stdin.write(b"ready\n")
    assert run.stdout.readline() == b"ready\n"
    return run


def wake_ups(pid):
    return int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", pathlib.Path(f"/proc/{pid}/status").read_text(), re.M)[1])


def measure_cpu(runs):
    families = [[run.pid, *map(int, pathlib.Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split())]
                for run in runs]

    def totals():
        return [(sum(map(cpu_seconds, family)), sum(map(wake_ups, family))) for family in families]

    before = totals()
    time.sleep(IDLE_SECONDS)
    seconds, wakes = zip(*((now[0] - then[0], now[1] - then[1]) for then, now in zip(before, totals())))
    print(f"\n{RUNS} idle runs in a repository with {WORKTREES} worktrees: {100 * sum(seconds) / IDLE_SECONDS:.2f}% of a "
          f"core (target 1%), {sum(wakes) / IDLE_SECONDS:.0f} wake-ups a second; {wakes.count(0)} runs never woke", flush=True)


def timed(repository, words):
    numbers = itertools.count()

    def measure():
        time.sleep(0.1)  # the runs finish their work on the last change
        number = next(numbers)
        start = time.perf_counter()
        git(repository, *words.format(number).split())
        return 1000 * (time.perf_counter() - start)
    return measure


def measure():
    quiet, busy = make_repository("quiet"), make_repository("busy")
    os.sync()
    runs = [start_run(busy.parent / f"tree{number}") for number in range(RUNS)]
    time.sleep(SETTLE_SECONDS)
    measure_cpu(runs)
    for title, words in ("git config", "config bench.count {}"), ("git worktree add", "worktree add -q --detach ../new{}"):
        compare(f"The host's `{title}` (target 1.2x)", "ms", 21, {
            "a repository with no run": timed(quiet, words),
            f"its twin with {RUNS} idle runs": timed(busy, words),
        })
    for run in runs:
        run.stdin.close()
        assert run.wait() == 0
