"""REST routes for commits, trees, blobs, archives and refs."""

import base64
import secrets

from tests.fakes.github import diffs, shapes
from tests.fakes.github.common import found, refusal
from tests.fakes.github.git import FOLDER, SUBMODULE, Entry, merge_base
from tests.fakes.github.routes import OPEN, route
from tests.fakes.server import Response

READ, WRITE = "contents=read", "contents=write"


@route("GET {repo}")
def repository(call):
    return shapes.repository(call.repo)


@route("GET {repo}/collaborators/{login}/permission")
def permission(call, login):
    if login.endswith("[bot]") or login == "ghost":
        raise refusal(404, f"{login} is not a user")
    role = {name.lower(): role for name, role in call.repo.collaborators.items()}.get(login.lower(), "read")
    return {"permission": {"maintain": "write", "triage": "read"}.get(role, role), "role_name": role}


@route("GET {repo}/compare/{base*}\\.\\.\\.{head*}", READ)
def compare(call, base, head):
    base, head = found(call.repo.at(base)), found(call.repo.at(head))
    fork = found(merge_base(base, head))
    status = "identical" if base is head else "ahead" if fork is base else "behind" if fork is head else "diverged"
    changes = list(diffs.compare(call.repo.objects, fork, head).values())[:300]
    shared = set(base.history())
    commits = [{"sha": at.sha, "commit": {"message": at.message}} for at in head.history()[::-1] if at not in shared]
    files = list(map(shapes.changed_file, changes))
    return {"status": status, "merge_base_commit": {"sha": fork.sha}, "commits": commits[:250], "files": files}


@route("GET {repo}/commits/{revision}", READ)
def commit(call, revision):
    return {"sha": found(call.repo.at(revision)).sha}


@route("GET {repo}/git/trees/{revision}", READ)
def tree(call, revision):
    objects = call.repo.objects
    sha = revision if revision in objects.trees else found(call.repo.at(revision)).tree
    recursive = "recursive" in call.query
    entries = list(objects.walk(sha) if recursive else objects.trees[sha].items())
    shown = entries[: call.repo.tree_limit] if recursive else entries
    return {"sha": sha, "truncated": len(shown) < len(entries), "tree": [_listed(objects, *entry) for entry in shown]}


def _listed(objects, path, entry):
    kind = {FOLDER: "tree", SUBMODULE: "commit"}.get(entry.mode, "blob")
    size = {"size": len(objects.blobs[entry.sha])} if kind == "blob" else {}
    return {"path": path, "mode": entry.mode, "type": kind, "sha": entry.sha} | size


@route("GET {repo}/git/blobs/{sha}", READ)
def blob(call, sha):
    data = found(call.repo.objects.blobs.get(sha))
    return {"sha": sha, "size": len(data), "encoding": "base64", "content": base64.encodebytes(data).decode()}


@route("GET {repo}/tarball/{revision*}", READ)
def tarball(call, revision):
    call.github.links[link := secrets.token_hex(8)] = call.repo, found(call.repo.at(revision))
    return Response(302, headers={"Location": f"{call.github.downloads.root}/codeload/archive?token={link}"})


@route("GET /codeload/archive", OPEN)
def download(call):
    if "Authorization" in call.request.headers:
        raise refusal(400, "The token was sent to another host")
    repo, at = found(call.github.links.get(call.query.get("token")))
    archive = repo.objects.archive(at, f"{repo.name.replace('/', '-')}-{at.sha[:7]}")
    return Response(200, archive, {"Content-Type": "application/x-gzip"})


@route("GET {repo}/git/commits/{sha}", READ)
def git_commit(call, sha):
    at = found(call.repo.objects.commits.get(sha))
    parents = [{"sha": parent.sha} for parent in at.parents]
    return {"sha": sha, "message": at.message, "tree": {"sha": at.tree}, "parents": parents}


@route("POST {repo}/git/trees", WRITE)
def create_tree(call):
    objects, body = call.repo.objects, call.fields("tree")
    if not body["tree"] or body.get("base_tree") not in (None, *objects.trees):
        raise refusal(422, "Invalid tree info")
    files = objects.files_of(body["base_tree"]) if "base_tree" in body else {}
    for entry in body["tree"]:
        if "content" in entry:
            files[entry["path"]] = Entry(entry["mode"], objects.add_blob(entry["content"].encode()))
        elif entry["sha"] in objects.blobs:
            files[entry["path"]] = Entry(entry["mode"], entry["sha"])
        elif entry["sha"] is not None or files.pop(entry["path"], None) is None:
            raise refusal(422, "GitRPC::BadObjectState")
    return Response(201, {"sha": objects.add_tree(files)})


@route("POST {repo}/git/commits", WRITE)
def create_commit(call):
    objects, body = call.repo.objects, call.fields("message", "tree")
    parents = [objects.commits.get(sha) for sha in body.get("parents", [])]
    if None in parents or body["tree"] not in objects.trees:
        raise refusal(422, "Tree or parent SHA does not exist")
    made = objects.add_commit(objects.files_of(body["tree"]), parents, body["message"], call.caller.login)
    return Response(201, git_commit(call, made.sha))


@route("GET {repo}/git/ref/heads/{branch*}", READ)
def ref(call, branch):
    return {
        "ref": f"refs/heads/{branch}",
        "object": {"type": "commit", "sha": found(call.repo.branches.get(branch)).sha},
    }


@route("POST {repo}/git/refs", WRITE)
def create_ref(call):
    body = call.fields("ref", "sha")
    branch = body["ref"].removeprefix("refs/heads/")
    if branch in call.repo.branches:
        raise refusal(422, "Reference already exists")
    if branch == body["ref"] or body["sha"] not in call.repo.objects.commits:
        raise refusal(422, "Reference update failed")
    call.repo.move(branch, call.repo.at(body["sha"]), call.caller.login)
    return Response(201, ref(call, branch))


@route("PATCH {repo}/git/refs/heads/{branch*}", WRITE)
def move_ref(call, branch):
    body = call.fields("sha")
    tip, target = _movable(call.repo, branch), found(call.repo.objects.commits.get(body["sha"]))
    if not body.get("force") and tip not in target.history():
        raise refusal(422, "Update is not a fast forward")
    if target is not tip:
        call.repo.move(branch, target, call.caller.login)
    return ref(call, branch)


@route("DELETE {repo}/git/refs/heads/{branch*}", WRITE)
def delete_ref(call, branch):
    _movable(call.repo, branch)
    call.repo.delete_branch(branch, call.caller.login)
    return Response(204)


def _movable(repo, branch):
    if reason := "Reference does not exist" if branch not in repo.branches else repo.push_refusal(branch):
        raise refusal(422, reason)
    return repo.branches[branch]
