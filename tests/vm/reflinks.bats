#!/usr/bin/env bats
# Snapshots on a file system that has reflinks. In the guest, $DISK is on XFS.
load ../e2e/common
load ../e2e/snapshot

used_kib() {
    sync
    df -k --output=used "$DISK" | tail -n 1
}

@test "a large file shares its blocks with the store, and a write in place does not reach the snapshot" {
    XDG_STATE_HOME=$(mktemp -d "$DISK/XXXXXX")
    export XDG_STATE_HOME
    use_disk
    head -c 16M /dev/urandom >large
    before=$(listing) used=$(used_kib)
    recorded 'printf new | dd of=large conv=notrunc'
    after=$(listing)
    undo
    tree_is "$before"
    printf new | dd of=large conv=notrunc
    undo --force
    tree_is "$before"
    (($(used_kib) < used + 4096))
    redo
    tree_is "$after"
}

@test "a store on another file system holds a copy" {
    use_disk
    head -c 4M /dev/urandom >large
    before=$(listing)
    recorded 'rm large'
    (($(du -sk "$(store)" | cut -f 1) > 4096))
    undo
    tree_is "$before"
}
