#!/usr/bin/env bats
# Init is made by a bare clone call, and starts a thread only where libc knows init's own thread id.
load common

# Prints init's calls of these kinds, with their results. Init's memory is closed to strace, which
# therefore cannot show the flags of clone3; only a thread is started with that call.
calls_of_init() {
    ASAN_OPTIONS=detect_leaks=0 strace -qq -ff -o ~/calls -e trace=pivot_root,set_tid_address,clone,clone3 "$@" \
        sbx-net run --allow good.test -- curl -sSf --noproxy '*' -o fetched http://good.test/
    grep -l ^pivot_root ~/calls.* | xargs sed -E 's/^(clone3|clone\(.*CLONE_THREAD).*/thread/'
}

@test "init gives libc its thread id before it starts a thread" {
    calls_of_init >calls
    same "$(grep -oE '^set_tid_address|= 1$|^thread' calls | xargs)" 'set_tid_address = 1 thread'
    same "$(cat fetched)" 'hello from good.test'
}

@test "on a kernel that does not tell where libc keeps that id, init works without a thread" {
    calls_of_init without tid-address >calls
    grep -q ^pivot_root calls
    run -1 grep ^thread calls
    same "$(cat fetched)" 'hello from good.test'
}
