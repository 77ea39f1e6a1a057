"""Random trees, random damage and exact listings, for the tests of snapshots.

Usage: snapshot_trees.py list FOLDER
       snapshot_trees.py check plain|kill|full FIRST_SEED COUNT
"""
import collections
import contextlib
import ctypes
import hashlib
import os
import pickle
import random
import re
import stat
import subprocess
import sys
import tempfile
import traceback

CLONE_NEWUSER = 0x10000000
MIB = 1 << 20
NAME_MAX = 255
PATH_MAX = 4096
FILE_MODES = [0o644] * 4 + [0o755, 0o600, 0o444, 0o200, 0, 0o4755, 0o2755, 0o6711, 0o1666]
FOLDER_MODES = [0o755] * 4 + [0o700, 0o555, 0o500, 0o300, 0o600, 0, 0o1777, 0o2775]
ODD_NAMES = [b"-rf", b" ", b"...", b"a\nb", b"\x1b[2J", b"*", b"\\", b"\xff\xfe", b"a", b"A", b"a.b", b"a b"]
# The system calls that change a file system, and those of them that a full disk can fail.
NEEDS_SPACE = "write,pwrite64,fsync,fdatasync,ftruncate,mkdirat,symlinkat,mknodat,linkat,renameat,renameat2"
FAULTS = {
    "kill": ("signal=KILL", NEEDS_SPACE + ",unlinkat,fchmod,fchmodat,getdents64"),
    "full": ("error=ENOSPC", NEEDS_SPACE),
}


def ignoring_modes(function, *arguments):
    """Calls a function in a child whose user namespace lets it into the user's closed folders."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            user, group = os.geteuid(), os.getegid()
            assert ctypes.CDLL(None).unshare(CLONE_NEWUSER) == 0
            for name, text in ("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1"):
                with open(f"/proc/self/{name}", "w") as file:
                    file.write(text)
            with open(writer, "wb") as pipe:
                pickle.dump(function(*arguments), pipe)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        result = pipe.read()
    assert os.waitpid(child, 0)[1] == 0
    return pickle.loads(result)


@contextlib.contextmanager
def within(*names):
    """Enters folders one by one, because a whole path may be longer than PATH_MAX."""
    origin = os.open(".", os.O_PATH)
    try:
        for name in names:
            os.chdir(name)
        yield
    finally:
        os.fchdir(origin)
        os.close(origin)


def walk(path=()):
    """Lists each entry under the current folder, as a tuple of names, its status and its content."""
    found = []
    for name in sorted(os.listdir(b".")):
        status, content = os.lstat(name), b""
        if stat.S_ISLNK(status.st_mode):
            content = os.readlink(name)
        elif stat.S_ISREG(status.st_mode):
            with open(name, "rb") as file:
                content = hashlib.sha256(file.read()).hexdigest()
        found.append((path + (name,), status, content))
        if stat.S_ISDIR(status.st_mode):
            with within(name):
                found += walk(path + (name,))
    return found


def describe():
    entries = [((b".",), os.stat("."), b"")] + walk()
    return [f"{stat.filemode(status.st_mode)} {b'/'.join(path)} {content}" for path, status, content in entries]


def listing():
    return ignoring_modes(describe)


def new_name(rng):
    while True:
        length = rng.choice([1, 3, 8, 8, NAME_MAX])
        name = rng.choice([rng.choice(ODD_NAMES), rng.randbytes(length).replace(b"/", b"_").replace(b"\0", b"_")])
        if not os.path.lexists(name):
            return name


def new_content(rng, size=None):
    if size is None:
        size = rng.choice([0, 1, 4096, rng.randrange(100_000)] + [rng.randrange(200)] * 12 + [MIB + rng.randint(-1, 9)])
    return rng.choice([rng.randbytes, rng.randbytes, bytes])(size)


def make_file(rng, name, size=None):
    with open(name, "xb") as file:
        file.write(new_content(rng, size))
    os.chmod(name, rng.choice(FILE_MODES))


def make_entry(rng, name, depth):
    kind = rng.choice(["file"] * 4 + ["folder"] * 3 + ["link", "link", "fifo", "hard link"])
    files = sorted(entry.name for entry in os.scandir(b".") if entry.is_file(follow_symlinks=False))
    if kind == "folder":
        os.mkdir(name)
        with within(name):
            for _ in range(rng.randrange(5) if depth else 0):
                make_entry(rng, new_name(rng), depth - 1)
        os.chmod(name, rng.choice(FOLDER_MODES))
    elif kind == "link":
        outside = os.environb[b"HOME"] + b"/outside"
        os.symlink(rng.choice([b".", b"..", name, new_name(rng), outside, outside + b"/file", b"x" * 4000]), name)
    elif kind == "fifo":
        os.mkfifo(name)
        os.chmod(name, rng.choice(FILE_MODES))
    elif kind == "hard link" and files:
        os.link(rng.choice(files), name)
    else:
        make_file(rng, name)


def make_tree(seed):
    rng = random.Random(f"tree {seed}")
    for _ in range(10):
        make_entry(rng, new_name(rng), 3)
    make_file(rng, new_name(rng), MIB + rng.randrange(MIB))
    with within():
        for _ in range(PATH_MAX // NAME_MAX + 1):
            os.mkdir(b"d" * NAME_MAX)
            os.chdir(b"d" * NAME_MAX)
        for _ in range(4):
            make_entry(rng, new_name(rng), 1)


def remove(name):
    if not stat.S_ISDIR(os.lstat(name).st_mode):
        os.unlink(name)
        return
    with within(name):
        for inner in os.listdir(b"."):
            remove(inner)
    os.rmdir(name)


def damage_entry(rng, name, status):
    actions = ["remove", "replace", "replace", "rename", "add"]
    if not stat.S_ISLNK(status.st_mode):
        actions += ["chmod"] * 2
    if stat.S_ISREG(status.st_mode):
        actions += ["overwrite", "overwrite", "resize", "link"]
    action = rng.choice(actions)
    if action in ("remove", "replace"):
        remove(name)
    if action == "replace":
        make_entry(rng, name, 2)
    elif action == "add":
        make_entry(rng, new_name(rng), 2)
    elif action == "rename":
        os.rename(name, new_name(rng))
    elif action == "link":
        os.link(name, new_name(rng))
    elif action == "chmod":
        os.chmod(name, rng.choice(FOLDER_MODES if stat.S_ISDIR(status.st_mode) else FILE_MODES))
    elif action == "resize":
        os.truncate(name, rng.randrange(2 * status.st_size + 2))
    elif action == "overwrite":
        with open(name, "r+b") as file:
            file.write(rng.randbytes(min(status.st_size, 8)))
        os.utime(name, ns=(status.st_atime_ns, status.st_mtime_ns))


def damage_tree(seed):
    rng = random.Random(f"damage {seed}")
    for _ in range(rng.randint(5, 20)):
        # The long chain of folders would otherwise draw most of the damage.
        entries = [entry for entry in walk() if entry[0][-1] != b"d" * NAME_MAX or rng.random() < 0.1]
        if entries:
            path, status, _ = rng.choice(entries)
            with within(*path[:-1]):
                damage_entry(rng, path[-1], status)
    make_file(rng, new_name(rng))


def expect(wanted, when):
    found = listing()
    lines = [f"missing {line}" for line in wanted if line not in found]
    lines += [f"extra   {line}" for line in found if line not in wanted]
    assert not lines, "\n".join([f"wrong tree {when}"] + [re.sub("(d{255}/)+", ".../", line) for line in lines[:10]])


class Case:
    """One seed: a new workspace with a random tree."""

    def __init__(self, mode, seed):
        self.mode, self.seed = mode, seed
        self.rng = random.Random(f"{mode} {seed}")
        self.trace = os.path.expanduser("~/trace")
        self.faults = 0
        self.enter_new_tree()

    def enter_new_tree(self):
        # Only on a disk does a snapshot trust file times.
        os.chdir(tempfile.mkdtemp(dir=os.environ["DISK" if self.seed % 2 else "HOME"]))
        ignoring_modes(make_tree, self.seed)
        self.first = listing()

    def strace(self, *options):
        return ["strace", "-fqq", "-o", self.trace, "-e", f"trace={FAULTS[self.mode][1]}", *options]

    def traced_calls(self):
        """Lists the calls of the last trace. Each has its number in its thread, as strace counts."""
        counts, calls = collections.Counter(), []
        with open(self.trace, errors="replace") as file:
            for thread, call in re.findall(r"^(\d+) +(\w+)\(", file.read(), re.MULTILINE):
                counts[thread, call] += 1
                calls.append((call, counts[thread, call]))
        return calls

    def with_fault(self, calls):
        """Picks the kind of call first, so that the rare kinds get their turn."""
        call = self.rng.choice(sorted({name for name, _ in calls}))
        number = self.rng.choice([number for name, number in calls if name == call])
        fault = f"inject={call}:{FAULTS[self.mode][0]}:when={number}{self.rng.choice(['', '+'])}"
        print(fault)
        return self.strace("-e", fault)

    def count_fault(self):
        with open(self.trace, errors="replace") as file:
            self.faults += bool(re.search("INJECTED|killed by SIGKILL", file.read()))

    def run(self, prefix=()):
        """Damages the tree while a run is live. Returns whether the command started, and the status."""
        command = [*prefix, "sbx-net", "run", "--snapshot", "on", "--", "sh", "-c", "echo; read -r line; exit 0"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            started = bool(process.stdout.readline())
            if started:
                ignoring_modes(damage_tree, self.seed)
                self.second = listing()
                assert self.second != self.first
        return started, process.returncode

    def restore(self, command, prefix=(), may_fail=False):
        result = subprocess.run([*prefix, "sbx-net", command, "--yes"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        print(f"{command}: status {result.returncode}", result.stdout[-300:] if result.returncode else "")
        assert b"\x1b" not in result.stdout, "a file name reached the terminal unescaped"
        # A fault may come too late to stop a redo, and then none is left to do.
        is_done = result.returncode == 0 or (self.faults and b"no undo to take back" in result.stdout)
        assert is_done or (may_fail and result.returncode in (1, 2, -9))
        if is_done:
            expect(self.first if command == "undo" else self.second, f"after {command}")

    def interrupt(self, command, calls):
        self.restore(command, self.with_fault(calls), may_fail=True)
        self.count_fault()

    def check_plain(self):
        assert self.run() == (True, 0)
        for command in "undo", "redo", "undo":
            self.restore(command)

    def check_faults(self):
        assert self.run(self.strace()) == (True, 0)
        calls = {"run": self.traced_calls()}
        for command in "undo", "redo":
            self.restore(command, self.strace())
            calls[command] = self.traced_calls()
        for command in "undo", "redo":
            for _ in range(self.rng.randint(1, 2)):
                self.interrupt(command, calls[command])
            self.restore(command)

        # The same tree with a new store makes the same calls as the first run did.
        self.enter_new_tree()
        started, _ = self.run(self.with_fault(calls["run"]))
        self.count_fault()
        if not started:
            expect(self.first, "after a run that did not start")
            assert self.run() == (True, 0)
        self.restore("undo")
        self.restore("redo")


def check(mode, first_seed, count):
    outside = os.path.expanduser("~/outside")
    os.makedirs(outside, exist_ok=True)
    with within(outside):
        with open("file", "w") as file:
            file.write("outside")
        untouched = listing()
    faults = 0
    for seed in range(first_seed, first_seed + count):
        print(f"seed {seed}")
        case = Case(mode, seed)
        if mode == "plain":
            case.check_plain()
        else:
            case.check_faults()
        faults += case.faults
        with within(outside):
            expect(untouched, "outside the workspace")
    print(f"{faults} faults")
    assert mode == "plain" or faults >= count, "too few faults were injected"


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=sys.argv[1] != "list")
    if sys.argv[1] == "list":
        os.chdir(sys.argv[2])
        print("\n".join(listing()))
    else:
        check(sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
