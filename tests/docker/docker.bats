#!/usr/bin/env bats
# What is particular to the Docker back end, with the daemons of tests/docker/daemons.
# shellcheck disable=SC2016
load ../e2e/common
load ../e2e/screen
load ../podman/image

ROOTLESS=unix:///mnt/servers/rootless/docker.sock

# Imports a copy of the test image, as a command line has changed it, with these Dockerfile lines.
variant() {
    local line changes=()
    for line in "${@:3}"; do changes+=(--change "$line"); done
    cp -a /mnt/servers/image "$BATS_TEST_TMPDIR/$1"
    (cd "$BATS_TEST_TMPDIR/$1" && eval "$2" && tar -c --owner=0 --group=0 .) | docker import "${changes[@]}" - "localhost/$1" >/dev/null
}

# Puts a client on PATH that replaces an option of `docker run`, for one of the two containers.
replace_option() { # router|command PATTERN REPLACEMENT
    write ~/bin/docker '#!/bin/bash' '[[ $* == *sbx-net-router ]] && kind=router || kind=command' \
        "for word; do [[ \$kind == $1 && \$word == $2 ]] && kept+=($3) || kept+=(\"\$word\"); done" \
        "exec $(command -v docker) \"\${kept[@]}\""
    chmod +x ~/bin/docker
}

nothing_of_docker_left() {
    no_container_left && same "$(docker volume ls -q; ls ~/.local/state/sbx-net/containers)" ''
}

start_idle() {
    serve sbx-net run "${IN[@]}" "$@" -- sh -c 'touch started; exec sleep 900'
    WAIT_SECONDS=120 eventually test -e started
    rm started
}

@test "no process in the command's container has a capability, and the router has dropped its own" {
    start_idle
    router=$(docker ps -qf name=router)
    command=$(docker ps -q | grep -vx "$router")
    same "$(docker inspect -f '{{.HostConfig.CapAdd}} {{.HostConfig.CapDrop}} {{.Config.User}}' "$command" | tr '[:upper:]' '[:lower:]')" '[] [all] 4242:4242'
    same "$(docker exec "$command" sh -c 'cat /proc/1/status /proc/self/status' | grep ^Cap | cut -f2 | uniq -c | xargs)" '10 0000000000000000'
    same "$(grep -E '^Cap(Prm|Eff)' "/proc/$(docker inspect -f '{{.State.Pid}}' "$router")/status" | cut -f2 | uniq -c | xargs)" '2 0000000000000000'
    same "$(docker inspect -f '{{range .Mounts}}{{.Destination}} {{.RW}}{{end}}' "$router")" '/router false'
    same "$(docker image inspect -f '{{.Size}}' "$(docker inspect -f '{{.Image}}' "$router")")" 0
    kill "${STARTED[-1]}"
    wait "${STARTED[-1]}" || same "$?" 143
    nothing_of_docker_left
}

@test "the command has an account, but cannot reach init, its socket or the network's set-up" {
    umask 027
    run -0 box "${IN[@]}" -- sh -c 'exec 2>/dev/null; whoami; id -G; umask; ls /.sbx-net-*; ls /proc/self/fd; ip -o address | grep -c ::1/
        readlink /proc/1/fd/3 || echo closed; head -c1 /proc/1/mem /proc/1/environ | grep -v ==; touch /.sbx-net-*/sbx-net-init && echo wrote
        ip route add 10.0.0.0/8 dev lo && echo routed; unshare -U true && echo nested; kill -KILL 1; kill -STOP 1; echo alive'
    same "$(xargs <<<"$output")" 'tester 4242 0027 group passwd sbx-net-init 0 1 2 3 1 closed alive'
}

@test "it works in an image with no C library, and a missing command is 127" {
    variant bare 'find . -mindepth 1 -delete; cp /bin/busybox .; echo text >data'
    run -0 box --backend docker --image localhost/bare --allow good.test -- /busybox wget -Y off -qO- http://good.test/
    same "$output" 'hello from good.test'
    run -127 box --backend docker --image localhost/bare -- sh
    said 'sh: command not found in the container'
    run -126 box --backend docker --image localhost/bare -- /data
}

@test "an image's entry point, health check, user, accounts, folder and volumes change nothing" {
    variant odd "write etc/passwd 4242:x:0:0::/:/bin/sh user:x:4242:0::/:/bin/sh; write etc/group disk:x:6:user,4242; write data/file kept" \
        "ENTRYPOINT [\"touch\", \"$PWD/entered\"]" 'CMD ["word"]' "HEALTHCHECK --interval=1s CMD touch $PWD/checked" 'USER 0' \
        "WORKDIR $PWD/folder" 'VOLUME /data' 'ENV OWN=variable'
    run -0 box --backend docker --image localhost/odd -- sh -c 'id -u; id -G; pwd; echo $OWN $#; cat /data/file; sleep 5'
    same "$(xargs <<<"$output")" "4242 4242 $PWD variable 0 kept"
    same "$(ls -A)" ''
    nothing_of_docker_left

    variant inner : "VOLUME /x/..$PWD/sub"
    run -125 box --backend docker --image localhost/inner -- true
    said "the image has the VOLUME $PWD/sub"
    same "$(ls -A)" ''
}

@test "an image's symlinks cannot move a protection away from the workspace" {
    git init -q
    variant linked "mkdir -p w .$HOME; ln -s /w .$PWD"
    same "$(box --backend docker --image localhost/linked -- sh -c 'touch /w/made /w/.git/hooks/x 2>/dev/null; ls /w')" made
    [[ ! -e .git/hooks/x ]]
    # Docker mounts the deepest path last, so this volume covers the home folder and the mounts in it.
    variant moved "mkdir -p w a/b/c/d/e/f/g .$HOME; ln -s /w .$PWD; ln -s $HOME a/b/c/d/e/f/g/h" 'VOLUME /a/b/c/d/e/f/g/h'
    run -125 box --backend docker --image localhost/moved -- touch /w/.git/hooks/x
    [[ ! -e .git/hooks/x ]]
    nothing_of_docker_left
}

@test "Docker sees neither the command nor its variables, and the client's proxies stay out" {
    write ~/.docker/config.json '{"proxies": {"default": {"ftpProxy": "http://me:proxy-password@good.test"}}}'
    docker run --rm localhost/test env | grep proxy-password
    export KEY=real-value NAMED=$'named-value\nsecond line'
    start_idle --env NAMED --secret KEY@good.test
    run -0 sbx-net exec -- env
    said "$NAMED"
    [[ $output != *proxy-password* && $output != *real-value* ]]
    docker ps -q | xargs docker inspect >~/seen
    pgrep -af 'docker|sbx-net' | grep -v 'sbx-net run' >>~/seen
    grep -q sbx-net-init ~/seen
    exits 1 grep -E 'proxy-password|real-value|named-value|placeholder|sleep 900' ~/seen
    kill "${STARTED[-1]}"
    eventually nothing_of_docker_left
}

@test "the containers go even if every process of sbx-net is killed, and the next run clears up" {
    start_idle
    pkill -KILL '^sbx-net( driver| proxy)?$'
    containers_are_gone() { [[ $(docker ps -aq) == '' ]]; }
    eventually containers_are_gone
    [[ $(ls ~/.local/state/sbx-net/containers) ]]
    box "${IN[@]}" -- true
    nothing_of_docker_left
}

@test "a run that is interrupted or killed while it starts leaves nothing, and starts no command" {
    write ~/bin/docker '#!/bin/bash' '[[ $* != *--network=container* ]] || { touch ~/waiting; until test -e ~/go; do sleep 0.1; done; }' \
        "exec $(command -v docker) \"\$@\""
    chmod +x ~/bin/docker
    for signal in TERM KILL; do
        PATH=~/bin:$PATH serve sbx-net run "${IN[@]}" -- touch ran
        WAIT_SECONDS=120 eventually test -e ~/waiting
        kill "-$signal" "${STARTED[-1]}"
        touch ~/go
        wait "${STARTED[-1]}" || true
        eventually nothing_left
        nothing_of_docker_left
        rm ~/waiting ~/go
    done
    [[ ! -e ran ]]
}

@test "a container that is not confined as asked starts no command" {
    while IFS='|' read -r container pattern replacement message; do
        replace_option "$container" "$pattern" "$replacement"
        PATH=~/bin:$PATH run -125 box "${IN[@]}" --pids 50 -- touch ran </dev/null
        said "$message"
    done <<'ROWS'
command|--cap-drop=*||has capabilities
command|--security-opt=*||may gain privileges
command|--user=*|--user=4243|would belong to uid 4243
command|--init=*|--group-add=6|is in further groups
command|--network=*|--network=none|another network
command|--pids-limit=*||did not apply
router|--cap-add=*||cannot reach the proxy
ROWS
    [[ ! -e ran ]]
    replace_option command --no-such-option ''
    PATH=~/bin:$PATH box "${IN[@]}" --pids 50 -- touch ran
    nothing_of_docker_left
}

@test "files on the standard streams can be used, but not opened anew" {
    write ~/input one two
    write ~/output earlier
    box "${IN[@]}" -- sh -c 'read -r line; echo $line; echo error >&2; echo last; chmod 777 /dev/stdin /dev/stdout; stat -Lc %F /dev/stdout' <~/input >>~/output 2>&1
    same "$(xargs <~/output) $(stat -c %a ~/input ~/output | xargs)" 'earlier one error last fifo 644 644'
}

@test "the command has a terminal of its own, and Ctrl-Z and fg work" {
    open_terminal
    type_line "sbx-net run ${IN[*]} -- sh -c 'tty; read -r line; echo got \$line'"
    shows '^/dev/pts/0'
    press C-z
    shows Stopped
    type_line fg
    eventually sh -c 'pgrep -r S -f "^sh -c tty"'
    type_line word
    shows '^got word'
    at_prompt
}

@test "a port is published, and a low port of the host is forwarded" {
    write index.html published
    serve python3 -m http.server -b 127.0.0.1 81
    eventually curl -so /dev/null 127.0.0.1:81
    serve sbx-net run "${IN[@]}" --publish 4000:80 --host-port 81 -- sh -c 'curl -so copy 127.0.0.1:81; exec httpd -f -p 80'
    WAIT_SECONDS=120 eventually curl -sf 127.0.0.1:4000/copy -o ~/got
    same "$(<~/got)" published
    kill "${STARTED[-1]}"
    eventually nothing_of_docker_left
}

@test "rootless Docker, chosen by a context, gives the user's files and drops no limit" {
    tar -C /mnt/servers/image -c . | docker --host $ROOTLESS import - localhost/test
    docker context create rootless --docker "host=$ROOTLESS"
    docker context use rootless
    run -0 box "${IN[@]}" --allow good.test -- sh -c 'id -u; touch made; grep CapBnd /proc/self/status; curl -sf --noproxy "*" http://good.test/'
    same "$(xargs <<<"$output") $(stat -c %u:%g made)" '0 CapBnd: 0000000000000000 hello from good.test 4242:4242'
    # Without systemd, the daemon has no cgroup for a container, and only warns.
    run -125 box "${IN[@]}" --memory 64M -- true
    said 'did not apply'
    run -0 sbx-net doctor "${IN[@]}"
    said rootless
    nothing_of_docker_left
}

@test "with userns-remap, the command still has the user's uid" {
    export DOCKER_HOST=unix:///run/remapped.sock
    tar -C /mnt/servers/image -c --owner=0 --group=0 . | docker import - localhost/test
    docker run --rm --network=none localhost/test grep 200000 /proc/self/uid_map
    run -0 box "${IN[@]}" --allow good.test -- sh -c 'id -u; touch made; curl -sf --noproxy "*" http://good.test/'
    same "$(xargs <<<"$output") $(stat -c %u:%g made)" '4242 hello from good.test 4242:4242'
    nothing_of_docker_left
}

@test "doctor names the daemon, and an image that cannot be pulled is named" {
    run -0 sbx-net doctor "${IN[@]}" --json
    same "$(jq -r '.checks[-2] | .name, .outcome, (.detail | sub("[0-9][^ ]*"; "N"))' <<<"$output" | xargs)" \
        'docker ok Docker N at /var/run/docker.sock, rootful'
    run -125 box --backend docker --image localhost/missing -- true
    said 'does not have the image localhost/missing'
}
