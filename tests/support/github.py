"""As much of GitHub's API as the real `gh` needs to list and open issues. `gh` reaches it as its HTTP proxy."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_LAST_PAGE = {"hasNextPage": False, "endCursor": None}


class MockGitHub(ThreadingHTTPServer):
    """`before` maps a request's name to a function that runs first, and may refuse it with (status, message)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.issues, self.labels, self.requests, self.before = [], [], [], {}
        proxy = f"http://127.0.0.1:{self.server_port}"
        self.env = {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "GH_TELEMETRY": "false", "GH_NO_UPDATE_NOTIFIER": "1"}
        self.login = {"GH_HOST": "github.localhost", "GH_TOKEN": "dummy", "GH_REPO": "acme/shop"}
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    def add_issue(self, title, body="", state="OPEN", labels=()):
        number = len(self.issues) + 1
        url = f"http://github.localhost/acme/shop/issues/{number}"
        self.issues.append(
            {"number": number, "url": url, "title": title, "body": body, "state": state, "labels": labels}
        )
        return self.issues[-1]

    def answer(self, request):
        name = re.search(r"(?:query|mutation) (\w+)", request["query"])[1] if "query" in request else "LabelCreate"
        self.requests.append(name)
        if refusal := self.before.get(name, lambda: None)():
            return refusal[0], {"message": refusal[1]}
        if name != "LabelCreate":
            return 200, {"data": self._data(name, request["query"], request.get("variables") or {})}
        if request["name"] in self.labels:
            error = {"resource": "Label", "code": "already_exists", "field": "name"}
            return 422, {"message": "Validation Failed", "errors": [error]}
        self.labels.append(request["name"])
        return 201, request

    def _data(self, name, query, variables):
        if name == "IssueRepositoryInfo":
            owner = {"login": "acme"}
            return {"repository": {"id": "R", "name": "shop", "owner": owner, "hasIssuesEnabled": True}}
        if name == "RepositoryLabelList":
            nodes = [{"id": label, "name": label} for label in self.labels]
            return {"repository": {"labels": {"nodes": nodes, "pageInfo": _LAST_PAGE}}}
        if name == "IssueCreate":
            given = variables["input"]
            issue = self.add_issue(given["title"], given["body"], labels=given.get("labelIds") or [])
            return {"createIssue": {"issue": {"id": "I", "url": issue["url"]}}}
        if name == "IssueList":
            found = [issue for issue in self.issues if issue["state"] in variables["states"]]
            page = _page(found, variables["limit"], variables.get("endCursor"))
            return {"repository": {"hasIssuesEnabled": True, "issues": {"totalCount": len(found), **page}}}
        if name == "IssueSearch":
            found = [issue for issue in self.issues if _matches(issue, variables["query"])]
            page = _page(found, variables["limit"], variables.get("after"))
            return {"repository": {"hasIssuesEnabled": True}, "search": {"issueCount": len(found), **page}}
        assert name == "SearchType_enumValues", query
        return {re.search(r"(\w+): ?__type", query)[1]: {"enumValues": [{"name": "ISSUE"}, {"name": "ISSUE_ADVANCED"}]}}


def _matches(issue, query):
    return (
        all(label in issue["labels"] for label in re.findall(r"label:(\w+)", query))
        and all(phrase in issue["body"] for phrase in re.findall(r'"(.+?)"', query))
        and all(state.upper() == issue["state"] for state in re.findall(r"state:(\w+)", query))
    )


def _page(issues, size, cursor):
    """Newest first."""
    start = int(cursor or 0)
    nodes = [{key: issue[key] for key in ("number", "url", "title", "body")} for issue in issues[::-1][start:][:size]]
    return {"nodes": nodes, "pageInfo": {"hasNextPage": start + size < len(issues), "endCursor": str(start + size)}}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        status, reply = self.server.answer(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
