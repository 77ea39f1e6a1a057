"""The cost of --trace, for a build of part of this project and for a walk over many files."""
import os
import pathlib
import shutil

from harness import BOX, compare, milliseconds


def contenders(command):
    return {name: milliseconds([*BOX, *options, "--", *command]) for name, options in {
        "inside": [],
        "with --trace programs": ["--trace", "programs"],
        "with --trace files": ["--trace", "files"],
    }.items()}


def measure():
    shutil.copytree("/mnt/source", "source")
    pathlib.Path("source/allowlist/preset.c").unlink()  # It includes a generated file.
    objects = [str(path.relative_to("source").with_suffix(".o")) for path in pathlib.Path("source").rglob("*.c")]
    build = ["make", "-sBC", "source", f"-j{os.cpu_count()}",
             "CFLAGS=-O2 -I. -I/usr/include/libnl3 -D_GNU_SOURCE -DSBX_NET_VERSION='\"0\"'", *objects]
    compare(f"A build of {len(objects)} files of this project at -O2", "ms", 9, contenders(build))
    compare("grep through /usr/include", "ms", 9, contenders(["grep", "-rc", "include", "/usr/include"]))
    compare("Starting and ending `true`", "ms", 21, contenders(["true"]))
    shutil.rmtree("source")
