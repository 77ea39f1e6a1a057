#!/usr/bin/env bats
# What the command can see and change.
# passes: abi-2 abi-4 abi-6 root root-abi-2
load common

@test "writes, chmod and truncation fail outside the workspace and work inside it" {
    mkdir ~/other
    for change in 'echo x >>$0' 'chmod 600 $0' 'truncate -s 0 $0' 'touch $0' 'mv $0 $0.new' \
        'rm $0' 'mkdir $0.d' 'python3 -c "import os; os.truncate(\"$0\", 0)"'; do
        echo kept | tee file >~/other/file
        before=$(stat -c '%a %s %y' ~/other ~/other/file)
        fails box -- sh -c "$change" ~/other/file
        same "$(stat -c '%a %s %y' ~/other ~/other/file)" "$before"
        box -- sh -c "$change" file
        box --write ~/other -- sh -c "$change" ~/other/file
    done
}

@test "a file on stdin is read from where it stood, and cannot be changed" {
    printf 'one\ntwo\n' >~/input
    run -0 box -- sh -c 'exits 1 chmod 600 /dev/stdin && exits 1 truncate -s 0 /proc/self/fd/0' <~/input
    same "$({ read -r _; box -- cat; } <~/input)" two
    same "$(stat -c '%a %s' ~/input)" '644 8'
    run -125 box -- true <~
}

@test "redirected output can be reopened as /dev/stdout" {
    box -- sh -c 'echo out >/dev/stdout; echo err >/dev/stderr' >~/out 2>~/err
    same "$(cat ~/out ~/err | xargs)" 'out err'
}

@test "keys cannot be read, also through a link, until --read names them" {
    mkdir -p ~/.ssh ~/.config/gh ~/vault
    echo secret | tee ~/.ssh/key ~/.config/gh/hosts.yml ~/vault/netrc ~/.config/plain >/dev/null
    ln -s ~/.ssh/key link
    ln -s vault/netrc ~/.netrc
    for path in ~/.ssh/key link ~/.config/gh/hosts.yml ~/.netrc ~/vault/netrc "/proc/1/root$HOME/.ssh/key"; do
        run -1 box -- cat "$path"
    done
    run -1 box -- ln ~/.ssh/key hard
    same "$(box -- cat ~/.config/plain)" secret
    same "$(box --read ~/.ssh -- cat link)" secret
}

@test "a hidden folder made during the run stays absent" {
    mkdir ~/visible
    start_box
    mkdir ~/.aws
    echo secret | tee ~/.aws/credentials ~/visible/file
    inside 'cat ~/visible/file'
    run -1 inside 'cat ~/.aws/credentials'
    stop_box
}

@test "sbx-net's own settings and logs are out of reach" {
    echo good.test >"$ALLOWLIST"
    run -1 box -- cat "$ALLOWLIST"
    run -2 box -- ls "$LOGS"
    run -0 box --log audit -- sh -c '! echo x >>audit && exits 1 rm audit && exits 1 mv audit x && touch y'
    same "$(jq -r .event audit | xargs)" 'start exit'
}

@test "--hide and --readonly work inside the workspace" {
    mkdir -p deep/down
    echo secret | tee .env deep/down/file
    options=(--hide .env --readonly deep/down)
    for attempt in 'grep secret .env' 'mv .env x' 'echo x >deep/down/file' 'mv deep x' 'mv deep/down x'; do
        fails box "${options[@]}" -- sh -c "$attempt"
    done
    box "${options[@]}" -- sh -c 'cat deep/down/file && touch deep/new'
    box -- sh -c 'grep secret .env && echo x >deep/down/file && mv deep x'
}

@test "the restricted scope shows system folders, the workspace and --read" {
    echo notes | tee ~/notes ~/shown here
    run -0 box --read-scope restricted --read ~/shown -- cat here ~/shown /etc/passwd
    run -1 box --read-scope restricted -- cat ~/notes
    run -0 box -- cat ~/notes
    run -0 box --read-scope restricted --allow good.test -- curl -sSk --noproxy '*' https://good.test/
}

@test "the host's git hooks and config cannot be changed or renamed away, but commits work" {
    git init -q
    before=$(cat .git/config; ls .git/hooks)
    box -- sh -c 'touch .git/hooks/post-merge && echo >>.git/config && git config a.b c'
    same "$(cat .git/config; ls .git/hooks)" "$before"
    for attempt in 'mv .git/hooks .git/old' 'mv .git/config .git/old' 'rm .git/config' 'mv .git old'; do
        fails box -- sh -c "$attempt"
    done
    box -- sh -c 'touch file && git add file && git -c user.name=a -c user.email=a@good.test commit -m x'
    box --write .git/hooks -- touch .git/hooks/pre-commit
    test -e .git/hooks/pre-commit
}

@test "git's config is protected again after the host replaces it" {
    git init -q
    start_box
    git config user.name changed
    eventually logged '.event == "remount" and .outcome == "restored"'
    inside 'echo "# inside" >>.git/config'
    exits 1 grep inside .git/config
    run -1 inside 'mv .git/config .git/old'
    eventually inside 'git config user.name | grep changed'
    stop_box
}

@test "the summary names files that would run code on the host" {
    run -0 box -- sh -c 'touch .envrc plain'
    said .envrc
    [[ $output != *plain* ]]
}

@test "a host's Unix socket cannot be reached, and one made inside can" {
    mkdir ~/service
    listen='import socket, sys, time
sockets = [socket.socket(socket.AF_UNIX) for _ in sys.argv[1:]]
for s, path in zip(sockets, sys.argv[1:]): s.bind(path.replace("@", "\0")); s.listen()'
    connect='import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[-1].replace("@", "\0"))'
    paths=("@$HOME" ~/service/socket ~/socket "/tmp/${HOME##*/}" "$PWD/socket")
    serve python3 -c "$listen"$'\ntime.sleep(60)' "${paths[@]}"
    eventually python3 -c "$connect" "$PWD/socket"
    for path in "${paths[@]}"; do
        python3 -c "$connect" "$path"
        run -1 box -- python3 -c "$connect" "$path"
    done
    for path in @inside /tmp/inside inside; do
        box -- python3 -c "$listen"$'\n'"$connect" "$path"
    done
}

@test "a secret in the caller's environment is nowhere in /proc" {
    search='cat /proc/*/environ /proc/*/cmdline 2>/dev/null | grep -ac "hush[-]hush"'
    export TOKEN=hush-hush
    run -1 box --deny hush-hush.test -- sh -c "$search"
    run -0 box --env TOKEN -- sh -c "$search"
}

@test "cross-folder rename, /tmp, /dev/shm and a loopback server work" {
    box_python <<'END'
import multiprocessing, os
for top in ".", "/tmp", "/var/tmp", "/dev/shm":
    os.makedirs(top + "/a/b")
    open(top + "/a/b/file", "w").close()
    os.rename(top + "/a/b/file", top + "/a/file")
assert multiprocessing.Pool(2).map(abs, [-1]) == [1]
for family, host in (socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1"):
    server = socket.create_server((host, 8000), family=family)
    socket.create_connection((host, 8000)).sendall(b"x")
    assert server.accept()[0].recv(1) == b"x"
END
    [[ -e a/file && ! -e /tmp/a ]]
}

@test "the temporary folders share one cap" {
    box --tmp-size 2M -- sh -c 'head -c 1500K /dev/zero >/tmp/a'
    run -1 box --tmp-size 2M -- sh -c 'head -c 1500K /dev/zero >/tmp/a; head -c 1500K /dev/zero >/dev/shm/b'
    said 'No space left'
}

@test "a workspace under /tmp, with spaces in its name, works and shows nothing beside it" {
    top=$(mktemp -d)
    mkdir -p "$top/a b/my project"
    touch "$top/beside"
    cd "$top/a b/my project"
    git init -q
    box -- sh -c 'touch made && test ! -e ../../beside'
    [[ -e made ]]
    same "$(records true .event | xargs)" 'start exit'
}

@test "the command has no capabilities, and cannot change mounts, routes or kernel settings" {
    same "$(box -- grep -E '^(Cap(Eff|Prm|Bnd)|NoNewPrivs)' /proc/self/status | cut -f2 | xargs)" \
        '0000000000000000 0000000000000000 0000000000000000 1'
    box -- ip route show table all
    for attempt in 'umount /tmp' 'mount -o remount,rw /' 'ip link set lo down' \
        'echo 1 >/proc/sys/net/ipv4/ip_forward' 'unshare -U true' 'unshare -Urm true'; do
        fails box -- sh -c "$attempt"
    done
    box --nested-userns -- unshare -U true
}
