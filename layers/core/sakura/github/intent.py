"""Reads a pull request's linked issues, commits, failed checks and comments, in one query."""

from collections.abc import Iterator

from sakura.github.nodes import actor, nodes
from sakura.github.remote import Remote
from sakura.github.reviews import CHECK_NAME
from sakura.ports import Json
from sakura.records.forge import Actor, Pull
from sakura.records.intent import Intent, IntentPart

# Check suites, since `statusCheckRollup` holds commit statuses too, which take a permission that the App lacks.
INTENT = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      closingIssuesReferences(first: 10) { nodes { number title body repository { url } } }
      commits(last: 30) { nodes { commit { message } } }
      comments(last: 30) { nodes { body isMinimized author { __typename login } } }
      head: commits(last: 1) { nodes { commit { checkSuites(last: 50) { nodes {
        checkRuns(first: 10, filterBy: {checkType: LATEST, conclusions: [FAILURE, TIMED_OUT]}) {
          nodes { name title summary }
        }
      } } } } }
    }
  }
}"""
_FIELDS: dict[IntentPart, str] = {
    "issues": "closingIssuesReferences",
    "commits": "commits",
    "checks": "head",
    "comments": "comments",
}


async def read_intent(remote: Remote, pull: Pull) -> Intent:
    """The parts that the token may read. The others are named in `missing`."""
    owner, name = remote.name.split("/")
    what = f"reading what is linked to pull request #{pull.number}"
    data, denied = await remote.client.query_partly(what, INTENT, owner=owner, name=name, number=pull.number)
    found = (data.get("repository") or {}).get("pullRequest") or {}
    messages = (node["commit"]["message"].strip() for node in nodes(found.get("commits")))
    return Intent(
        issues=tuple(
            _lines(f"#{issue['number']} {issue['title']}", issue.get("body"))
            for issue in nodes(found.get("closingIssuesReferences"))
            # Another repository may be private, and a review could quote it to people who may not read it.
            if issue["repository"]["url"] == pull.repository_url
        ),
        commits=tuple(dict.fromkeys(message for message in messages if message != pull.title)),
        checks=tuple(dict.fromkeys(_failed_checks(found))),
        comments=tuple(_open_comments(pull, nodes(found.get("comments")))),
        missing=tuple(part for part, field in _FIELDS.items() if not found or field in denied),
    )


def _failed_checks(found: Json) -> Iterator[str]:
    for head in nodes(found.get("head")):
        for suite in nodes(head["commit"].get("checkSuites")):
            for run in nodes(suite.get("checkRuns")):
                if run["name"] != CHECK_NAME:
                    yield _lines(run["name"], run.get("title"), run.get("summary"))


def _open_comments(pull: Pull, conversation: list[Json]) -> Iterator[str]:
    """Threads come first, as they are the likeliest to name a fault; then the rest, the newest first."""
    for thread in pull.threads:
        first = thread.comments[0]
        if not thread.resolved and _is_a_persons(first.author, first.body):
            yield f"{first.author.login} on {thread.path}:{thread.line or thread.original_line}: {first.body}"
    said = [(review.author, review.body) for review in reversed(pull.reviews)]
    said += [(actor(node.get("author")), node["body"]) for node in reversed(conversation) if not node["isMinimized"]]
    yield from (f"{author.login}: {body}" for author, body in said if _is_a_persons(author, body))


def _is_a_persons(author: Actor, body: str) -> bool:
    """With a personal token, Sakura's own comments bear a person's name, so its marker is what tells."""
    return bool(body.strip()) and not author.bot and "<!-- sakura:" not in body


def _lines(*parts: str | None) -> str:
    return "\n".join(filter(None, parts)).strip()
