"""Writes one small package for each toolchain, as static registries under nginx's root."""
import base64
import hashlib
import io
import json
import pathlib
import subprocess
import tarfile
import zipfile

ROOT = pathlib.Path("/mnt/www")


def put(path, content):
    (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
    (ROOT / path).write_bytes(content if isinstance(content, bytes) else content.encode())


def tarred(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return out.getvalue()


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return out.getvalue()


manifest = {"name": "@acme/greet", "version": "1.0.0"}
tarball = tarred({"package/package.json": json.dumps(manifest), "package/index.js": "console.log('greeted')"})
put("packages/greet.tgz", tarball)
manifest["dist"] = {"tarball": "https://good.test/packages/greet.tgz",
                    "integrity": "sha512-" + base64.b64encode(hashlib.sha512(tarball).digest()).decode()}
put("npm/@acme/greet", json.dumps({"name": "@acme/greet", "dist-tags": {"latest": "1.0.0"},
                                   "time": {"1.0.0": "2020-01-01T00:00:00Z"}, "versions": {"1.0.0": manifest}}))

put("packages/greet-1.0-py3-none-any.whl", zipped({
    "greet.py": "print('greeted')\nmain = int",
    "greet-1.0.dist-info/entry_points.txt": "[console_scripts]\ngreet = greet:main\n",
    "greet-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
    "greet-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "greet-1.0.dist-info/RECORD": "greet.py,,\n"}))
put("simple/greet/index.html", '<!DOCTYPE html><a href="/packages/greet-1.0-py3-none-any.whl">greet-1.0-py3-none-any.whl</a>')

crate = tarred({"greet-1.0.0/Cargo.toml": '[package]\nname = "greet"\nversion = "1.0.0"\n',
                "greet-1.0.0/src/lib.rs": 'pub const WORD: &str = "greeted";'})
put("packages/greet/1.0.0/download", crate)
put("crates/config.json", json.dumps({"dl": "https://good.test/packages"}))
put("crates/gr/ee/greet", json.dumps({"name": "greet", "vers": "1.0.0", "deps": [], "features": {},
                                      "cksum": hashlib.sha256(crate).hexdigest()}))
subprocess.run("git init -q && git add . && git -c user.name=a -c user.email=a@good.test commit -qm index"
               " && git update-server-info", shell=True, check=True, cwd=ROOT / "crates")

put("packages/good.test/greet/@v/v1.0.0.info", '{"Version": "v1.0.0"}')
put("packages/good.test/greet/@v/v1.0.0.mod", "module good.test/greet\n")
put("packages/good.test/greet/@v/v1.0.0.zip", zipped({
    "good.test/greet@v1.0.0/go.mod": "module good.test/greet\n",
    "good.test/greet@v1.0.0/greet.go": 'package greet\nconst Word = "greeted"\n'}))

pom = ("<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>greet</artifactId>"
       "<version>1</version><packaging>pom</packaging><properties><word>greeted</word></properties></project>")
put("packages/test/greet/1/greet-1.pom", pom)
put("packages/test/greet/1/greet-1.pom.sha1", hashlib.sha1(pom.encode()).hexdigest())
