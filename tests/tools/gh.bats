#!/usr/bin/env bats
# The real gh under --strict, against a mock of GitHub's API.
load ../e2e/common
load ../network/github_api

export GH_TOKEN=made-up PATH=$PATH:/mnt/extra/forge/bin
gh_inside() { box --quiet --env GH_TOKEN "$@"; }
strict_gh() { gh_inside --strict -- gh "$@"; }

# Makes a project whose branch, as far as git knows, has been pushed to `origin`.
project() { # BRANCH ORIGIN [UPSTREAM]
    git init -q -b "$1"
    git -c user.name=tester -c user.email=tester@good.test commit -q --allow-empty -m First
    git remote add origin "https://github.com/$2.git"
    [[ ! ${3-} ]] || git remote add upstream "git@github.com:$3.git"
    git update-ref "refs/remotes/origin/$1" HEAD
    git branch -q --set-upstream-to "origin/$1"
}

opens_views_and_comments() {
    run -0 strict_gh pr create --title 'A title' --body 'A body'
    said https://github.com/acme/app/pull/1
    run -0 strict_gh pr view
    said 'A title'
    strict_gh pr comment --body 'by branch'
    strict_gh pr comment 7 --body 'by number'
    same "$(written)" "createPullRequest R_acme.app $1
addComment PR_acme.app.1 by branch
addComment PR_acme.app.7 by number"
}

@test "gh opens a pull request, views it and comments" {
    project fix acme/app
    opens_views_and_comments fix
}

@test "gh does the same from a fork" {
    project forked tester/app acme/app
    opens_views_and_comments tester:forked
}

@test "gh cannot make a gist, or write to another repository, and says why" {
    project elsewhere acme/app
    echo text >file
    gist=(gist create file)
    comment=(pr comment 1 --repo other/parent --body text)
    create=(pr create --repo other/parent --head elsewhere --title text --body text)
    run -1 strict_gh "${gist[@]}"
    said 'methods=POST path=/gists'
    run -1 strict_gh "${comment[@]}"
    said 'mutations=addComment repos=other/parent'
    run -1 strict_gh "${create[@]}"
    said 'mutations=createPullRequest repos=other/parent'
    same "$(written)" ''

    gh_inside --strict --allow 'api.github.com methods=POST path=/gists' -- gh "${gist[@]}"
    gh_inside --strict --allow 'api.github.com mutations=addComment repos=other/parent' -- gh "${comment[@]}"
    gh_inside -- gh "${create[@]}"
    same "$(written)" $'POST /gists\naddComment PR_other.parent.1 text\ncreatePullRequest R_other.parent elsewhere'
}
