"""REST routes for pull requests, reviews, check runs and issues."""

import re

from tests.fakes.github import shapes
from tests.fakes.github.common import by_id, checked_body, found, invalid, refusal
from tests.fakes.github.routes import route
from tests.fakes.github.talk import CheckRun
from tests.fakes.server import Response

READ, WRITE = "pull_requests=read", "pull_requests=write"
_STATES = {None: "PENDING", "COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}
_REACTIONS = {"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}
_CONCLUSIONS = {"success", "failure", "neutral", "skipped", "cancelled", "timed_out", "action_required"}


def _pull(call, number):
    return found(call.repo.pulls.get(int(number)))


@route("GET {repo}/pulls", READ)
def list_pulls(call):
    state, head = call.query.get("state", "open"), call.query.get("head", "")
    pulls = [pull for pull in call.repo.pulls.values() if state in ("all", pull.state)]
    if ":" in head:  # without the owner, GitHub ignores the filter
        pulls = [p for p in pulls if f"{p.author if p.fork else call.repo.owner}:{p.branch}".lower() == head.lower()]
    by_update = call.query.get("sort") == "updated"
    descending = call.query.get("direction", "asc" if by_update else "desc") == "desc"
    pulls.sort(key=lambda pull: (pull.updated_at if by_update else "", pull.number), reverse=descending)
    return call.page(pulls, shapes.listed_pull)


@route("POST {repo}/pulls", WRITE)
def open_pull(call):
    body, repo = call.fields("title", "head", "base"), call.repo
    head, base = body["head"], body["base"]
    if head not in repo.branches or base not in repo.branches:
        raise refusal(422, "Validation Failed", {"resource": "PullRequest", "field": "head", "code": "invalid"})
    if any(pull.base == base for pull in repo.open_pulls(head)):
        raise refusal(422, "Validation Failed", {"message": f"A pull request already exists for {repo.owner}:{head}."})
    if repo.at(head) in repo.log(base):
        raise refusal(422, "Validation Failed", {"message": f"No commits between {base} and {head}"})
    text = checked_body(body.get("body"), required=False)
    pull = repo.open_pull({}, title=body["title"], body=text, author=call.caller.login, base=base, branch=head)
    return Response(201, shapes.pull(pull))


@route("GET {repo}/pulls/{number}", READ)
def read_pull(call, number):
    pull = _pull(call, number)
    return shapes.pull(pull) | {"changed_files": len(pull.changes())}


@route("PATCH {repo}/pulls/{number}", WRITE)
def edit_pull(call, number):
    _pull(call, number).edit(call.fields("body")["body"], call.caller.login)
    return read_pull(call, number)


@route("GET {repo}/pulls/{number}/files", READ)
def files(call, number):
    return call.page(list(_pull(call, number).changes().values())[:3000], shapes.changed_file)


@route("GET {repo}/pulls/{number}/commits", READ)
def commits(call, number):
    pull = _pull(call, number)
    shared = set(pull.base_tip.history())
    own = [commit for commit in reversed(pull.tip.history()) if commit not in shared][:250]
    return call.page(own, lambda commit: {"sha": commit.sha, "parents": [{"sha": p.sha} for p in commit.parents]})


@route("POST {repo}/pulls/{number}/reviews", WRITE)
def post_review(call, number):
    body = call.fields()
    if (state := _STATES.get(body.get("event"))) is None:
        raise invalid("event is not one of APPROVE, REQUEST_CHANGES and COMMENT")
    review = _pull(call, number).review(
        body.get("body"), body.get("comments", []), by=call.caller.login, commit=body.get("commit_id"), state=state
    )
    return shapes.review(review)


@route("PUT {repo}/pulls/{number}/reviews/{ident}", WRITE)
def edit_review(call, number, ident):
    return shapes.review(_edit(call, by_id(_pull(call, number).reviews, ident)))


@route("POST {repo}/pulls/{number}/comments/{ident}/replies", WRITE)
def reply(call, number, ident):
    pull = _pull(call, number)
    pull.refuse_if_pending(call.caller.login)
    thread = found(next((thread for thread in pull.threads if thread.comments[0].id == int(ident)), None))
    return Response(201, shapes.review_comment(thread, thread.reply(call.fields("body")["body"], call.caller.login)))


def _edit(call, comment):
    if comment.author != call.caller.login:
        raise refusal(403, "Resource not accessible by integration")
    comment.body = checked_body(call.fields("body")["body"])
    return comment


@route("POST {repo}/check-runs")
def start_check_run(call):
    if not call.caller.login.endswith("[bot]"):
        raise refusal(403, "You must authenticate via a GitHub App.")
    call.caller.require("checks=write")
    body = call.fields("name", "head_sha")
    if body["head_sha"] not in call.repo.objects.commits:
        raise refusal(422, f"No commit found for SHA: {body['head_sha']}")
    check_run = _update(CheckRun(call.repo, body["name"], body["head_sha"], body.get("external_id", "")), body)
    call.repo.check_runs.append(check_run)
    return Response(201, shapes.check_run(check_run))


@route("PATCH {repo}/check-runs/{ident}", "checks=write")
def update_check_run(call, ident):
    return shapes.check_run(_update(by_id(call.repo.check_runs, ident), call.fields()))


def _update(check_run, body):
    conclusion, output = body.get("conclusion"), body.get("output")
    if (conclusion or body.get("status") == "completed") and conclusion not in _CONCLUSIONS:
        raise invalid(f"{conclusion} is not a conclusion")
    if output is not None:
        if not {"title", "summary"} <= output.keys():
            raise invalid('"title" and "summary" must be supplied')
        if any(len(output.get(name, "").encode()) > 65_535 for name in ("summary", "text")):
            raise invalid("summary exceeds a maximum bytesize of 65535")
        check_run.title, check_run.summary = output["title"], output["summary"]
    check_run.conclusion = conclusion or check_run.conclusion
    check_run.status = "completed" if conclusion else body.get("status", check_run.status)
    return check_run


@route("GET {repo}/commits/{revision}/check-runs", "checks=read")
def list_check_runs(call, revision):
    head, name = found(call.repo.at(revision)).sha, call.query.get("check_name")
    runs = [run for run in call.repo.check_runs if run.head == head and name in (None, run.name)]
    if call.query.get("filter") != "all":
        runs = list({run.name: run for run in runs}.values())
    return call.page(runs[::-1], shapes.check_run, key="check_runs")


def _subject(call, number, level):
    subject = found(call.repo.subject(number))
    call.caller.require(f"{'pull_requests' if subject.kind == 'pull' else 'issues'}={level}")
    return subject


@route("GET {repo}/issues/{number}")
def read_issue(call, number):
    return shapes.issue(_subject(call, number, "read"))


@route("POST {repo}/issues/{number}/comments")
def post_comment(call, number):
    comment = _subject(call, number, "write").comment(call.fields("body")["body"], call.caller.login)
    return Response(201, shapes.comment(comment))


def _writable_comment(call, ident):
    subjects = {c: subject for subject in (call.repo.issues | call.repo.pulls).values() for c in subject.comments}
    comment = by_id(subjects, ident)
    _subject(call, subjects[comment].number, "write")
    return comment


@route("PATCH {repo}/issues/comments/{ident}")
def edit_comment(call, ident):
    return shapes.comment(_edit(call, _writable_comment(call, ident)))


@route("POST {repo}/issues/comments/{ident}/reactions")
def react_to_comment(call, ident):
    return _react(call, _writable_comment(call, ident))


@route("POST {repo}/pulls/comments/{ident}/reactions", WRITE)
def react_to_review_comment(call, ident):
    return _react(
        call, by_id([c for pull in call.repo.pulls.values() for t in pull.threads for c in t.comments], ident)
    )


def _react(call, comment):
    if (content := call.fields("content")["content"]) not in _REACTIONS:
        raise invalid(f"{content} is not a reaction")
    known = (content, call.caller.login) in comment.reactions
    comment.react(content, call.caller.login)
    return Response(200 if known else 201, {"id": comment.id, "content": content})


@route("GET {repo}/labels", "issues=read")
def labels(call):
    return call.page([{"name": name, "description": text or None} for name, text in call.repo.labels.items()])


@route("POST {repo}/issues/{number}/labels")
def add_labels(call, number):
    subject = _subject(call, number, "write")
    if not (names := call.fields("labels")["labels"]):
        raise invalid("At least 1 item must be supplied")
    for name in names:
        call.repo.labels.setdefault(name, "")  # GitHub creates a label that it does not know
    subject.labels = list(dict.fromkeys([*subject.labels, *names]))
    return shapes.issue(subject)["labels"]


@route("GET /search/issues")
def search(call):
    query = call.query.get("q", "")
    words = re.findall(r'"[^"]*"|\S+', query)
    qualifiers = [word.lower() for word in words if re.match(r"\w+:", word)]
    terms = [word.strip('"').lower() for word in words if word.lower() not in qualifiers and word != "OR"]
    if len(query) > 256 or sum(word in ("AND", "OR", "NOT") for word in words) > 5:
        raise refusal(422, "Validation Failed", {"message": "The search is too long, or has over five operators."})
    if not {"is:issue", "is:pr", "is:pull-request"} & set(qualifiers):
        raise refusal(422, "Query must include 'is:issue' or 'is:pull-request'")
    named = {word.removeprefix("repo:") for word in qualifiers if word.startswith("repo:")}
    repos = [
        repo for name, repo in call.github.repos.items() if call.caller.sees(repo) and (not named or name in named)
    ]
    subjects = [each for repo in repos for each in (repo.issues if "is:issue" in qualifiers else repo.pulls).values()]
    hits = {each: sum(_holds(f"{each.title} {each.body or ''}", term) for term in terms) for each in subjects}
    matching = [each for each in subjects if hits[each] >= (1 if "OR" in words else len(terms))]
    return call.page(sorted(matching, key=lambda each: -hits[each]), shapes.found_issue, key="items")


def _holds(text, term):
    """Whole words, whatever stands between them. Chinese has no spaces to go by."""
    words = " ".join(re.findall(r"\w+", text.lower()))
    return f" {term} " in f" {words} " if term.isascii() else term in words
