"""A login with a callback: `provider` runs on the host, and `client` in the sandbox."""
import http.server
import sys
import urllib.parse
import webbrowser

PROVIDER_PORT = 18400
CALLBACK_PORT = 18401


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query))
        if "redirect_uri" in query:
            self.send_response(302)
            self.send_header("Location", f"{query['redirect_uri']}?code=code-for-{query['state']}")
        else:
            self.send_response(200)
            print("logged in with", query.get("code"), flush=True)
        self.end_headers()

    def log_message(self, *arguments):
        pass


if sys.argv[1] == "provider":
    http.server.HTTPServer(("127.0.0.1", PROVIDER_PORT), Handler).serve_forever()
else:
    server = http.server.HTTPServer(("127.0.0.1", CALLBACK_PORT), Handler)
    query = urllib.parse.urlencode({"state": "42", "redirect_uri": f"http://localhost:{CALLBACK_PORT}/done"})
    assert webbrowser.open(f"https://login.test/authorize?{query}")
    server.handle_request()
