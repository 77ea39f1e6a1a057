"""Plays api.github.com behind nginx, as far as `gh pr create`, `view` and `comment` need it.

Every repository exists, and is a fork of other/parent. Each write adds a line to /mnt/logs/sink.
"""
import gzip
import http.server
import json
import re

PULL_REQUESTS = {}


def record(*words):
    with open("/mnt/logs/sink", "a") as log:
        print(*words, file=log)


def repository(owner, name):
    return {"id": f"R_{owner}.{name}", "name": name, "owner": {"login": owner}, "viewerPermission": "WRITE",
            "defaultBranchRef": {"name": "main"}}


def pull_request(owner, name, number):
    return {"id": f"PR_{owner}.{name}.{number}", "number": number, "state": "OPEN", "baseRefName": "main",
            "url": f"https://github.com/{owner}/{name}/pull/{number}"}


def mutate(query, given):
    if "createPullRequest" in query:
        record("createPullRequest", given["repositoryId"], given["headRefName"])
        owner, name = given["repositoryId"][2:].split(".")
        head_owner, _, head = given["headRefName"].rpartition(":")
        made = pull_request(owner, name, 1)
        PULL_REQUESTS[owner, name, head] = dict(
            made, title=given["title"], headRefName=head, isCrossRepository=bool(head_owner),
            headRepositoryOwner={"login": head_owner or owner})
        return {"createPullRequest": {"pullRequest": made}}
    if "addComment(" in query:
        record("addComment", given["subjectId"], given["body"])
        return {"addComment": {"commentEdge": {"node": {"url": "https://github.com/comment"}}}}
    record(query)
    return {}


def answer(query, variables):
    if query.lstrip().startswith("mutation"):
        return mutate(query, variables.get("input"))
    network = re.findall(r'(\w+): repository\(owner: "(.*?)", name: "(.*?)"', query)
    if network:
        return {key: repository(owner, name) for key, owner, name in network}
    if "repository(" not in query:
        return {}
    owner, name = variables["owner"], variables.get("name") or variables["repo"]
    if "projectItems" in query:
        found = {"pullRequest": {"projectItems": {"nodes": []}}}
    elif "pullRequests(" in query:
        made = PULL_REQUESTS.get((owner, name, variables["headRefName"]))
        found = {"pullRequests": {"nodes": [made] if made else []}}
    elif "pullRequest(" in query:
        found = {"pullRequest": pull_request(owner, name, variables["pr_number"])}
    else:
        found = dict(repository(owner, name), parent=repository("other", "parent"))
    if "padding" in variables:
        found["description"] = "x" * variables["padding"]
    return {"repository": found}


class Handler(http.server.BaseHTTPRequestHandler):
    def reply(self, content):
        body = json.dumps(content).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        if "gzip" in self.headers.get("Accept-Encoding", ""):
            self.send_header("Content-Encoding", "gzip")
            body = gzip.compress(body)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.reply({})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/graphql"):
            self.reply({"data": answer(request["query"], request.get("variables") or {})})
        else:
            record("POST", self.path)
            self.reply({"html_url": "https://gist.github.com/1"})


http.server.ThreadingHTTPServer(("127.0.0.1", 8084), Handler).serve_forever()
