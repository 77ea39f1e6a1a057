#!/usr/bin/env bats
# Init is made by a bare clone call, and starts a thread only where libc knows init's own thread id.
# shellcheck disable=SC2016
load common

# Prints init's calls of these kinds, with their results. Init's memory is closed to strace, which
# therefore cannot show the flags of clone3; only a thread is started with that call.
calls_of_init() {
    ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0 strace -qq -ff -o ~/calls -e trace=pivot_root,clone,clone3 "$@" \
        sbx-net run --allow good.test -- curl -sSf --noproxy '*' -o fetched http://good.test/
    grep -l ^pivot_root ~/calls.* | xargs sed -E 's/^(clone3|clone\(.*CLONE_THREAD).*/thread/'
}

@test "init starts a thread, as libc knows its thread id" {
    calls_of_init >calls
    same "$(grep ^thread calls)" thread
    same "$(cat fetched)" 'hello from good.test'
}

@test "with a libc that does not tell where it keeps that id, init works without a thread" {
    gcc -shared -x c -o wrong.so - <<<'const unsigned _thread_db_pthread_tid[] = {32, 1, 0};'
    calls_of_init env LD_PRELOAD="$PWD/wrong.so" >calls
    grep -q ^pivot_root calls
    run -1 grep ^thread calls
    same "$(cat fetched)" 'hello from good.test'
}

@test "init, which is forked before the plan is made, gets every word and variable as it is" {
    long=$(head -c 100000 /dev/zero | tr '\0' x)
    same "$(box --env "LONG=$long" --env EMPTY= -- sh -c 'printf "%s|" "${#LONG}" "${EMPTY-unset}" "$@"' sh '' $'a\nb' '')" \
        $'100000|||a\nb||'
}

# Prints whether the process's private memory holds the text. Only the owner of the user namespace
# in which a process started may read it if it is not dumpable.
remembers() { # PID TEXT
    python3 - "$@" <<'END'
import ctypes, mmap, sys
pid, text, found = int(sys.argv[1]), sys.argv[2].encode(), False
def read(start, end):
    copy = ctypes.create_string_buffer(end - start)
    ours, theirs = ((ctypes.c_size_t * 2)(address, len(copy)) for address in (ctypes.addressof(copy), start))
    return copy.raw if ctypes.CDLL(None).process_vm_readv(pid, ours, 1, theirs, 1, 0) == len(copy) else None
for line in open(f"/proc/{pid}/maps"):
    start, end = (int(address, 16) for address in line.split()[0].split("-"))
    if line.split()[1] == "rw-p" and end - start < 1 << 24:
        # A recent glibc starts the mapping of a thread's stack with a guard page, which cannot be read.
        content = read(start, end) or read(start + mmap.PAGESIZE, end)
        assert content, line
        found |= text in content
print(found)
END
}

@test "init erases the secrets that it inherits, and the proxy keeps them" {
    secret=$(head -c 48 /dev/urandom | base64)
    KEY=$secret unshare --map-current-user sbx-net run --secret KEY@good.test -- sh -c 'touch ready; sleep 60' 3>&- &
    box=$!
    eventually test -e ready
    # The allocator overwrites the start of a block that is freed.
    same "$(remembers "$(proxy_pid)" "${secret:32}") $(remembers "$(pgrep -P "$box" -x sbx-net)" "${secret:32}")" 'True False'
    kill "$box"
    wait "$box" || same $? 143
}
