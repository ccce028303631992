"""The rules that set a changed file aside before anyone reads it."""

from collections.abc import Callable
from dataclasses import dataclass

from sakura.change import kinds
from sakura.change.attributes import Attributes
from sakura.ports.files import MEMORY_FOLDER, TreeFile
from sakura.records.forge import ChangedFile
from sakura.text.secret_files import is_secret_file
from sakura.text.translation import Speaker


@dataclass(frozen=True)
class Rules:
    ignored: Callable[[str], bool]
    attributes: Attributes
    """As the base has them, so that a change cannot excuse its own files."""
    say: Speaker

    def reason_to_skip(self, file: ChangedFile, old: TreeFile | None, new: TreeFile | None) -> str | None:
        say = self.say
        if file.path.startswith(MEMORY_FOLDER):
            return say("Sakura's own memory and settings")
        if name := file.filter or self.attributes.closed_filter(file.path):
            return say("under the git filter {name}, so it is never opened", name=name)
        if is_secret_file(file.path) or is_secret_file(file.old_path or ""):
            return say("a file of secrets by its name, so it is never opened")
        if self.ignored(file.path):
            return say("ignored by ignore_paths")
        # Moving a source file to a path that is never read does not hide what was done to it on the way.
        if (reason := self._not_ours(file.path)) and self._not_ours(file.old_path or file.path):
            return reason
        return self._nothing_to_read(file, old, new)

    def is_only_generated(self, path: str, reason: str | None) -> bool:
        """Say whether a file is skipped merely as a tool's output, so that a digest of it may still be read."""
        vendored = self.attributes.marks(path).get("vendored", kinds.is_vendored(path))
        return reason is not None and reason == self._not_ours(path) and not vendored

    def _not_ours(self, path: str) -> str | None:
        say = self.say
        marks = self.attributes.marks(path)
        if marks.get("generated"):
            return say("generated (linguist-generated in .gitattributes)")
        if marks.get("vendored"):
            return say("vendored (linguist-vendored in .gitattributes)")
        if "vendored" not in marks and kinds.is_vendored(path):
            return say("vendored")
        if "generated" not in marks and kinds.is_lock_file(path):
            return say("lock file")
        if "generated" not in marks and kinds.is_generated(path):
            return say("generated")
        return None

    def _nothing_to_read(self, file: ChangedFile, old: TreeFile | None, new: TreeFile | None) -> str | None:
        say = self.say
        sides = [side for side in (old, new) if side]
        if sides and all(side.mode in ("submodule", "symlink") for side in sides):
            return say("submodule") if sides[-1].mode == "submodule" else say("symbolic link")
        if file.patch:
            return None
        if old and new and old.blob == new.blob:
            if file.old_path:
                return say("renamed from {path}, with nothing to read", path=file.old_path)
            return say("only its mode changed, so there is nothing to read")
        if sides and not any(side.size for side in sides):
            return say("empty, so there is nothing to read")
        return say("binary") if kinds.has_binary_name(file.path) else None
