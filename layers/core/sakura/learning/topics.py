"""What a closed pull request may teach: each thing that maintainers talked about, with the code in question."""

from sakura.learning.fixes import Fix
from sakura.records import Record
from sakura.records.review import Finding
from sakura.review.threads.remarks import Remark, fingerprint


class Topic(Record):
    remarks: tuple[Remark, ...]

    @property
    def key(self) -> str:
        return fingerprint(self.remarks)

    @property
    def urls(self) -> list[str]:
        return [remark.url for remark in self.remarks]


class Correction(Topic):
    """A reviewer pointed out what Sakura had not, and the code changed."""

    commit: str
    path: str = ""
    """The file that the comment is on. Empty for a review's body."""
    line: int | None = None
    """In that file, at `commit`."""
    code: str = ""
    """The end of the hunk that the comment is on."""
    fixes: tuple[Fix, ...]

    @property
    def files(self) -> list[str]:
        """The files that were criticised."""
        return [self.path] if self.path else [fix.path for fix in self.fixes]


class Dispute(Topic):
    """Maintainers replied to a finding, and it was not simply fixed."""

    finding: Finding
    dismissed: bool
    """As far as is known before a model reads the replies."""
    thumbed_down: bool

    @property
    def settled(self) -> bool:
        """Whether a model could add nothing: it is dismissed for certain, and a critical finding is never withheld."""
        return self.thumbed_down and self.finding.severity == "critical" and not self.finding.memory
