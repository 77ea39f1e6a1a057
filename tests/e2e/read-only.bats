#!/usr/bin/env bats
# Rules that look at what a request does: read-only and push=.
# shellcheck disable=SC2016
load common
load secure

@test "read-only allows a GET with no body or upgrade, and the POSTs that only read" {
    fetch='-H Content-Type:application/x-git-upload-pack-request'
    start_box --allow 'good.test:80,9443 read-only' --allow bad.test:9443
    for version in $VERSIONS; do
        at="$version $GOOD"
        same "$(statuses "$at/a" "-I $at/b" "$fetch -d x $at/git-upload-pack")" '200 200 200'
        same "$(statuses "-X GET -d x $at/no" "-X GET -T /dev/stdin $at/no" "-d x $at/no" "-d x $at/no/git-upload-pack" \
            "$fetch "{"$fetch",'-H Content_Type:a/b'}" -d x $at/no/git-upload-pack")" '403 403 403 403 403 403'
    done
    upgrade="--http1.1 -m 1 -H Connection:upgrade -H Upgrade:websocket"
    same "$(statuses "$upgrade $GOOD/no" "$upgrade $fetch -d x $GOOD/no/git-upload-pack")" '403 403'
    same "$(statuses {'','-X GET -d x','-d x'}' http://good.test/' '-X GET -d x https://bad.test:9443/c')" '200 403 403 200'
    same "$(seen .target | xargs)" '/a /b /git-upload-pack /a /b /git-upload-pack /c'
}

# Makes the project a repository with one commit, whose origin $SERVER is on the test server.
project() {
    git config --global user.name Tester
    git config --global user.email tester@good.test
    NAME=${HOME##*/} SERVER=/mnt/servers/git/${HOME##*/}.git
    git init -q --bare -b main "$@" "$SERVER"
    git init -q -b main "$@"
    git commit -q --allow-empty -m First
    git remote add origin "https://me:real-value@${GOOD#*//}/$NAME.git"
    write "$ALLOWLIST" "good.test:9443 push=$NAME:agent/*"
}

server_refs() {
    git -C "$SERVER" for-each-ref --format='%(refname:short)' | xargs
}

@test "push= allows its refs alone, and git shows the rule for the others, also after a large pack" {
    project
    head -c 3M /dev/urandom >large
    git add large
    git commit -qm Large
    start_box
    for version in 1.1 2; do
        push="git -c http.version=HTTP/$version push origin"
        run -1 inside "$push HEAD:refs/heads/agent/no main HEAD:refs/tags/v1"
        said "! [remote rejected] main -> main (no rule allows it; outside the sandbox, run: sbx-net allow 'good.test:9443 push=$NAME.git:main')"
        said "push=$NAME.git:refs/tags/v1')"
        said 'agent/no (sbx-net refused another ref of this push)'
    done
    same "$(server_refs)" ''
    for version in 1.1 2; do
        push="git -c http.version=HTTP/$version push origin"
        git -C "$SERVER" update-ref -d refs/heads/agent/a
        inside "$push HEAD:refs/heads/agent/a"
        same "$(git -C "$SERVER" rev-parse agent/a)" "$(git rev-parse HEAD)"
        run -1 inside "$push :agent/a"
    done
    same "$(server_refs)" agent/a
    sbx-net allow good.test:9443 "push=$NAME.git:main,delete:agent/a"
    eventually inside "git push origin main :agent/a"
    same "$(server_refs)" main
    stop_box
    same "$(records '.event == "request" and .refs' '.verdict, (.refs | sort[])' | sed 's,refs/,,g' | uniq | head -n 3)" \
        "$(printf '%s\n' 'deny heads/agent/no heads/main tags/v1' 'allow heads/agent/a' 'deny delete:heads/agent/a')"
    grep -q 'good.test:9443  no rule allows that request' ~/notices
    exits 1 grep 'sbx-net allow' ~/notices
    run -0 sbx-net log --denied
    said 'git-receive-pack delete:refs/heads/agent/a,'
}

@test "--strict: git http-backend gets no push to main, a tag or another repository, or with a second account's token" {
    project
    git init -q --bare "${SERVER%.git}-other.git"
    git push -q "$SERVER" main:old
    git remote set-url origin "$GOOD/$NAME.git"
    write "$ALLOWLIST" good.test:9443
    export TOKEN=mine:real-value # the server takes any password that ends so
    pushes="for push in 'origin main' 'origin main:refs/tags/v1' 'origin :old' '$GOOD/$NAME-other.git main:agent/b' \
        'https://stranger:theirs%3Areal-value@${GOOD#*//}/$NAME.git main:stolen' 'origin main:agent/a'; do git push -q \$push; done"
    state() { echo "$(server_refs), $(SERVER=${SERVER%.git}-other.git server_refs)"; }
    box --strict --secret TOKEN@good.test -- sh -c "$pushes && git fetch origin old && git clone -b old $GOOD/$NAME.git /tmp/clone"
    same "$(state)" 'agent/a old, '
    same "$(records '.verdict == "deny"' .reason | xargs)" 'restricted restricted restricted restricted foreign-key'
    box --secret TOKEN@good.test -- sh -ec "$pushes"
    same "$(state)" 'agent/a main stolen v1, agent/b'
}

@test "signed and shallow pushes, push options and SHA-256 are read too" {
    project --object-format=sha256
    git commit -q --allow-empty -m Second
    git rev-parse HEAD >.git/shallow
    ssh-keygen -q -t ed25519 -N '' -f key
    git config --global gpg.format ssh
    git config --global user.signingKey "$PWD/key"
    for key in advertisePushOptions shallowUpdate certNonceSeed; do git -C "$SERVER" config "receive.$key" true; done
    start_box
    for option in --signed -oci.skip '--signed -oci.skip'; do
        run -1 inside "git push $option origin main"
        said '[remote rejected] main'
        inside "git push $option origin HEAD:refs/heads/agent/${#option}"
    done
    run -1 inside 'git push -o repo.private=false origin HEAD:refs/heads/agent/no'
    said 'a push option would'
    same "$(server_refs)" 'agent/18 agent/8 agent/9'
}

@test "a held body passes whole, also in gzip and after Expect, and nothing passes of one that cannot be read" {
    project
    git push -q "$SERVER" main
    for ref in agent/a main; do
        line="$(printf %040d 0) $(git rev-parse HEAD) refs/heads/$ref"
        { printf '%04x%s0000' $((${#line} + 4)) "$line"; git pack-objects -q --stdout </dev/null; } >"${ref#*/}"
    done
    gzip -k a main
    printf 0000 >probe
    cat probe main >after-probe
    head -c 50 a >short
    yes "0035shallow $(git rev-parse HEAD)" | head -n 30000 | cat - a | gzip >bomb
    gz='-H Content-Encoding:gzip'
    start_box
    for version in $VERSIONS; do
        post="$version -u me:real-value -H Content-Type:application/x-git-receive-pack-request $GOOD/$NAME.git/git-receive-pack --data-binary"
        truncate -s 0 /mnt/logs/sink
        same "$(statuses "$post @"{main,after-probe,short,a.gz,"main.gz $gz","bomb $gz","a $gz",'a -H Content-Encoding:br'})" '403 403 403 403 403 403 403 403'
        same "$(seen .target)" ''
        for body in "a.gz $gz" 'a -H Transfer-Encoding:chunked -H Expect:100-continue --expect100-timeout 60'; do
            same "$(statuses "$post @$body") $(server_refs)" '200 agent/a main'
            git -C "$SERVER" update-ref -d refs/heads/agent/a
        done
    done
}

@test "LFS uploads follow the repository's rule, and downloads need none" {
    project
    git lfs install >/dev/null
    git lfs track '*.bin'
    echo large >file.bin
    git add -A
    git commit -qm Large
    push=(git push origin HEAD:refs/heads/agent/a)
    write "$ALLOWLIST" 'good.test:9443 push=other:agent/*'
    run -1 box -- "${push[@]}"
    said "sbx-net allow 'good.test:9443 push=$NAME.git:BRANCH'"
    same "$(seen .target | grep -c objects)" 0
    box --allow "good.test:9443 push=$NAME:agent/*" -- "${push[@]}"
    same "$(box -- sh -c 'git clone -q -b agent/a "$(git remote get-url origin)" /tmp/c && cat /tmp/c/file.bin')" large
}

@test "a body larger than a window of HTTP/2 is read, up to a limit, and trailers on a GET count as a body" {
    for size in 200K 2M; do
        { echo '{"operation": "download"'; head -c $size /dev/zero | tr '\0' ' '; echo '}'; } >"$size.json"
    done
    start_box --allow 'good.test:9443 read-only'
    for version in $VERSIONS; do
        post="$version -H Content-Type:application/vnd.git-lfs+json $GOOD/info/lfs/objects/batch --data-binary"
        same "$(statuses "$post @"{200K,2M}.json)" '200 403'
    done
    write get.js 'const session = require("http2").connect(process.env.GOOD);' \
        'const stream = session.request({ ":path": "/no" }, { endStream: false, waitForTrailers: true });' \
        'stream.on("wantTrailers", () => stream.sendTrailers({ data: "x" })).end();' \
        'stream.on("response", head => (console.log(head[":status"]), process.exit()));'
    same "$(inside "GOOD=$GOOD node get.js 2>/dev/null")" 403
    same "$(seen '.["content-length"]' | xargs)" "$(wc -c <200K.json) $(wc -c <200K.json)"
}
