"""What each kind of job does. After a change, `infra/state_machines.py` writes the state machines again."""

from dataclasses import dataclass
from typing import Literal

from sakura.issues.steps import analyse, publish_analysis, say_failure
from sakura.jobs.flow import Flow, ForEachBatch, If, InOrder, SideBySide, Step, StepFunction, steps_in
from sakura.learning import steps as memory
from sakura.learning.backlog import make_up, teach
from sakura.learning.initialise import start_folder
from sakura.learning.reflect import reflect_if_merged, reflect_on_run
from sakura.learning.steps import reported
from sakura.learning.tidy import tidy
from sakura.records.runs import Job, JobKind
from sakura.review.description.describe import describe, draw_graph, summarise
from sakura.review.merge_group import pass_merge_group
from sakura.review.prepare import prepare
from sakura.review.publish import publish
from sakura.review.read import review_batch
from sakura.review.talk.dismiss import dismiss
from sakura.review.talk.questions import answer_question
from sakura.review.talk.steps import acknowledge, give_help, pause
from sakura.review.threads.recount import recount
from sakura.review.threads.replies import reply
from sakura.review.triage import triage
from sakura.review.watch import watch_for_pushes

type Machine = Literal["pull_request", "issue", "memory"]


@dataclass(frozen=True)
class Row:
    machine: Machine
    """The state machine that runs it in the cloud."""
    flow: Flow
    watch: StepFunction | None = None
    """Runs beside the steps where no webhook would stop them, and raises Superseded."""
    clean_up: StepFunction | None = None
    """Runs if the job breaks off."""


def memory_job(
    *tasks: memory.Work,
    lock: StepFunction = memory.begin,
    stages: tuple[Step, ...] = (),
    index: StepFunction = memory.index_if_changed,
) -> Row:
    """Make the row of a job that changes `.sakura/`. It holds the repository's memory lease from start to end."""
    steps = Step("lock_memory", lock), Step("reflect", memory.doing(*tasks)), *stages, Step("index", index)
    return Row("memory", InOrder(*steps, Step("unlock_memory", memory.end)), clean_up=memory.release)


_FINDINGS = InOrder(
    ForEachBatch("review", review_batch, optional=True),  # the files of a failed batch are listed as unread
    Step("triage", triage, optional=True),  # and so are those whose findings it did not judge
    Step("publish", publish, waits_for=("summary", "graph")),
)
_DESCRIPTION = InOrder(
    SideBySide(
        If("summary", Step("summary", summarise, optional=True)),
        If("graph", Step("graph", draw_graph, optional=True)),
    ),
    Step("describe", describe, optional=True, waits_for=("triage",)),
)
_REVIEW = InOrder(Step("prepare", prepare), If("go", SideBySide(_FINDINGS, If("describe", _DESCRIPTION))))
_CONSOLIDATE, _EXTRACT = _STAGES = Step("consolidate", memory.consolidate), Step("extract", memory.extract)

JOBS: dict[JobKind, Row] = {
    "review": Row("pull_request", _REVIEW, watch=watch_for_pushes),
    "recount": Row("pull_request", Step("prepare", recount)),
    "reply": Row("pull_request", Step("reply", reply)),
    "acknowledge": Row("pull_request", Step("reply", acknowledge)),
    "question": Row("pull_request", Step("reply", answer_question)),
    "help": Row("pull_request", Step("reply", give_help)),
    "pause": Row("pull_request", Step("reply", pause)),
    "dismiss": Row("pull_request", Step("reply", dismiss)),
    "merge_group": Row("pull_request", Step("merge_group", pass_merge_group)),
    "issue": Row(
        "issue", InOrder(Step("analyse", analyse), Step("publish_analysis", publish_analysis)), clean_up=say_failure
    ),
    "reflect": memory_job(memory.start_if_automatic, reported("Reflection", reflect_on_run), make_up, stages=_STAGES),
    # These two are the first to come once a frozen memory pull request is merged, so they too do what is due.
    "closed": memory_job(
        reported("Reflection", reflect_if_merged), reported("Learning", teach), make_up, stages=_STAGES
    ),
    "index": memory_job(stages=_STAGES, index=memory.index),
    "init": memory_job(reported("Initialisation", start_folder)),
    "remember": memory_job(reported("Learning", teach)),
    "forget": memory_job(reported("Learning", teach)),
    "tidy": memory_job(reported("Tidying", tidy), lock=memory.begin_if_tidy_is_due),
    "consolidate": memory_job(stages=(_CONSOLIDATE,)),
    "extract": memory_job(stages=(_EXTRACT,)),
}


def steps_of(job: Job) -> dict[str, Step]:
    return {step.name: step for step in steps_in(JOBS[job.kind].flow)}
