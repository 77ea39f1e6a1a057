#!/usr/bin/env bats
# push= and --strict against the real Gitea, judged by what the server has afterwards.
# shellcheck disable=SC2016
export TEST_SECONDS=600
load ../e2e/common

export FORGE=https://good.test:3443 STATE=/mnt/servers/gitea

gitea() { HOME=$STATE /mnt/extra/forge/bin/gitea --work-path $STATE --config $STATE/app.ini "$@"; }

setup_file() {
    write $STATE/app.ini '[server]' PROTOCOL=https HTTP_PORT=3443 "ROOT_URL=$FORGE/" DISABLE_SSH=true \
        CERT_FILE=/mnt/etc/server.pem KEY_FILE=/mnt/etc/server.key LFS_START_SERVER=true \
        '[database]' DB_TYPE=sqlite3 '[security]' INSTALL_LOCK=true '[cron.update_checker]' ENABLED=false
    gitea migrate >/dev/null
    for user in acme stranger; do
        gitea admin user create --username $user --email $user@good.test --random-password --must-change-password=false >/dev/null
        gitea admin user generate-access-token --username $user --scopes all --raw | tail -n 1 >$STATE/$user.token
    done
    echo "HOME=$STATE /mnt/extra/forge/bin/gitea --work-path $STATE --config $STATE/app.ini web &" >/mnt/servers/start
    WAIT_SECONDS=60 eventually curl -sfo /dev/null "$FORGE/api/v1/version"
}

# Usage: api USER PATH [CURL_ARGUMENT...]
api() {
    curl -sSf -H "Authorization: token $(<"$STATE/$1.token")" -H Content-Type:application/json "$FORGE/api/v1/$2" "${@:3}"
}

# Prints the branches and tags that the server has in the repository OWNER/NAME.
refs() {
    git -C "$STATE/data/gitea-repositories/$1.git" for-each-ref --format='%(refname:short):%(subject)' refs/heads refs/tags | xargs
}

lfs_objects() {
    find $STATE/data/lfs -type f | wc -l
}

# Makes $APP, $OTHER and $THEIRS on the server. The project is a clone of the first, one commit ahead.
project() {
    local name=r$BATS_TEST_NUMBER
    APP=acme/$name OTHER=acme/$name-other THEIRS=stranger/$name
    for repository in $APP $OTHER $THEIRS; do
        api "${repository%/*}" user/repos -d "{\"name\": \"${repository#*/}\", \"private\": true}" >/dev/null
    done
    api acme "repos/$APP/collaborators/stranger" -X PUT -d '{"permission": "write"}'
    TOKEN=$(<$STATE/acme.token)
    export TOKEN
    git config --global user.name Tester
    git config --global user.email tester@good.test
    git init -q -b main
    git commit -q --allow-empty -m First
    git remote add origin "$FORGE/$APP.git"
    git push -q "$(as acme "$APP")" main main:old
    git commit -q --allow-empty -m Second
}

# Usage: as USER REPOSITORY. Prints a URL that has the user's token.
as() {
    echo "https://$1:$(<"$STATE/$1.token")@${FORGE#*//}/$2.git"
}

# Runs a command with the user's token as a secret, under the options in LIMITS.
limited() {
    box --secret TOKEN@good.test "${LIMITS[@]}" -- "$@"
}

unlimited() {
    box --secret TOKEN@good.test --allow good.test:3443 -- "$@"
}

clone_and_push_with_lfs() {
    git lfs install >/dev/null
    git lfs track '*.bin'
    head -c 3M /dev/urandom | tee file.bin >large
    git add -A
    git commit -qm Large
    local before
    before=$(lfs_objects)
    fails limited git push "$FORGE/$OTHER.git" HEAD:refs/heads/agent/a
    same "$(lfs_objects)" "$before"
    limited git push origin HEAD:refs/heads/agent/a
    same "$(refs "$APP") $(lfs_objects)" "agent/a:Large main:First old:First $((before + 1))"
    limited sh -ec 'git fetch origin; git clone -b agent/a "$0" /tmp/clone; cmp /tmp/clone/file.bin large' "$FORGE/$APP.git"
}

refuse_other_pushes() {
    local pushes=('origin main' 'origin HEAD:refs/tags/v1' 'origin :old' "$FORGE/$OTHER.git HEAD:refs/heads/agent/a")
    for push in "${pushes[@]}" 'origin main main:agent/b'; do
        for version in 1.1 2; do
            run -1 limited sh -c "git -c http.version=HTTP/$version push $push"
            said '! [remote rejected]'
            said "sbx-net allow 'good.test:3443 push=acme/"
        done
    done
    run -1 limited git push -o repo.private=false origin main:agent/b
    same "$(refs "$APP"), $(refs "$OTHER"), $(api acme "repos/$APP" | jq .private)" 'main:First old:First, , true'
    for push in "${pushes[@]}"; do unlimited sh -c "git push $push"; done
    same "$(refs "$APP"), $(refs "$OTHER")" 'main:Second v1:Second, agent/a:Second'
}

@test "push=: clone, fetch, an allowed push and LFS work" {
    project
    LIMITS=(--allow "good.test:3443 push=$APP:agent/*")
    clone_and_push_with_lfs
}

@test "push=: main, a tag, a deletion and another repository are refused" {
    project
    LIMITS=(--allow "good.test:3443 push=$APP:agent/*")
    refuse_other_pushes
}

@test "--strict: clone, fetch, an allowed push and LFS work" {
    project
    LIMITS=(--strict --allow good.test:3443)
    clone_and_push_with_lfs
}

@test "--strict: main, a tag, a deletion and another repository are refused" {
    project
    LIMITS=(--strict --allow good.test:3443)
    refuse_other_pushes
}

@test "--strict: a second account's token pushes nowhere" {
    project
    LIMITS=(--strict --allow good.test:3443)
    for repository in $APP $THEIRS; do
        run -128 limited git push "$(as stranger "$repository")" main:stolen
        logged '.reason == "foreign-key"'
        [[ $(refs "$repository") != *stolen* ]]
        unlimited git push "$(as stranger "$repository")" main:stolen
        [[ $(refs "$repository") == *stolen:Second* ]]
    done
}

@test "a push of 1 GiB passes, or is refused with a report, in bounded memory" {
    project
    git config core.compression 0
    git config core.bigFileThreshold 1m
    head -c 1G /dev/urandom >large
    git add large
    rm large
    git commit -qm Large
    start_box --secret TOKEN@good.test --allow "good.test:3443 push=$APP:agent/*" --allow "good.test:3443 push=$OTHER:agent/*"
    for way in "1.1 $APP" "2 $OTHER"; do
        push="git -c http.version=HTTP/${way% *} push $FORGE/${way#* }.git"
        WAIT_SECONDS=200 run -1 inside "$push main"
        said '! [remote rejected] main'
        WAIT_SECONDS=200 inside "$push main:refs/heads/agent/a"
        [[ $(refs "${way#* }") == agent/a:Large* ]]
    done
    peak=$(awk '/VmHWM/ { print $2 }' "/proc/$(proxy_pid)/status")
    echo "# the proxy's peak: $peak KiB" >&3
    ((peak < 48 * 1024))
}

@test "a request whose commands never end is refused after its time, and the server sees none of it" {
    write stall.js 'const headers = { "content-type": "application/x-git-receive-pack-request" };' \
        'const path = "/stalled.git/git-receive-pack";' \
        'const session = require("http2").connect(process.argv[2]);' \
        'session.request({ ":method": "POST", ":path": path, ...headers })' \
        '    .on("response", head => (console.log(head[":status"]), session.destroy())).write("00");' \
        'require("https").request(process.argv[2] + path, { method: "POST", headers, agent: false },' \
        '    response => (console.log(response.statusCode), response.destroy())).write("00");'
    same "$(box --allow 'good.test:3443 read-only' -- node stall.js "$FORGE" | xargs)" '403 403'
    same "$(records '.event | startswith("request")' '.event, .reason' | uniq)" 'request ambiguous'
}
