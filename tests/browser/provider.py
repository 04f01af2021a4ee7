"""A mock OpenID provider on loopback. It asks for a name, and believes it."""

import base64
import json
import threading
import time
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT = "dynsurv"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address, issuer = urlsplit(self.path), self.server.issuer
        query = dict(parse_qsl(address.query))
        if address.path == "/metadata":
            places = {"authorization_endpoint": "ask", "token_endpoint": "token", "jwks_uri": "keys"}
            self.answer({"issuer": issuer} | {name: f"{issuer}/{path}" for name, path in places.items()})
        elif address.path == "/keys":
            self.answer({"keys": [self.server.key.as_dict(private=False)]})
        elif "user" in query:
            code = base64.urlsafe_b64encode(json.dumps({"sub": query["user"], "nonce": query["nonce"]}).encode())
            self.send_response(302)
            self.send_header(
                "Location", f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}"
            )
            self.end_headers()
        else:
            kept = "".join(f'<input type=hidden name="{escape(name)}" value="{escape(query[name])}">' for name in query)
            self.answer(f"<form>{kept}<input name=user aria-label=User></form>", "text/html")

    def do_POST(self):
        form, now = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())), int(time.time())
        claims = json.loads(base64.urlsafe_b64decode(form["code"]))
        claims |= {"iss": self.server.issuer, "aud": CLIENT, "iat": now, "exp": now + 600, "name": claims["sub"]}
        token = jwt.encode({"alg": "RS256", "kid": self.server.key.kid}, claims, self.server.key)
        self.answer({"access_token": "unused", "token_type": "Bearer", "id_token": token})

    def answer(self, content, kind="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

    def log_message(self, *_):
        pass


@contextmanager
def provider():
    """Its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.issuer, server.key = f"http://127.0.0.1:{server.server_port}", RSAKey.generate_key(auto_kid=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.issuer
        finally:
            server.shutdown()
