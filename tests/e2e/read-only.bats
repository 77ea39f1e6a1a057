#!/usr/bin/env bats
# Rules that look at what a request does: read-only and push=.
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
