"""Every setting, with its default and its help text. Settings are frozen, and passed as an argument."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, SecretStr

from sakura.records.review import Severity
from sakura.text.translation import Speaker

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
ProviderName = Literal["openai", "anthropic", "bedrock"]


class Group(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Account(Group):
    """Where models are served. It comes from the environment or the secret store, never from a file."""

    base_url: str | None = None
    api_key: SecretStr | None = None
    provider: ProviderName = "openai"
    """`openai` stands for every server that is compatible with OpenAI's."""
    headers: dict[str, SecretStr] = Field(default_factory=dict)

    def __hash__(self) -> int:
        return hash((self.base_url, self.api_key, self.provider, *self.headers.items()))


class ModelSettings(Group):
    account: str = Field("default", description="The account (endpoint and key) that serves this model.")
    api: Literal["chat", "responses", "anthropic"] | None = Field(
        None, description="Chat Completions, Responses or Anthropic's Messages. Unset: by the account and the name."
    )
    context_window_tokens: int | None = Field(None, ge=2048, description="This model's context window.")
    max_output_tokens: int | None = Field(None, ge=256, description="This model's cap on one answer.")
    input_price: float | None = Field(None, ge=0, description="US dollars per million input tokens.")
    cached_price: float | None = Field(None, ge=0, description="US dollars per million cached input tokens.")
    output_price: float | None = Field(None, ge=0, description="US dollars per million output tokens.")
    reasoning_effort: Effort | None = Field(None, description="How hard this model thinks.")
    temperature: float | None = Field(None, ge=0, le=2, description="This model's sampling temperature.")
    extra_body: dict[str, JsonValue] | None = Field(None, description="Fields to add to this model's requests.")


class ReflectionSettings(Group):
    enabled: bool = Field(True, description="Write a reflection after each review.")
    commit: Literal["each", "batched"] = Field(
        "each", description="Commit each reflection, or keep them for the next consolidation's commit."
    )


class IssueReflectionSettings(Group):
    enabled: bool = Field(True, description="Write a reflection after each issue analysis.")


class ConsolidationSettings(Group):
    enabled: bool = Field(True, description="Fold reflections into SAKURA.md and memory.md.")
    interval: int = Field(5, ge=1, description="Reflections between two consolidations.")
    max_sakura_chars: int = Field(3000, ge=200, description="The most characters in SAKURA.md.")
    max_memory_chars: int = Field(2000, ge=200, description="The most characters in memory.md.")
    partial_commit: bool = Field(True, description="Commit one file even if updating the other failed.")


class InitializationSettings(Group):
    auto_init: bool = Field(True, description="Create .sakura/ at the first review, not the first reflection.")


class DirectorySettings(Group):
    auto_create_subdirs: bool = Field(True, description="Create rules/, docs/ and plans/ with .sakura/.")


class ExtractionSettings(Group):
    enabled: bool = Field(True, description="Turn reflections into documents in rules/, docs/ and plans/.")
    min_reflections: int = Field(15, ge=1, description="Reflections between two extractions.")


class EntrySettings(Group):
    max_per_category: int = Field(50, ge=1, description="The most entries in one category.")
    min_confidence: float = Field(0.3, ge=0, le=1, description="Entries under this reach no prompt.")
    max_prompt_chars: int = Field(8000, ge=0, description="The most characters of entries in one prompt.")


class LearningSettings(Group):
    enabled: bool = Field(True, description="Learn from dismissals and reviewers when a pull request closes.")


class MemorySettings(Group):
    enabled: bool = Field(True, description="Read and write .sakura/ memory. Switching off deletes nothing.")
    commit_mode: Literal["direct", "pull_request"] = Field(
        "direct", description="Commit to the default branch, or keep one pull request from sakura/memory."
    )
    initialization: InitializationSettings = InitializationSettings()
    directory_convention: DirectorySettings = DirectorySettings()
    reflection: ReflectionSettings = ReflectionSettings()
    issue_reflection: IssueReflectionSettings = IssueReflectionSettings()
    consolidation: ConsolidationSettings = ConsolidationSettings()
    knowledge_extraction: ExtractionSettings = ExtractionSettings()
    entries: EntrySettings = EntrySettings()
    learning: LearningSettings = LearningSettings()


class Settings(Group):
    model: str | None = Field(None, description="The main role: review, verification, issue analysis.")
    summary_model: str | None = Field(
        None, description="The summary role: summary, AI graph, compression, memory. Unset: the main model."
    )
    embedding_model: str | None = Field(None, description="Vectors for search. Unset: keywords alone.")
    models: dict[str, ModelSettings] = Field(default_factory=dict, description="Settings by model name.")

    enable_auto_review: bool = Field(True, description="Review a pull request when it opens and on each push.")
    review_drafts: bool = Field(False, description="Review drafts too.")
    review_bots: tuple[str, ...] = Field(
        (), description="Bots whose pull requests are reviewed, as in dependabot[bot]."
    )
    ignore_labels: tuple[str, ...] = Field(
        (), description="Skip a pull request with one of these labels, until someone asks."
    )
    ignore_authors: tuple[str, ...] = Field(
        (), description="Skip the pull requests of these logins, until someone asks."
    )
    ignore_titles: tuple[str, ...] = Field(
        (), description="Skip a pull request whose title holds one of these, in any case."
    )
    ignore_base_branches: tuple[str, ...] = Field(
        (), description="Skip a pull request into a branch that matches one of these globs."
    )
    enable_issue_analysis: bool = Field(True, description="Analyse each new issue.")
    enable_pr_summary: bool = Field(False, description="Keep a summary in the pull request's description.")
    enable_pr_dependency_graph: bool = Field(False, description="Keep an import graph in the description.")
    pr_dependency_graph_mode: Literal["static", "ai"] = Field(
        "static", description="Imports alone, or with the links that a model finds as well."
    )
    pr_dependency_graph_max_nodes: int = Field(25, ge=1, description="The most files drawn in the graph.")
    pr_dependency_graph_max_files: int = Field(50, ge=1, description="The most changed files it considers.")

    context_window_tokens: int | None = Field(
        None, ge=2048, description="The context window. Unset: by the model's name, else 128,000."
    )
    max_output_tokens: int | None = Field(
        None, ge=256, description="The cap on one answer. Unset: by the model's name, else 32,768."
    )
    reasoning_effort: Effort | None = Field(
        None, description="How hard models think. Unset: medium for a review, else as the model likes."
    )
    temperature: float | None = Field(None, ge=0, le=2, description="The sampling temperature. Unset: the model's.")
    extra_body: dict[str, JsonValue] | None = Field(None, description="Fields to add to every request to a model.")
    max_concurrent_requests: int | None = Field(
        None, ge=1, description="Requests to one account at a time. Unset: 16, or 1 for Ollama on this machine."
    )
    enable_context_compression: bool = Field(True, description="Summarise a tool loop's history when it grows.")
    context_compression_threshold: float = Field(
        0.85, gt=0, le=1, description="The share of the window at which history is compressed."
    )
    ai_api_timeout_seconds: float = Field(600, gt=0, description="One model request, by the wall clock.")
    ai_api_idle_timeout_seconds: float = Field(300, gt=0, description="The longest silence within a model request.")
    ai_api_total_timeout_seconds: float = Field(900, gt=0, description="One model request with its retries.")
    task_timeout_seconds: float = Field(1800, gt=0, description="The model's time in a whole run.")
    max_task_tokens: int = Field(2_000_000, ge=1, description="The model's tokens in a whole run.")
    max_review_batches: int = Field(16, ge=1, description="Past this, the model pulls diffs from a file list.")

    review_effort: Literal["quick", "standard", "deep"] = Field(
        "standard", description="Quick: one call a batch, no tools, no second look. Deep: a second round of reading."
    )
    verify_findings: bool = Field(True, description="Have a second call try to refute each finding.")
    max_inline_comments: int = Field(10, ge=0, description="Findings past this go in the review's body.")
    min_severity: Severity = Field("minor", description="Findings under this are left out.")
    fail_on: Severity | Literal["none"] = Field("none", description="An open finding this grave fails the check.")
    ignore_paths: tuple[str, ...] = Field((), description="Files to skip, in the patterns of .gitignore.")
    extends: str | None = Field(
        None, description="OWNER/REPO of the same owner, whose entries, rules and settings apply under these."
    )
    scan_secrets: bool = Field(True, description="Report credentials in a change, and mask them for the model.")
    output_language: str = Field("en", description="The language of everything Sakura writes, as in zh-CN.")

    allowed_accounts: tuple[str, ...] = Field(
        (), description="The owners of installations that are served. Unset: the App's owner."
    )
    daily_reviews_per_repo: int = Field(200, ge=0, description="Reviews of one repository in a UTC day.")
    daily_tokens: int = Field(20_000_000, ge=0, description="The deployment's tokens in a UTC day, all tasks.")
    outsider_quota_share: float = Field(
        0.2, ge=0, le=1, description="The share of each quota open to authors without write access."
    )

    sakura_memory: MemorySettings = MemorySettings()

    @property
    def second_look(self) -> bool:
        """Whether findings go through the triage."""
        return self.verify_findings and self.review_effort != "quick"

    @property
    def say(self) -> Speaker:
        return Speaker(self.output_language)
