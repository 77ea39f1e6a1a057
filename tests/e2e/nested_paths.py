"""Compares runs and `explain --path` with a model of nested paths, on seeded random settings.

Usage, in an empty home: nested_paths.py SEED CASES [OPTION...]
"""
import json
import os
import random
import subprocess
import sys

TOP = os.path.expanduser("~/top")
SPINE = [TOP + "/d" * depth for depth in range(7)]
FOLDERS = SPINE + [SPINE[1] + "/s", SPINE[3] + "-s", SPINE[4] + "/s"]
PROBE = """for f; do
    if { true >>"$f" && test -s "$f"; } 2>/dev/null; then echo writable
    elif cat "$f" >/dev/null 2>&1; then echo read-only
    else echo hidden; fi
done"""


def expected(rules, folder):
    """Applies the rules from the outermost folder inwards."""
    access = "read-only"
    for above in sorted((f for f in FOLDERS if f"{folder}/".startswith(f + "/")), key=len):
        keys = {key for key, path in rules if path == above}
        if "workspace" in keys or "write" in keys:
            access = "writable"
        if "read" in keys and access == "hidden":
            access = "read-only"
        if "readonly" in keys and "write" not in keys and access == "writable":
            access = "read-only"
        if "hide" in keys and not keys & {"read", "write"}:
            access = "hidden"
    return access


def check(rules, extra):
    options = [f"--{key}={path}" for key, path in rules] + extra
    files = [folder + "/file" for folder in FOLDERS]
    wanted = [expected(rules, folder) for folder in FOLDERS]
    run = subprocess.run(["sbx-net", "run", *options, "--", "sh", "-c", PROBE, "sh", *files],
                         capture_output=True, text=True)
    assert (run.stdout.split(), run.stderr) == (wanted, ""), (options, wanted, run.stdout.split(), run.stderr)
    for file, access in zip(files, wanted):
        answer = subprocess.run(["sbx-net", "explain", "--json", *options, "--path", file], capture_output=True)
        assert json.loads(answer.stdout)["verdict"] == access, (options, access, answer.stdout)


def main(seed, cases, *extra):
    for folder in FOLDERS:
        os.makedirs(folder, exist_ok=True)
        with open(folder + "/file", "w") as file:
            file.write("text")
    chance = random.Random(int(seed))
    for _ in range(int(cases)):
        workspace = chance.choice(FOLDERS)
        keys = chance.choices(["hide", "read", "write", "readonly"], [3, 2, 2, 2], k=chance.randint(2, 8))
        rules = [(key, chance.choice(FOLDERS)) for key in keys]
        check([("workspace", workspace)] + [rule for rule in rules if rule != ("hide", workspace)], list(extra))


main(*sys.argv[1:])
