"""A model that reads its answers from the script. It also answers for whatever a visitor starts in the console."""

from collections.abc import Sequence
from dataclasses import dataclass

from tests.fakes.model import ModelCall, call, error
from tests.scenarios.reviewer import verdicts

from .script import Finding, Pull, Repository, Scene


@dataclass
class ScriptedModel:
    script: Sequence[Repository]
    playing: bool = True
    """Scripted failures end with the play."""

    def __call__(self, asked: ModelCall) -> object:
        if "report_ready" in asked.tools:
            return call("report_ready", ready=True)
        if asked.results:
            return "Done."
        pull = _meant(asked, [pull for each in self.script for pull in (*each.pulls, each.encore) if pull])
        issue = _meant(asked, [issue for repository in self.script for issue in repository.issues])
        match asked.task:
            case "review" if pull:
                return self._review(asked, pull)
            case "verify":
                return verdicts(asked, reason="The script says so.")
            case "summary" if pull:
                return pull.summary
            case "issue" if issue:
                return call("submit_analysis", **issue.analysis)
            case "reflection":
                return f"## Lessons (scripted)\n{pull.lesson if pull else 'Nothing new.'}"
            case "reply":
                return "Understood. (This answer is scripted.)"
        return self._memory_work(asked)

    def _review(self, asked: ModelCall, pull: Pull) -> object:
        if pull.fails and self.playing:
            return error(429, "A scripted failure: the balance is empty. Retry will work.", "insufficient_quota")
        claims = [_claim(finding, pull) for finding in pull.findings if finding.quote in asked.prompt]
        return call("submit_review", summary=pull.summary, findings=claims)

    def _memory_work(self, asked: ModelCall) -> object:
        named = (repository for repository in self.script if f"# {repository.name.capitalize()}" in asked.prompt)
        repository = next(named, self.script[0])
        match asked.task:
            case "init":
                return repository.overview
            case "consolidation" if "update `memory.md`" in asked.prompt:
                return call("write_file", path="memory.md", content=repository.lessons)
            case "consolidation":
                return "UNCHANGED"
            case "learn" if lessons := self._lessons(asked):
                return lessons
            case "extraction":
                return call("write_file", path="rules/from-reviews.md", content=repository.lessons)
        return "Nothing to change."

    def _lessons(self, asked: ModelCall) -> list[object]:
        findings = (finding for repository in self.script for pull in repository.pulls for finding in pull.findings)
        return [call("save_memory", **each.entry) for each in findings if each.entry and each.reply in asked.prompt]


def _meant[S: Scene](asked: ModelCall, scenes: Sequence[S]) -> S | None:
    return next((scene for scene in scenes if scene.label in asked.prompt), None)


def _claim(finding: Finding, pull: Pull) -> dict[str, object]:
    line = pull.files[finding.path].partition(finding.quote)[0].count("\n") + 1
    return finding.model_dump(exclude={"fate", "reply", "entry"}, exclude_none=True) | {"line": line}
