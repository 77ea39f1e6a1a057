// Servers for the tests of inspection. Each speaks HTTP/1.1 and HTTP/2, and records every request.
const { execFileSync, spawn } = require("child_process");
const crypto = require("crypto");
const fs = require("fs");
const http2 = require("http2");

const waiting = [];

const largeFiles = new Map();

// Git LFS: the batch API, and the transfers that its answer points to.
async function lfs(request, response, url) {
    const body = Buffer.concat(await request.toArray());
    const name = url.pathname.split("/").pop();
    if (request.method === "PUT")
        return largeFiles.set(name, body), response.end();
    if (request.method === "GET")
        return response.end(largeFiles.get(name));
    if (name !== "batch")
        return response.writeHead(404).end();
    const { operation, objects } = JSON.parse(body);
    const folder = `https://${request.headers.host ?? request.authority}${url.pathname.slice(0, -name.length)}`;
    response.setHeader("content-type", "application/vnd.git-lfs+json");
    response.end(JSON.stringify({ objects: objects.map(object => ({ ...object, actions: { [operation]: { href: folder + object.oid } } })) }));
}

// Pushing, LFS and any repository named private* need a login: any user, with the password real-value.
function git(request, response, url) {
    const login = atob(request.headers.authorization?.replace(/^Basic /, "") ?? "");
    if (/receive-pack|\/info\/lfs\/|\/private/.test(url.href) && !login.endsWith(":real-value"))
        return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    if (url.pathname.includes("/info/lfs/"))
        return lfs(request, response, url);
    const backend = spawn("git", ["http-backend"], { env: {
        GIT_PROJECT_ROOT: "/mnt/servers/git", GIT_HTTP_EXPORT_ALL: "1", REMOTE_USER: "x", PATH: process.env.PATH,
        PATH_INFO: decodeURIComponent(url.pathname), QUERY_STRING: url.search.slice(1), REQUEST_METHOD: request.method,
        CONTENT_TYPE: request.headers["content-type"] ?? "", GIT_PROTOCOL: request.headers["git-protocol"] ?? "",
        HTTP_CONTENT_ENCODING: request.headers["content-encoding"] ?? "",
    } });
    request.pipe(backend.stdin.on("error", () => {}));
    backend.stdout.toArray().then(Buffer.concat).then(all => {
        response.setHeader("content-type", all.toString().match(/Content-Type: (.*)\r/)[1]);
        response.end(all.subarray(all.indexOf("\r\n\r\n") + 4));
    });
}

const doomed = []; // the connections of /cut, each of which waits for a request to /cut-now
const ROUTES = {
    "/count": (request, response) => {
        let size = 0;
        request.on("data", data => size += data.length).on("end", () => response.end(`${size}`));
    },
    "/hash": (request, response) => request.pipe(crypto.createHash("sha256").setEncoding("hex")).pipe(response),
    "/mirror": (request, response) => request.pipe(response),
    "/bye": (request, response) => (request.stream?.session.close(), response.end("bye\n")),
    "/early": (request, response) => response.writeHead(413).end("too large\n"),
    "/stall": () => {},
    "/events": (request, response) => waiting.push(response) && response.write("data: one\n\n"),
    "/release": (request, response) => waiting.pop().end("data: two\n\n") && response.end(),
    "/cut": (request, response) => doomed.push(request.socket) && response.write("partial"),
    "/cut-now": (request, response) => (doomed.pop().destroy(new Error()), response.end()),
    "/reset-now": (request, response) => (doomed.pop()._parent.resetAndDestroy(), response.end()),
    "/away": (request, response) => response.writeHead(302, { location: "https://bad.test:9443/landed" }).end(),
};

function handle(request, response) {
    const { method, url: target, headers, httpVersion: version } = request;
    fs.appendFileSync("/mnt/logs/sink", JSON.stringify({ method, target, version, ...headers }) + "\n");
    request.on("error", () => {});
    const url = new URL("https://host" + target);
    if (url.pathname.includes(".git/"))
        return git(request, response, url);
    (ROUTES[url.pathname] ?? (() => request.resume().on("end", () => response.end("served\n"))))(request, response);
}

function listen(port, certificate) {
    const options = { key: fs.readFileSync("/mnt/etc/server.key"), cert: certificate, allowHTTP1: true,
                      settings: { initialWindowSize: 1 << 22 } };
    const server = http2.createSecureServer(options, handle).listen(port);
    server.on("session", session => session.setLocalWindowSize(1 << 24));
    server.on("upgrade", (request, socket) => {
        socket.write(`HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\nX-Key: ${request.headers["x-key"]?.length}\r\n\r\n`);
        socket.on("error", () => {}).pipe(socket);
    });
}

function issue(name, days, ...signer) {
    const input = execFileSync("openssl", ["req", "-new", "-key", "/mnt/etc/server.key", "-subj", "/CN=server", "-addext", `subjectAltName=DNS:${name}`]);
    return execFileSync("openssl", ["x509", "-req", "-copy_extensions", "copy", "-days", days, ...signer], { input, stdio: "pipe" });
}

const AUTHORITY = ["-CA", "/mnt/etc/cert.pem", "-CAkey", "/mnt/etc/authority.key"];
const selfSigned = issue("good.test", "2", "-key", "/mnt/etc/server.key");
fs.writeFileSync("/mnt/servers/self-signed.pem", selfSigned);
listen(9444, selfSigned);
listen(9445, issue("good.test", "0", ...AUTHORITY));
listen(9446, issue("other.test", "2", ...AUTHORITY));
listen(9443, fs.readFileSync("/mnt/etc/server.pem"));
