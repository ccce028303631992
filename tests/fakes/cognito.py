"""A Cognito user pool with one app client: its hosted endpoints, three calls of its API, and its authorizer.

It follows AWS's guides where the emulator does not. Tokens expire as the template says. A revoked refresh token gives
no more tokens, but API Gateway goes on accepting the ID tokens that came from it, as it does those of a disabled user.
"""

import base64
import hashlib
import time
import uuid
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import parse_qsl, urlencode

import jwt
from samtranslator.yaml_helper import yaml_parse

from tests.fakes.server import FakeServer, Response
from tests.scenarios.stack import ROOT

POOL, CLIENT = "us-east-1_Example", "client"
_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400}
_SIGNING_KEY = "what only the fake user pool knows"


@cache
def client_settings():
    return yaml_parse((ROOT / "template.yaml").read_text())["Resources"]["UserPoolClient"]["Properties"]


def lifetime(kind):
    """The seconds for which the template lets an `IdToken` or a `RefreshToken` live."""
    return client_settings()[f"{kind}Validity"] * _SECONDS[client_settings()["TokenValidityUnits"][kind]]


@dataclass
class PoolUser:
    email: str
    groups: list
    enabled: bool = True
    username: str = field(default_factory=lambda: str(uuid.uuid4()))


@dataclass
class SignIn:
    user: PoolUser
    began: float
    origin: str = field(default_factory=lambda: str(uuid.uuid4()))
    revoked: bool = False


class FakeCognito(FakeServer):
    """`at_the_keyboard` is whoever signs in on the hosted page. `ahead` moves the pool's clock on, in seconds."""

    def __init__(self):
        super().__init__()
        self.users, self.sessions, self._codes = {}, {}, {}
        self.callback = self.at_the_keyboard = None
        self.ahead = 0

    @property
    def now(self):
        return time.time() + self.ahead

    def add_user(self, email, *groups):
        self.users[email] = PoolUser(email, list(groups))
        return self.users[email]

    def sign_in(self, email):
        refresh_token = uuid.uuid4().hex
        self.sessions[refresh_token] = SignIn(self.users[email], self.now)
        return {"id_token": self.id_token(refresh_token), "refresh_token": refresh_token}

    def id_token(self, refresh_token, **claims):
        session = self.sessions[refresh_token]
        user = session.user
        usual = {"token_use": "id", "aud": CLIENT, "email": user.email, "jti": str(uuid.uuid4())}
        usual |= {"sub": user.username, "cognito:username": user.username, "origin_jti": session.origin}
        usual |= {"auth_time": int(session.began), "exp": int(self.now + lifetime("IdToken"))}
        return jwt.encode(usual | ({"cognito:groups": user.groups} if user.groups else {}) | claims, _SIGNING_KEY)

    def authorize(self, token):
        """Check a token as API Gateway does, by its signature and its expiry alone, and make each claim a string."""
        try:
            claims = jwt.decode(token or "", _SIGNING_KEY, ["HS256"], options={"verify_exp": False}, audience=CLIENT)
        except jwt.InvalidTokenError:
            raise Response(401, {"message": "Unauthorized"}) from None
        if claims["exp"] <= self.now:
            raise Response(401, {"message": "The incoming token has expired"})
        return {name: ",".join(value) if isinstance(value, list) else str(value) for name, value in claims.items()}

    def serve(self, request):
        response = super().serve(request)
        return Response(response.status, response.body, response.headers | {"Access-Control-Allow-Origin": "*"})

    def answer(self, request):
        match request.method, request.path:
            case "GET", "/oauth2/authorize":
                return self._hosted_page(request.query)
            case "POST", "/oauth2/token":
                return Response(200, self._tokens(dict(parse_qsl(request.body.decode()))))
            case "GET", "/logout" if request.query == {"client_id": CLIENT, "logout_uri": self.callback}:
                return Response(302, headers={"Location": self.callback})
            case "POST", "/":
                return Response(200, self._api(request.headers["X-Amz-Target"].partition(".")[2], request.json))
        return Response(404, {"error": "not_found"})

    def _hosted_page(self, query):
        wanted = {"client_id": CLIENT, "redirect_uri": self.callback, "response_type": "code"}
        if not query.items() >= (wanted | {"code_challenge_method": "S256"}).items():
            raise Response(400, {"error": "invalid_request"})
        self._codes[code := uuid.uuid4().hex] = query["code_challenge"], self.at_the_keyboard
        back = urlencode({"code": code, "state": query["state"]})
        return Response(302, headers={"Location": f"{self.callback}?{back}"})

    def _tokens(self, form):
        if form.get("client_id") != CLIENT:
            raise Response(400, {"error": "invalid_client"})
        if form["grant_type"] == "refresh_token":
            session = self.sessions.get(form["refresh_token"])
            alive = session and not session.revoked and self.now < session.began + lifetime("RefreshToken")
            if alive and session.user.enabled and session.user in self.users.values():
                return {"id_token": self.id_token(form["refresh_token"])}
        elif form["code"] in self._codes:
            challenge, email = self._codes.pop(form["code"])
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
            if proof.decode() == challenge and form["redirect_uri"] == self.callback and self.users[email].enabled:
                return self.sign_in(email)
        raise Response(400, {"error": "invalid_grant"})

    def _api(self, action, body):
        if action == "RevokeToken":
            return self._revoke(body)
        if body["UserPoolId"] != POOL:
            raise refusal("ResourceNotFoundException", "User pool does not exist.")
        user = next((user for user in self.users.values() if body["Username"] in (user.username, user.email)), None)
        if user is None:
            raise refusal("UserNotFoundException", "User does not exist.")
        if action == "AdminGetUser":
            return {"Username": user.username, "Enabled": user.enabled, "UserStatus": "CONFIRMED"}
        assert action == "AdminListGroupsForUser", action
        at = int(body.get("NextToken", 0))  # one group a page
        following = {"NextToken": str(at + 1)} if user.groups[at + 1 :] else {}
        return {"Groups": [{"GroupName": name} for name in user.groups[at : at + 1]]} | following

    def _revoke(self, body):
        if not client_settings().get("EnableTokenRevocation"):
            raise refusal("UnsupportedOperationException", "Revocation is not enabled for this client.")
        if body["ClientId"] != CLIENT:
            raise refusal("UnauthorizedException", "The token was not issued to this client.")
        if body["Token"] not in self.sessions:
            raise refusal("UnsupportedTokenTypeException", "Only a refresh token can be revoked.")
        self.sessions[body["Token"]].revoked = True
        return {}


def refusal(kind, message):
    return Response(400, {"__type": kind, "message": message}, {"Content-Type": "application/x-amz-json-1.1"})
