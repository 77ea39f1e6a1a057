"""Stands in for a server that locks its data with a pid file, and checks that file as PostgreSQL does.

Usage: pid_server.py PROGRAM FOLDER PID-FILE. It returns once the server runs in the background.
"""
import ctypes
import os
import signal
import sys

program, folder, name = sys.argv[1:]
os.chdir(folder)
with open("/proc/self/comm", "w") as comm:
    comm.write(program)
try:
    with open(name) as old:
        pid = int(old.readline())
    try:
        os.kill(pid, 0)
        if pid != os.getpid():
            sys.exit("already running")
    except (ProcessLookupError, PermissionError):
        pass
    os.unlink(name)
except FileNotFoundError:
    pass


def stop(*_):
    os.unlink(name)
    os._exit(0)


ready, tell = os.pipe()
if os.fork():
    os.read(ready, 1)
    sys.exit(0)
signal.signal(signal.SIGTERM, stop)
with open(name, "x") as new:
    print(os.getpid(), file=new)
with open("starts", "a") as starts:
    print("started", file=starts)
os.closerange(0, 3)
if not os.fork():  # PostgreSQL, too, forks once it has the file.
    libc = ctypes.CDLL(None)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    libc.prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG
    os.write(tell, b".")
signal.alarm(90)
signal.pause()
