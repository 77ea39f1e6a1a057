#!/usr/bin/env bats
# `mutations=` and `repos=`, judged by what a mock of GitHub's API has carried out.
load common
load ../network/github_api

# Sends a query with variables from the sandbox of start_box, with curl's options in $WAY.
post() {
    jq -n --arg query "$1" --argjson variables "${2:-null}" '{$query, $variables}' >body
    inside "curl -sS --compressed --fail-with-body --json @body ${WAY:-https://api.github.com/graphql}"
}

look_up() { # OWNER NAME [BYTES_OF_PADDING]
    post 'query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id parent { id } } }' \
        "{\"owner\": \"$1\", \"name\": \"$2\", \"padding\": ${3:-0}}"
}

comment() {
    post 'mutation($input: AddCommentInput!) { addComment(input: $input) { clientMutationId } }' \
        "{\"input\": {\"subjectId\": \"$1\", \"body\": \"hello\"}}"
}

@test "queries pass read-only, and a mutation needs its name" {
    write "$ALLOWLIST" 'api.github.com read-only mutations=addComment'
    start_box
    for version in --http1.1 --http2; do
        WAY="$version https://api.github.com/graphql"
        look_up acme app
        comment anything
        run -22 post 'mutation { addComment: deleteIssue }'
        said 'no rule allows that mutation'
        said 'mutations=deleteIssue'
        run -22 post $'{ viewer } #\rmutation { deleteIssue }'
        said 'GraphQL'
    done
    same "$(written)" $'addComment anything hello\naddComment anything hello'
    echo 'api.github.com mutations=deleteIssue' >>"$ALLOWLIST"
    eventually post 'mutation { addComment: deleteIssue }'
    same "$(written | tail -n 1)" 'mutation { addComment: deleteIssue }'
}

@test "repos= allows the ids that the same endpoint gave for those repositories" {
    start_box --allow 'api.github.com mutations=addComment repos=acme/one,acme/two,acme/three'
    for way in 'one --http1.1 https' 'two --http2 https' 'three --http1.1 http'; do
        read -r name version scheme <<<"$way"
        WAY="$version $scheme://api.github.com/graphql"
        truncate -s 0 /mnt/logs/sink
        WAY=${WAY/graphql/files/graphql} look_up acme "$name"
        WAY="$WAY -o large" look_up acme "$name" 2000000
        same "$(jq '.data.repository.description | length' large)" 2000000
        run -22 comment "R_acme.$name"
        said 'repository(owner:, name:)'
        WAY="$WAY -o large" look_up acme "$name" 300000
        comment "R_acme.$name"
        run -22 comment R_other.parent
        look_up other parent
        run -22 comment R_other.parent
        said 'mutations=addComment repos=other/parent'
        same "$(written)" "addComment R_acme.$name hello"
    done
}
