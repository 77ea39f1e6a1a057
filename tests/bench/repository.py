"""What a repository, an agent's profile, inspection and a large home folder add to the start."""
import os
import pathlib
import shutil
import statistics
import subprocess

from harness import BOX, milliseconds

BWRAP = "bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp true".split()
RUN = [*BOX, "--snapshot", "off"]
ROUNDS = 100


def make_home(name, entries):
    """Returns the options that start a command in the project of a new home, which is on a disk."""
    home = pathlib.Path(os.environ["DISK"]) / name
    (home / "project").mkdir(parents=True)
    for number in range(entries):
        (home / f"entry{number}").mkdir() if number % 2 else (home / f"entry{number}").touch()
    # Without the test network's variables, a run uses the system's roots, as a user's does.
    return {"cwd": home / "project", "env": {"PATH": os.environ["PATH"], "HOME": str(home)}}


def make_agent_home():
    place = make_home("agent", 100)
    home = place["cwd"].parent
    (home / ".gitconfig").write_text("[user]\nname = tester\nemail = tester@good.test\n")
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text("{}\n")
    (home / ".claude.json").write_text("{}\n")
    for number in range(100):
        path = place["cwd"] / f"folder{number // 10}/file{number}"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"{number}\n")
    subprocess.run("git init -q && git add . && git commit -q -m First && git remote add origin https://good.test/repo.git",
                   shell=True, check=True, **place)
    (home / "bin").mkdir()
    shutil.copy(shutil.which("true"), home / "bin/claude")
    place["env"]["ANTHROPIC_API_KEY"] = "sk-ant-not-a-key"
    return place


def medians(contenders):
    samples = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, measure in contenders.items():
            samples[name].append(measure())
    return {name: statistics.median(values) for name, values in samples.items()}


def measure():
    empty = make_home("empty", 0)
    agent = make_agent_home()
    claude = agent["cwd"].parent / "bin/claude"
    time = medians({
        "bwrap": milliseconds(BWRAP),
        "agent": milliseconds([*RUN, "--profile", "claude", "--", "true"], **agent),
        "named": milliseconds([*RUN, "--profile", "claude", "--", claude], **agent),
        "empty": milliseconds([*RUN, "--", "true"], **empty),
        "inspect": milliseconds([*RUN, "--allow", "good.test inspect", "--", "true"], **empty),
        "crowded": milliseconds([*RUN, "--", "true"], **make_home("crowded", 500)),
    })
    print(f"\nStart and end `true`, in ms: medians of {ROUNDS}")
    for title, name, base, result, target in [
        ("a repository, `claude` and a secret, against bwrap", "agent", "bwrap", f"{time['agent'] / time['bwrap']:.2f}x", "1.5x"),
        ("the same, with `true` named `claude`", "named", "bwrap", f"{time['named'] / time['bwrap']:.2f}x", "1.5x"),
        ("a host to inspect, against none", "inspect", "empty", f"{time['inspect'] - time['empty']:.1f} ms more", "2 ms"),
        ("a home of 500 entries, against an empty one", "crowded", "empty", f"{time['crowded'] / time['empty']:.2f}x", "1.5x"),
    ]:
        print(f"  {title:52}{time[name]:6.1f} against {time[base]:.1f}: {result} (target {target})", flush=True)
