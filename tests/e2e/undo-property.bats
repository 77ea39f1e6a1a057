#!/usr/bin/env bats
# A random tree and random damage: `undo` gives the first tree exactly, and `redo` the second.
# For more seeds, from the checkout:
#   tests/network/enter build/plain env FIRST_SEED=100 SEEDS=50 TEST_SECONDS=900 tests/e2e/run '' undo-property.bats
load common

check() { ASAN_OPTIONS=detect_leaks=0 python3 -Sm snapshot_trees check "$1" "${FIRST_SEED:-1}" "${SEEDS:-$2}"; }

@test "undo gives the first tree, and redo the second" {
    check plain 6
}

@test "so they do after a kill at any point of a snapshot, an undo or a redo" {
    check kill 2
}

@test "so they do after a full disk at any point of a snapshot, an undo or a redo" {
    check full 2
}
