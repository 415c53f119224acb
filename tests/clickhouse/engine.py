"""The real ClickHouse engine, chdb, behind as much of the server's HTTP interface as a client needs."""

import base64
import email
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support import ROOT

_ONE_ACCOUNT = """<clickhouse>
  <users_config>{path}</users_config>
  <profiles><default/></profiles>
  <users><default><password/><grants>{grants}</grants></default></users>
</clickhouse>"""


def documented_table():
    return re.search(r"```sql\n(.*?)```", (ROOT / "docs/results.md").read_text("utf-8"), re.DOTALL)[1]


class Engine:
    def __init__(self, folder):
        from chdb.session import Session

        self._folder = folder
        self._session = Session(str(folder))
        self.password = ""
        self.requests = []  # each query with its URL's parameters
        self.bytes_sent = 0
        self.fail_at = None  # the number of the request from which the server is down
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.engine = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._session.close()

    def run(self, sql, output="TabSeparated", parameters=None):
        return self._session.query(sql, output, params=parameters).bytes()

    def insert(self, table, rows):
        self.run(f"INSERT INTO {table} FORMAT JSONEachRow {' '.join(map(json.dumps, rows))}")

    def allow_only(self, *grants):
        """Start again with a read-only account. chdb has one user, whose rights are read as it starts."""
        from chdb.session import Session

        config = self._folder.with_name("server.xml")
        queries = "".join(f"<query>GRANT {grant}</query>" for grant in grants)
        config.write_text(_ONE_ACCOUNT.format(path=config, grants=queries), "utf-8")
        self._session.close()
        self._session = Session(f"{self._folder}?config-file={config}")
        self.run("SET readonly = 1")

    def answer(self, sql, options, authorization):
        if base64.b64decode(authorization.removeprefix("Basic ")).decode().partition(":")[2] != self.password:
            return 403, b"Code: 516. DB::Exception: Authentication failed. (AUTHENTICATION_FAILED)"
        self.requests.append((sql, options))
        if self.fail_at is not None and len(self.requests) >= self.fail_at:
            return 500, b"Code: 241. DB::Exception: Memory limit exceeded. (MEMORY_LIMIT_EXCEEDED)"
        sql, *output = re.split(r"\s+FORMAT (\w+)\s*$", sql)
        parameters = {key[6:]: value for key, value in options.items() if key.startswith("param_")}
        try:
            return 200, self.run(sql, *output[:1], parameters=parameters)
        except RuntimeError as error:
            return 400, str(error).encode()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        engine, options = (
            self.server.engine,
            dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True)),
        )
        body, kind = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.headers["Content-Type"]
        if (kind or "").startswith("multipart/"):  # as the client sends long parameters
            for part in email.message_from_bytes(f"Content-Type: {kind}\n\n".encode() + body).get_payload():
                name = part.get_param("name", header="Content-Disposition")
                options[name] = part.get_payload(decode=True).decode()
            body = b""
        sql = options.get("query", "") + body.decode()
        status, answer = engine.answer(sql, options, self.headers["Authorization"])
        engine.bytes_sent += len(answer)
        self.send_response(status)
        if status != 200:
            self.send_header("X-ClickHouse-Exception-Code", "1")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass
