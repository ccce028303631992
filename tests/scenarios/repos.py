"""Real git repositories in temporary folders, and the real `sakura` command to run in them."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

COMMAND = (sys.executable, "-c", "from sakura.cli.main import main; main(prog_name='sakura')")


@dataclass(frozen=True)
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.stdout, self.stderr
        return json.loads(self.stdout)


def environment(model=None, **variables):
    """`model` is a FakeModel that is being served."""
    endpoint = {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "test", "SAKURA_MODEL": "fake"} if model else {}
    return {**os.environ, **endpoint, **variables}


def sakura(*arguments, cwd=None, model=None, stdin="", **variables):
    """Run the command in a process of its own. Other keywords are environment variables."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=environment(model, **variables),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=180,
    )
    return Result(done.returncode, done.stdout, done.stderr)


@dataclass(frozen=True)
class Repo:
    root: Path

    @classmethod
    def create(cls, root, files=None, *, branch="main"):
        """With `files`, they are its first commit; without, it has none."""
        root.mkdir(parents=True, exist_ok=True)
        repo = cls(root)
        repo.git("init", "--quiet", "--initial-branch", branch)
        if files is not None:
            repo.commit(files, "Start")
        return repo

    def git(self, *arguments):
        done = subprocess.run(["git", *map(str, arguments)], cwd=self.root, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Each value is text, bytes, or None to delete the file."""
        for path, content in files.items():
            file = self.root / path
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, path):
        return (self.root / path).read_text("utf-8")

    def commit(self, files=None, message="Change"):
        """Commit the files and whatever else has changed, and return the commit's id."""
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def branch(self, name):
        self.git("switch", "--quiet", "--create", name)

    def switch(self, name):
        self.git("switch", "--quiet", name)

    def clone(self, root, *options):
        self.git("clone", "--quiet", *options, self.root.as_uri(), root)
        return Repo(root)

    def sakura(self, *arguments, **options):
        return sakura(*arguments, cwd=self.root, **options)
