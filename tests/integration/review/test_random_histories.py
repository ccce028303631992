"""Random histories of a pull request with one planted bug, reviewed by a scripted model that knows where it is.

While the bug is in the head, the check is never green, and the bug never has a second thread.
"""

import os
import random
import re
from dataclasses import dataclass, field

import pytest

from tests.fakes.model import call, error
from tests.scenarios.reviewer import added_lines, earlier_findings, finding, submit

HISTORIES = int(os.environ.get("SAKURA_TEST_HISTORIES", "12"))
STEPS = 8
SPELLINGS = ("total = BUG(a)", "amount = BUG(a)", "total = BUG(a) + tax", "yield from map(str, BUG)", "return {1: BUG}")
TITLES = ("The total is wrong", "Crashes for an empty basket", "Loses a customer's money")


@dataclass
class Story:
    """The files that the author wants, as lists of lines, and the things that people do."""

    shop: object
    chance: random.Random
    files: dict = field(default_factory=dict)
    versions: list = field(default_factory=list)
    pull: object = None
    threads: set = field(default_factory=set)
    log: list = field(default_factory=list)

    def begin(self):
        # Functions that look alike, so that a line's neighbours say little about where it is.
        body = ("    a = load()", "    check(a)", "    save(a)", "", "")
        self.base = [line for name in "fgh" for line in (f"def {name}(a):", *body)]
        self.imports = []
        self.shop.repo.commit({"views.py": self._text("views.py", self.base)})
        self.files = {"views.py": list(self.base), "new.py": list(self.base[:6])}
        self._plant(SPELLINGS[0])
        self.pull = self.shop.repo.open_pull(self._texts())
        self.versions.append(self._copy())

    @property
    def bug(self):
        found = ((path, n) for path, lines in self.files.items() for n, line in enumerate(lines) if "BUG" in line)
        return next(found, None)

    def act(self):
        pushes = (self.edit, self.edit_nearby, self.move, self.move_and_edit, self.rename, self.fix, self.revert)
        others = (self.rebase, self.force_push, self.annotate, self.delete_comment, self.resolve_fixed)
        action = self.chance.choice(pushes + others)
        self.log.append(action.__name__)
        before = self._texts()
        action()
        if (after := self._texts()) != before and action in pushes:
            self.pull.push(dict.fromkeys(before.keys() - after.keys()) | after)
            self.versions.append(self._copy())

    def edit(self):
        if self.bug:
            path, index = self.bug
            self.files[path][index] = f"    {self.chance.choice(SPELLINGS)}"

    def edit_nearby(self):
        self._plant(f"note_{len(self.log)} = 1")

    def move(self):
        if self.bug:
            path, index = self.bug
            self._plant(self.files[path].pop(index).strip())

    def move_and_edit(self):
        self.move()
        self.edit()

    def rename(self):
        path = next(path for path in self.files if path != "views.py")
        self.files[f"moved_{len(self.log)}/new.py"] = self.files.pop(path)

    def fix(self):
        if self.bug:
            path, index = self.bug
            self.files[path][index : index + 1] = self.chance.choice([[], ["    total = 0"]])

    def revert(self):
        self.files = {path: list(lines) for path, lines in self.chance.choice(self.versions).items()}

    def rebase(self):
        self.imports.append(f"import module_{len(self.log)}")
        self.shop.repo.commit({"views.py": self._text("views.py", self.base)})
        self.pull.force_push(self._texts())

    def force_push(self):
        self.revert()
        self.pull.force_push(self._texts())

    def annotate(self):
        post = self.chance.choice([*self.pull.reviews, *(thread.comments[0] for thread in self.pull.threads), None])
        if post:
            post.body = f"A note by a maintainer.\n\n{post.body}".replace("\n", "\r\n")

    def delete_comment(self):
        for thread in list(self.pull.threads):
            thread.delete(self.chance.choice(thread.comments))

    def resolve_fixed(self):
        """People resolve what is done, which dismisses nothing."""
        for thread in self.pull.threads if not self.bug and self.is_green else ():
            thread.resolve()

    @property
    def is_green(self):
        return any(run.head == self.pull.head and run.conclusion == "success" for run in self.pull.check_runs[-1:])

    def _plant(self, text):
        lines = self.files[self.chance.choice(sorted(self.files))]
        lines.insert(self.chance.choice([n + 1 for n, line in enumerate(lines) if line.strip()]), f"    {text}")

    def _text(self, path, lines):
        return "".join(f"{line}\n" for line in [*(self.imports if path == "views.py" else ()), *lines])

    def _texts(self):
        return {path: self._text(path, lines) for path, lines in self.files.items()}

    def _copy(self):
        return {path: list(lines) for path, lines in self.files.items()}

    def review(self, asked):
        """It words the bug anew each time, is sometimes down, and may keep silent about an edit of what it knows."""
        known = earlier_findings(asked)
        if self.chance.random() < 0.1:
            return error(403, "No")
        repeats = {"repeats": known[0]["id"]} if known else {}
        if known and known[0]["state"] == "open" and self.log[-1] == "edit" and self.chance.random() < 0.5:
            return submit()
        lines = (line for line in added_lines(asked.prompt) if "BUG" in line[2])
        return submit(*(finding(*line, title=self.chance.choice(TITLES), **repeats) for line in lines))

    def verify(self, asked):
        numbers = re.findall(r"^## Finding (\d+)", asked.prompt, re.MULTILINE)
        return call("submit_verdicts", verdicts=[{"finding": int(n), "keep": bool(self.bug)} for n in numbers])


@pytest.mark.parametrize("seed", range(HISTORIES))
async def test_while_the_bug_is_there_the_check_is_never_green_and_it_has_one_thread(shop, seed):
    story = Story(shop, random.Random(seed))
    shop.settings["fail_on"] = "major"
    shop.answers(review=story.review, verify=story.verify)
    story.begin()

    for _ in range(STEPS):
        receipt = await shop.review(story.pull)
        story.threads |= set(story.pull.threads)

        assert len(story.threads) <= 1, story.log
        assert not (story.bug and story.is_green), story.log
        if receipt.status == "complete":
            assert len(receipt.findings) == bool(story.bug), story.log
            assert len(story.threads) == 1 or not story.bug, story.log
        for _ in range(story.chance.choice([1, 1, 2])):
            story.act()
