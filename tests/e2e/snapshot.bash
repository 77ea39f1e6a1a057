# shellcheck shell=bash
# What the tests of snapshots and of `undo` share.

# Runs a script in a sandbox that takes snapshots. Options may follow the script.
recorded() { box --snapshot on "${@:2}" -- sh -ec "$1"; }

undo() { sbx-net undo --yes "$@"; }
redo() { sbx-net redo --yes "$@"; }

# Prints the kind, mode, name and content of everything in a folder.
listing() { python3 -Sm snapshot_trees list "${1:-.}"; }

# Fails, and shows the difference, unless the current folder, or the one given, has this listing.
tree_is() { diff <(echo "$1") <(listing "${2:-.}"); }

holds() { same "$(cat "$1")" "$2"; }

not_said() {
    [[ ${output-} != *"$1"* ]] || { printf 'Unwanted: %s\n' "$1" >&2; return 1; }
}

# Moves to a new workspace on a disk. On a tmpfs, a snapshot reads every file every time.
use_disk() { cd "$(mktemp -d "$DISK/XXXXXX")" || return; }

# Prints the folder of the only store.
store() { dirname ~/.local/state/sbx-net/snapshots-1/*/index.sqlite; }

latest_run() {
    local logs=("$LOGS"/*)
    basename "${logs[-1]}" .jsonl
}

snapshot_kinds() { records '.event == "snapshot"' .kind | xargs; }

mid_run_snapshots() { records '.event == "snapshot" and .kind == "during"' .time; }

# Runs a line in the sandbox of start_box, and prints the time of a snapshot that has its result.
# The line must change the tree in one step, or a snapshot could see half of it.
snapshot_of() {
    local count
    count=$(mid_run_snapshots | wc -l)
    inside "$1" >&2
    eventually has_more_snapshots "$count"
    mid_run_snapshots | tail -n 1
}

has_more_snapshots() { (($(mid_run_snapshots | wc -l) > $1)); }

kill_box() {
    kill -KILL "$BOX"
    wait "$BOX" || true
    exec 7>&-
    eventually nothing_left
}

# Makes a repository with one commit.
new_repository() {
    write ~/.gitconfig '[user]' 'name = Tester' 'email = tester@example.test' '[protocol "file"]' 'allow = always'
    git init -q -b main
    touch .git/config.worktree # or the first run would make it, to mount its private copy on
    write tracked first
    write src/code first
    write .gitignore .env
    git add -A
    git commit -qm First
}

# Adds every kind of work that no remote has: a branch, a tag, a stash, and files in each state.
add_unpushed_work() {
    git switch -qc topic
    write src/topic topic
    git add -A
    git commit -qm Topic
    git tag -am Tag v1
    git switch -q -
    write tracked stashed
    git stash -q
    write src/code staged
    git add src/code
    write tracked unstaged
    write untracked untracked
    write .env secret
}

# Prints what git knows of the repository, and changes nothing.
git_state() {
    git --no-optional-locks status --porcelain=v2 --branch --ignored
    git for-each-ref
    git stash list
    git reflog
    git fsck --no-progress --no-dangling 2>&1
}
