"""Uses Sakura as a person does, through its commands alone, so that any release can be put through the same steps."""

import json

from click.testing import CliRunner

from sakura.cli.main import main
from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel, call
from tests.scenarios.repos import Repo, environment
from tests.scenarios.reviewer import reviewer

FILES = {"README.md": "# Shop\n", "cart.py": "total = 0\n", "till.py": "import cart\n"}
CHECK = '{language: python, pattern: "datetime.now()", message: Use utc_now()}'
PRINT_IS_FINE = "False positive. Scripts are run by hand, so they print rather than log."
_LESSON = {"type": "feedback", "category": "conventions", "description": "Scripts print", "content": PRINT_IS_FINE}


def run(*arguments, model=None, **variables):
    """The JSON that a command prints. It runs in this process, to be quick."""
    words = [*map(str, arguments), "--json"]
    result = CliRunner().invoke(main, words, env=environment(model, **variables), catch_exceptions=False)
    assert result.stdout, f"{words}: {result.output}"
    return json.loads(result.stdout)


def learning(asked):
    return "Done." if asked.results else call("save_memory", name="scripts-print", **_LESSON)


def use_every_command(folder):
    """Returns each command's name with its JSON, and the model's calls."""
    repo = Repo.create(folder / "shop", FILES)
    with FakeGitHub() as github, FakeModel(reviewer(learn=learning)) as model:
        variables = {"model": model, "SAKURA_HOME": str(folder / "home"), **github.env}

        def use(name, *arguments):
            return name, run(*name.split(), *arguments, "-C", repo.root, **variables)

        printed = [use("memory init"), use("memory add", "Timestamps come from utc_now().", "--name", "utc")]
        repo.write({".sakura/entries/now.md": f"---\ncheck: {CHECK}\nevidence: cart.py\n---\nNo naive times.\n"})
        repo.commit()
        repo.write({"cart.py": "import till\ntotal = BUG\ndue = datetime.now()\n"})
        pull = github.repo("acme/shop", FILES).open_pull({"export.py": "print(rows)  # BUG\n"})
        printed += [use("review", "--pr", pull.reference, "--post")]
        pull.threads[0].reply(PRINT_IS_FINE)
        pull.merge()
        printed += [
            use("review", "--learn"),
            use("check"),
            use("graph"),
            use("graph --all"),
            use("ask", "What is the total?"),
            use("search", "timestamps"),
            use("config"),
            use("doctor"),
            use("eval", "acme/shop"),
            use("memory backfill", "acme/shop"),
            *(use(f"memory {name}") for name in ("list", "prompt", "stats", "consolidate", "extract", "tidy")),
            use("memory onboard"),
            use("memory forget", "utc"),
            use("memory clear", "--yes"),
        ]
        return printed, model.calls
