# shellcheck shell=bash
# Each test gets a new home with a project in it, and empty server logs.
bats_require_minimum_version 1.5.0
export BATS_TEST_TIMEOUT=${TEST_SECONDS:-90}

setup() {
    HOME=$(mktemp -d /mnt/homes/XXXXXX)
    if [[ ${ACCOUNT_HOME-} ]]; then # for ssh and Java, which go by the user database
        HOME=/mnt/tester
        chmod -R u+w "$HOME"
        find "$HOME" -mindepth 1 -delete
    fi
    LOGS=$HOME/.local/state/sbx-net/logs
    ALLOWLIST=$HOME/.config/sbx-net/allowlist
    CONFIG=$HOME/.config/sbx-net/config.ini
    export HOME CONFIG PYTHONPATH=/mnt/tests/e2e PYTHONDONTWRITEBYTECODE=1
    mkdir -p "$HOME/project" "${ALLOWLIST%/*}"
    cd "$HOME/project" || return
    truncate -s 0 /mnt/logs/{dns,web,sink}
    exec </dev/null
}

teardown() {
    [[ ! -S $HOME/tmux ]] || tmux -S "$HOME/tmux" kill-server
    [[ ! ${BOX-} ]] || disown "$BOX" 2>/dev/null || true
    pkill -KILL -x sbx-net || true
    kill "${STARTED[@]}" 2>/dev/null || true
}

# Starts a server that lasts until the end of the test.
serve() {
    "$@" 3>&- &
    STARTED+=($!)
}

# `sbx-net run`, at the Landlock ABI of this pass.
box() {
    if [[ ${THROUGH_EXEC-} ]]; then
        box_through_exec "$@"
    else
        sbx-net run ${MAX_ABI:+--max-landlock-abi "$MAX_ABI"} "$@"
    fi
}

# Starts an idle run with the options before `--`, and gives the command to `sbx-net exec`.
box_through_exec() (
    local options=() name result=0
    while [[ $1 != -- ]]; do options+=("$1") && shift; done
    coproc IDLE { exec sbx-net run ${MAX_ABI:+--max-landlock-abi "$MAX_ABI"} "${options[@]}" -- sh -c 'echo "$SBX_NET_RUN"; exec cat'; }
    local pid=$! input=${IDLE[1]}
    read -r name <&"${IDLE[0]}" || { wait "$pid"; return; }
    sbx-net exec "$name" "$@" || result=$?
    exec {input}>&-
    wait "$pid" || true
    return "$result"
)

# Runs the Python on stdin, after the helpers of client.py, in a sandbox with these options.
box_python() {
    box --quiet "$@" -- python3 -c "from client import *
$(cat)"
}

# Writes its arguments to a file, one a line.
write() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >"$1"
}

# Tells whether a live run has a question whose line in `approve --list` matches.
asked() {
    sbx-net approve --list | grep -qE -- "$1"
}

# Waits up to ten seconds for a command to succeed.
eventually() {
    for _ in $(seq "$((50 * ${WAIT_SECONDS:-10}))"); do
        if "$@"; then return 0; fi
        sleep 0.02
    done
    echo "Never came true: $*" >&2
    return 1
}

# File times advance in steps. This waits until a file written next is newer than all written so far.
await_newer_file_time() {
    local file=$BATS_TEST_TMPDIR/clock
    touch "$file.before"
    eventually sh -c 'touch "$0" && test "$0" -nt "$0.before"' "$file"
}

same() {
    [[ $1 == "$2" ]] || { printf 'Got:\n%s\nExpected:\n%s\n' "$1" "$2" >&2; return 1; }
}

# Like `run -STATUS`, where the status varies. It must be the command's own: not that of a sandbox
# that timed out or never started (124, 125), of a missing tool (126, 127), or of a signal.
fails() {
    run "$@"
    ((${status-0} >= 1 && status < 124)) || { echo "Status $status is not a failure of its own: $*" >&2; return 1; }
}

# Checks what the last `run` printed.
said() {
    [[ ${output-} == *"$1"* ]] || { printf 'Missing: %s\n' "$1" >&2; return 1; }
}

# Prints the fields of each matching record of the latest run, a record a line.
records() {
    local logs=("$LOGS"/*)
    jq -r "select($1) | [$2] | map(tostring) | join(\" \")" "${logs[-1]}"
}

# Tells whether the latest run has a matching record.
logged() {
    [[ $(records "$1" .v 2>/dev/null) ]]
}

nothing_left() {
    exits 1 pgrep -r D,R,S,T '^sbx-|^linger'
}

# The sanitizers reserve terabytes of address space, and hold on to what was freed.
sanitized() {
    grep -q __asan_init "$(command -v sbx-net)"
}

proxy_pid() {
    pgrep -nx 'sbx-net proxy'
}

# Runs the Python on stdin, after the helpers of client.py, in the sandbox of start_box.
inside_python() {
    { echo 'from client import *'; cat; } >script.py
    inside "PYTHONPATH=$PYTHONPATH python3 -B script.py"
}

# The names that reached the real DNS server.
looked_up() {
    awk '$5 ~ /^query/ { print $6 }' /mnt/logs/dns | sort -u
}

# Starts a sandbox in the background whose shell runs what `inside` gives it.
start_box() {
    rm -f "$HOME/orders"
    mkfifo "$HOME/orders"
    : >"$HOME/replies"
    sbx-net run ${MAX_ABI:+--max-landlock-abi "$MAX_ABI"} "$@" -- bash <"$HOME/orders" \
        >"$HOME/replies" 2>"$HOME/notices" 3>&- &
    BOX=$!
    exec 7>"$HOME/orders"
    inside true
}

# Runs a command line in that sandbox, with its output and status: 125 if there is no reply.
inside() {
    local mark=end-$((++ORDERS))-$RANDOM from
    from=$(($(wc -l <"$HOME/replies") + 1))
    printf '(%s\n) </dev/null 2>&1; printf "\\n%s %%s\\n" $?\n' "$1" "$mark" >&7
    eventually grep -q "^$mark " "$HOME/replies" || return 125
    tail -n "+$from" "$HOME/replies" | sed "/^$mark /,\$d"
    return "$(sed -n "s/^$mark //p" "$HOME/replies")"
}

stop_box() {
    echo 'exit 0' >&7
    exec 7>&-
    wait "$BOX"
}
