"""The fake's front door: sign-in, routing, faults and webhooks."""

import math
import re
import secrets
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from tests.fakes.github import queries, rest_app, rest_code, rest_talk, shapes, specs  # noqa: F401 - they register routes
from tests.fakes.github.access import PERMISSIONS, Caller, app_key, check_jwt
from tests.fakes.github.common import LOCK, MAINTAINER, found, invalid, locked, new_id, refusal
from tests.fakes.github.repos import Repo
from tests.fakes.github.routes import AS_APP, OPEN, ROUTES, Call
from tests.fakes.github.webhooks import Webhook
from tests.fakes.server import FakeServer, Response

EVENTS = ["issue_comment", "issues", "merge_group", "pull_request", "pull_request_review_comment"]
EVENTS += ["pull_request_review_thread", "push"]


@dataclass
class Cue:
    pattern: str
    action: object
    skip: int
    times: float
    after: bool


class FakeGitHub(FakeServer):
    app_id, slug, bot = 4242, "sakura-reviewer", "sakura-reviewer[bot]"

    def __init__(self, *, owner="acme", enterprise=False, port=0, delay=0.0):
        super().__init__(port=port, delay=delay)
        self._rest, self._graphql = ("/api/v3", "/api/graphql") if enterprise else ("", "/graphql")
        self.url = self.root + self._rest
        self.owner, self.permissions, self.events = owner, dict(PERMISSIONS), list(EVENTS)
        self.repos, self.installations, self.manifests, self.links = {}, {}, {}, {}
        self.webhook_url, self.webhook_secret, self.auto_deliver = None, "a secret for tests", False
        self.webhooks, self.deliveries, self.senders = [], [], []
        self.points, self.token_seconds = 0, 3600
        self.tells_authorship = True
        """False: `viewerDidAuthor` is never true, which GitHub does not rule out for an App."""
        self._callers, self._cues, self._limit = {}, [], None
        self.token = self.issue_token(Caller(self.bot, self.permissions))
        # Archives come from another host, which shares this one's log, delay and faults.
        self.downloads = FakeServer()
        self.downloads.serve = self.serve

    def __enter__(self):
        self.downloads.__enter__()
        return super().__enter__()

    def __exit__(self, *error):
        self.auto_deliver = False
        self.settle()
        self.downloads.__exit__(*error)
        super().__exit__(*error)

    @property
    def env(self):
        return {"GITHUB_API_URL": self.url, "GITHUB_TOKEN": self.token}

    @property
    def private_key(self):
        with LOCK:
            return app_key()[0]

    def app_env(self, folder):
        """What the local stack reads. The key is saved in `folder`."""
        (key := Path(folder, "app.pem")).write_text(self.private_key)
        return {
            "GITHUB_API_URL": self.url,
            "SAKURA_GITHUB_APP_ID": str(self.app_id),
            "SAKURA_GITHUB_PRIVATE_KEY_FILE": str(key),
            "SAKURA_WEBHOOK_SECRET": self.webhook_secret,
        }

    @locked
    def repo(self, name="acme/shop", files=None, *, default_branch="main", description=None):
        """With `files={}` it has no commit. The App is installed on its owner."""
        self.repos[name.lower()] = repo = Repo(self, name, default_branch, description)
        if files != {}:
            repo.commit(files or {"README.md": f"# {name}\n"}, "Start")
        return repo

    @locked
    def installation(self, owner="acme"):
        return self.installations.setdefault(owner.lower(), new_id())

    @locked
    def installation_webhook(self, action, owner="acme"):
        """`created` or `deleted` for the App, `added` or `removed` for all of the owner's repositories."""
        repos = [shapes.repository(repo) for repo in self.repos.values() if repo.owner.lower() == owner.lower()]
        payload = {"action": action, "installation": {"id": self.installation(owner), "account": shapes.user(owner)}}
        if action in ("added", "removed"):
            payload |= {"repositories_added": [], "repositories_removed": [], f"repositories_{action}": repos}
            return self.emit("installation_repositories", "admin", **payload)
        return self.emit("installation", "admin", repositories=repos, **payload)

    @locked
    def uninstall(self, owner="acme"):
        webhook, gone = self.installation_webhook("deleted", owner), self.installations.pop(owner.lower())
        self._callers = {token: caller for token, caller in self._callers.items() if caller.installation != gone}
        return webhook

    @locked
    def register_app(self, manifest, owner=None):
        """What the person's click does in the manifest flow. Returns the code to convert."""
        if "url" not in manifest or "url" not in manifest.get("hook_attributes", {}):
            raise invalid('"url" wasn\'t supplied.')
        self.manifests[code := secrets.token_hex(10)] = manifest, owner
        return code

    @locked
    def issue_token(self, caller):
        prefix = f"ghs_{self.app_id}_eyJ" if caller.login.endswith("[bot]") else "ghp_"
        self._callers[token := prefix + secrets.token_hex(18)] = caller
        return token

    def personal_token(self, login=MAINTAINER):
        return self.issue_token(Caller(login, PERMISSIONS))

    def limited_token(self, **permissions):
        """A workflow's token, such as `limited_token(contents="read", pull_requests="write")`."""
        return self.issue_token(Caller("github-actions[bot]", {"metadata": "read"} | permissions))

    @locked
    def expire_tokens(self):
        for caller in self._callers.values():
            caller.expires = 0 if caller.installation else caller.expires

    @locked
    def rate_limit(self, seconds, *, secondary=False, times=math.inf):
        """Refuse signed-in requests until `seconds` have passed, or `times` of them were refused."""
        self._limit = {"until": time.time() + seconds, "secondary": secondary, "times": times}

    @locked
    def when(self, pattern, action, *, skip=0, times=1, after=False):
        """Act just before (or `after`) a request whose "METHOD path body" matches.

        `action` is a function, or a Response (or a status) to answer with. After the request, that is a lost answer.
        """
        action = refusal(action, "Server Error") if isinstance(action, int) else action
        self._cues.append(Cue(pattern, action, skip, times, after))

    @locked
    def emit(self, event, by, **payload):
        self.webhooks.append(webhook := Webhook(self, event, payload | {"sender": shapes.user(by)}))
        if self.auto_deliver:
            webhook.attempted = True
            self.senders.append(sender := threading.Thread(target=webhook.send))
            sender.start()
        return webhook

    def deliver(self):
        """Send, in order, the webhooks that were not yet attempted. Returns their statuses."""
        return [webhook.send() for webhook in list(self.webhooks) if not webhook.attempted]

    def settle(self):
        """Wait for the webhooks that are being sent in the background."""
        with LOCK:
            senders, self.senders = self.senders, []
        for sender in senders:
            sender.join()

    def answer(self, request):
        self._cue(request, after=False)
        with LOCK:
            result = self._route(request)
        self._cue(request, after=True)
        return result if isinstance(result, Response) else Response(200, result)

    def _cue(self, request, *, after):
        for cue in [cue for cue in self._cues if cue.after == after]:
            if not re.search(cue.pattern, f"{request.method} {request.path} {request.body.decode(errors='replace')}"):
                continue
            with LOCK:
                cue.skip -= 1
                if not -cue.times <= cue.skip < 0:
                    continue
            if isinstance(cue.action, Response):
                raise cue.action
            cue.action()

    def _route(self, request):
        if (request.method, request.path) == ("POST", self._graphql):
            return queries.execute(self, self._caller(request), request.json)
        for method, pattern, need, handler in ROUTES:
            in_api = need == OPEN or request.path.startswith(self._rest)
            if (
                method == request.method
                and in_api
                and (match := pattern.fullmatch(request.path.removeprefix(self._rest)))
            ):
                names = {name: value and unquote(value) for name, value in match.groupdict().items()}
                result = handler(self._call(request, need, names.pop("repo", None)), **names)
                if specs.INSTALLED and need != OPEN:
                    self._check(request, result if isinstance(result, Response) else Response(200, result))
                return result
        raise refusal(404, "Not Found")

    def _check(self, request, response):
        path = request.path.removeprefix(self._rest)
        errors = specs.exchange_errors(
            request.method, path, request.query, request.json, response.status, response.body
        )
        assert not errors, errors

    def _call(self, request, need, name):
        call = Call(self, request)
        if need == AS_APP:
            check_jwt(_bearer(request), self.app_id)
        elif need != OPEN:
            call.caller = self._caller(request)
        if name:
            repo = found(self.repos.get(name.lower()))
            call.repo = found(repo if call.caller is None or call.caller.sees(repo) else None)
        if call.caller:
            call.caller.require(need)
        return call

    def _caller(self, request):
        caller = self._callers.get(_bearer(request))
        if caller is None or caller.expires <= time.time():
            raise refusal(401, "Bad credentials")
        if (limit := self._limit) and limit["until"] > time.time() and limit["times"] > 0:
            limit["times"] -= 1
            raise _limited(limit, graphql=request.path == self._graphql)
        return caller


def _bearer(request):
    if not request.headers.get("User-Agent"):
        raise refusal(403, "Please make sure your request has a User-Agent header")
    if request.headers.get("X-GitHub-Api-Version", "2022-11-28") != "2022-11-28":
        raise refusal(400, "This version of the API is not supported")
    return request.headers.get("Authorization", "").partition(" ")[2]


def _limited(limit, *, graphql):
    if limit["secondary"]:
        headers = {"retry-after": math.ceil(limit["until"] - time.time())}
        return Response(403, {"message": "You have exceeded a secondary rate limit."}, headers)
    headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": math.ceil(limit["until"])}
    if graphql:
        return Response(200, {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}, headers)
    return Response(403, {"message": "API rate limit exceeded"}, headers)
