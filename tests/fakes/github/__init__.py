"""A strict fake of GitHub on loopback, with real git object ids. It refuses what GitHub refuses.

    with FakeGitHub(delay=0) as github:
        repo = github.repo("acme/shop", {"cart.py": "total = 0\\n"})
        pull = repo.open_pull({"cart.py": "total = 1\\n"}, title="Start at one")
        run_sakura(env=github.env)
        assert pull.threads[0].line == 1 and pull.check_runs[-1].conclusion == "success"

For the real adapter on it: `async with signed_in.connect(repo) as forge`.

Files are `{path: content}`: text, bytes, None (delete), `Executable(text)`, `Symlink(target)` or `Submodule(sha)`.
People are logins. `maintainer` (the default for `by` and `author`) may write, `admin` too, and everyone else
may read; change `repo.collaborators`. A login that ends in `[bot]` is a bot. Everything is thread-safe.

github      url, env (GITHUB_API_URL and GITHUB_TOKEN), repo(name, files), repos, requests, points (GraphQL's)
  sign-in   token (acts as `github.bot`, like the App), personal_token(login), limited_token(**permissions),
            app_id, private_key, webhook_secret, app_env(folder), permissions, events, expire_tokens(),
            installation(owner), installation_webhook(action), uninstall(owner), register_app(manifest) -> code
  faults    fail(...) as in FakeServer, rate_limit(seconds), and when(pattern, action) to act in mid-request
  webhooks  Every action, ours too, adds a signed Webhook to `github.webhooks` and to its subject's `.webhooks`;
            `pull.webhook` is the latest. A Webhook has event, action, payload, guid, body, headers, send() and lose().
            Set `webhook_url`, then deliver() what is unsent, or set `auto_deliver` (and settle()).
            `deliveries` is the App's log.
repo        commit(files, message, branch=), head, branches, read(path, at=), files(at=, under=), log(at=),
            open_pull(files, title=, body=, author=, draft=, base=, branch=, fork=), open_issue(title, body, author=),
            pulls, issues, labels, check_runs, protected (a set of branches), tree_limit, installation
pull        number, url, reference (`acme/shop#1`), head, body, state, reviews, threads, comments, check_runs,
            push(files), force_push(files), rebase(), merge_base_in(), retarget(branch), mark_ready(), edit(body),
            approve(), enqueue(),
            close(), reopen(), merge(squash=), comment(body), review_comment(path, line, body) -> thread
issue       number, url, labels, state, comments, comment(body), close()
thread      path, line (None once outdated), start_line, side, body, comments, resolved,
            reply(body), resolve(), unresolve(), react("-1"), apply_suggestion(), delete(comment)
review      body, author, commit, threads, react("-1");  comment: id, body, author, url, react("+1")
check run   head, status, conclusion, title, summary, external_id, rerun(), rerun_suite()
"""

from tests.fakes.github.git import Executable, Submodule, Symlink
from tests.fakes.github.server import FakeGitHub

__all__ = ["Executable", "FakeGitHub", "Submodule", "Symlink"]
