#!/usr/bin/env bats
# The ways to run with less of a sandbox, and the administrator's say in that.
# shellcheck disable=SC2016
load common
load screen

# Prints which of these work: reading a key, writing outside, a direct connection, a refused host, an allowed one.
HOLES='cat ~/.ssh/key; touch ~/outside && echo write
curl -sfm 2 --noproxy "*" http://203.0.113.11/ >/dev/null && echo direct
curl -sf http://bad.test/ >/dev/null && echo refused; touch inside && curl -sf http://good.test/ >/dev/null && echo allowed'

holes() {
    write ~/.ssh/key key
    rm -f ~/outside
    "$@" --quiet --allow good.test -- sh -c "exec 2>/dev/null; $HOLES" 2>~/said | xargs
}

# Runs a command where /etc/sbx-net/policy.ini is ~/policy.ini, and belongs to root.
governed() {
    unshare -Urm sh -ec 'mount -t tmpfs tmpfs /run; mkdir /run/old /run/etc; mount --rbind /etc /run/old
        ln -s /run/old/* /run/etc; mkdir -p /run/etc/new; cp -p ~/policy.ini /run/etc/new; rm -f /run/etc/sbx-net
        mv /run/etc/new /run/etc/sbx-net; mount --bind /run/etc /etc; exec "$@"' - "$@"
}

@test "off runs the command bare, says so even with --quiet, and is logged" {
    same "$(holes sbx-net run)" allowed
    same "$(holes sbx-net run --enforcement off)" 'key write direct refused allowed'
    grep -q 'NO SANDBOX (--enforcement)' ~/said
    logged '.enforcement == "off" and (has("protections") | not)'
    run -7 env -C ~ sbx-net run --enforcement off -- sh -c 'exit 7'
    run -127 box --enforcement off -- no-such-program
}

@test "with no sandbox, a profile leaves the agent's own one on" {
    write ~/bin/claude '#!/bin/sh' 'echo "$#"'
    chmod +x ~/bin/claude
    same "$(box -- ~/bin/claude)" 2
    same "$(box --enforcement off -- ~/bin/claude 2>/dev/null)" 0
}

@test "warn keeps every layer that there is, and names those that are missing" {
    tries() { # FEATURE MISSING HOLES [OPTION...]
        same "$(holes without "$1" sbx-net run --enforcement warn "${@:4}")" "$3"
        same "$(records '.event == "start"' '.enforcement, .missing[]')" "warn $2"
        same "$(sed -n 's/^  \([a-z]*\): .*/\1/p' ~/said | xargs)" "$2"
        run -125 without "$1" sbx-net run -- true
    }
    same "$(holes sbx-net run --enforcement warn)" allowed
    grep -q 'no layer is missing' ~/said
    tries landlock landlock allowed
    tries seccomp seccomp allowed
    tries mounts mounts allowed
    tries userns 'namespaces mounts network' 'direct allowed' --max-landlock-abi 3
    grep -q 'the network is OPEN' ~/said
    same "$(holes without userns without landlock sbx-net run --enforcement warn)" 'key write direct allowed'
    (($(box -- true && records '.event == "start"' .protections.landlock_abi) < 4)) || tries userns 'namespaces mounts network' allowed
}

@test "without namespaces there is still a private temporary folder, a cache, inspection, and nothing left over" {
    KEY=real-value run -0 without userns sbx-net run --enforcement warn --allow good.test --secret KEY@good.test -- sh -ec '
        setsid sleep 61 & mktemp; touch "$XDG_CACHE_HOME/file"; curl -sS https://good.test/
        cat /proc/*/environ 2>/dev/null | tee seen | exits 1 grep -q real-valu[e]; grep -q PATH= seen'
    said 'hello from good.test'
    run -1 pgrep -f 'sleep 6[1]'
    same "$(find /tmp ~/.cache -maxdepth 1 -name 'sbx-net-*' -o -name file 2>/dev/null)" ''
}

@test "disable and enable change one word, whatever the file looks like" {
    sbx-net disable
    same "$(<"$CONFIG")" $'[run]\nenforcement = off'
    same "$(holes sbx-net run)" 'key write direct refused allowed'
    sbx-net doctor | grep -q 'enforcement is off'
    printf '\xef\xbb\xbf# mine\r\n[Run]\r\n  Enforcement = "warn" # why\r\nquiet = on' >"$CONFIG"
    sbx-net enable
    same "$(<"$CONFIG")" $'\xef\xbb\xbf# mine\r\n[Run]\r\n  Enforcement = "require" # why\r\nquiet = on'
    printf '[run]\nquiet = on\n[network]\nallow = a.test' >"$CONFIG"
    sbx-net disable
    same "$(<"$CONFIG")" $'[run]\nenforcement = off\nquiet = on\n[network]\nallow = a.test'
    echo $'\nbroken' >>"$CONFIG"
    run -2 sbx-net enable
    said 'config.ini:6'
}

@test "--unsandboxed holds for that program alone, when it is itself the command" {
    write ~/.ssh/key key
    run -0 box --quiet --unsandboxed cat -- cat ~/.ssh/key
    said 'NO SANDBOX (--unsandboxed)'
    logged '.unsandboxed | . and endswith("/cat")'
    run -1 box --unsandboxed cat -- sh -c 'cat ~/.ssh/key'
    for plant in 'cp /bin/cat cat' 'ln -sf /bin/cat cat'; do
        $plant
        run -1 box --unsandboxed cat -- ./cat ~/.ssh/key
        PATH=$PWD:$PATH run -1 box --unsandboxed cat -- cat ~/.ssh/key
        run -1 box --unsandboxed ./cat -- ./cat ~/.ssh/key
        said 'runs in the sandbox'
    done
}

@test "a project can set none of these, not even through a profile" {
    for line in 'enforcement = off' 'unsandboxed = sh' 'offer-retry = true' 'backend = podman'; do
        write .sbx-net.ini '[run]' "$line"
        run -2 sbx-net trust --yes
        said 'a project cannot set it'
    done
    write ~/.config/sbx-net/profiles/loose.ini '[run]' 'enforcement = off'
    write .sbx-net.ini '[run]' 'profile = loose'
    sbx-net trust --yes
    run -125 box -- true
    box --profile loose -- true
}

@test "--offer-retry runs it again with the hosts allowed or with no sandbox, but only if the user says so" {
    again() { # ANSWER
        type_line "clear; sbx-net run --approval deny --offer-retry -- sh -c 'echo allow; curl -sf http://bad.test/'; echo status \$?"
        type_line allow
        shows 'just Enter for no'
        type_line "$1"
        shows 'status [0-9]'
    }
    open_terminal
    again ''
    shows 'status 22'
    logged '.event == "retry" and .answer == "no"'
    again allow
    shows 'hello from bad.test'
    logged '.rule == "--allow:1"'
    again unsandboxed
    shows 'hello from bad.test'
    logged '.enforcement == "off"'
    run -22 box --quiet --offer-retry -- curl -sf http://bad.test/ <<<allow
    same "$output" 'sbx-net: --offer-retry is on: if the command fails after refusals, you may be asked to run it again'
}

@test "the administrator's deny rules and hidden paths cannot be lifted" {
    write ~/company/file text
    write ~/policy.ini '[network]' 'deny = bad.test' '[filesystem]' 'hide = ~/company'
    sbx-net explain --allow bad.test bad.test
    run -1 governed sbx-net explain --allow bad.test bad.test
    said /etc/sbx-net/policy.ini:2
    box -- cat ~/company/file
    write "$CONFIG" '[filesystem]' 'read = ~/company'
    run -1 governed sbx-net run -- cat ~/company/file
    for option in --read=company --read=company/file --write=company --workspace=company; do
        run -125 governed sbx-net run "${option/=/=$HOME/}" -- true
        said /etc/sbx-net/policy.ini:4
    done
}

@test "a locked key cannot be changed by any means, and the error names the file" {
    write ~/policy.ini '[run]' 'enforcement = require' 'syslog = no' '[network]' 'learn = false'
    governed sbx-net run --enforcement require --learn=off -- true
    for option in --enforcement={off,warn} --unsandboxed=true --learn --syslog; do
        run -125 governed sbx-net run "$option" -- true
        said 'locked'
        said /etc/sbx-net/policy.ini
    done
    run -2 governed sbx-net disable
    sbx-net disable
    run -125 governed sbx-net run -- true
    governed sbx-net enable
    governed sbx-net run -- true
}

@test "an administrator can require strict, and bound the rules" {
    write ~/policy.ini '[run]' 'strict = true' '[network]' 'only = pypi.org'
    governed sbx-net explain https://pypi.org/
    run -1 governed sbx-net explain --method POST https://pypi.org/
    run -1 governed sbx-net explain --only github.com github.com
    for option in --strict=false --unsandboxed=true --enforcement=off; do
        sbx-net run "$option" -- true
        run -125 governed sbx-net run "$option" -- true
        said /etc/sbx-net/policy.ini
    done
}

@test "a policy that others can write, or with another key, stops every run" {
    write ~/policy.ini '[network]' 'allow = bad.test'
    run -125 governed sbx-net run -- true
    said 'policy.ini:2: this file takes only'
    write ~/policy.ini '[network]'
    governed sbx-net run -- true
    run -125 governed unshare --map-user=1000 --map-group=1000 sbx-net run -- true
    said 'must belong to root'
    chmod g+w ~/policy.ini
    run -125 governed sbx-net run -- true
}

@test "a missing engine is an error, and so is an option that the container back end cannot honour" {
    run -125 env PATH=/mnt/bin sbx-net run --backend podman --image any -- /bin/touch ran
    said 'there is no podman'
    run -125 box --backend podman -- touch ran
    said --image
    run -125 box --image any -- touch ran
    run -125 box --backend podman --image any --ssh-agent -- touch ran
    said 'cannot honour'
    [[ ! -e ran ]]
}
