"""Settings, accounts and their keys, and the audit log."""

from datetime import timedelta

import pytest

from sakura.ports.snapshots import HeldSnapshot
from sakura.records import now
from sakura.settings.keys import all_keys
from sakura.settings.layers import Layers
from sakura.storage import audit
from tests.fakes.model import FakeModel, call
from tests.fakes.providers import Anthropic
from tests.scenarios.console import KEY, wait_for


def change(console, changes):
    return console.call("PUT", "settings", {"revision": console.get("settings")["revision"], "changes": changes})


def in_effect(console):
    return Layers(wait_for(console.deployment.settings()).values).without_repository().settings


def try_connection(console, role="main", **changes):
    return console.call("POST", "connection-test", {"role": role, "changes": {"model": "large"} | changes})


def test_every_setting_is_described_and_the_memory_settings_stand_together(console):
    described = console.get("settings")["settings"]
    assert [setting["key"] for setting in described] == [key.name for key in all_keys()]
    assert all(setting["help"] for setting in described)
    assert all((setting["section"] == "memory") == ("sakura_memory" in setting["key"]) for setting in described)


def test_a_change_is_read_as_people_type_it_and_audited_with_before_and_after(console):
    wait_for(console.deployment.save_settings({"sakura_memory": {"enabled": False}}, over=0))
    change(console, {"daily_tokens": "5,000", "models.gpt-4.1.input_price": 2, "sakura_memory.enabled": None})
    settings = in_effect(console)
    assert (settings.daily_tokens, settings.models["gpt-4.1"].input_price) == (5000, 2)
    assert settings.sakura_memory.enabled
    [record] = console.get("audit")["records"]
    assert [tuple(each.values()) for each in record["changes"]] == [
        ("daily_tokens", 20_000_000, 5000),
        ("models.gpt-4.1.input_price", None, 2),
        ("sakura_memory.enabled", False, True),
    ]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"max_inline_comments": -1}, "max_inline_comments takes a whole number"),
        ({"min_severty": "major"}, "min_severity"),
        ({"models.large.account": "nobody"}, "no account named nobody"),
        ({"ignore_paths": ["a" * 100] * 600}, "50,000 bytes"),
    ],
)
def test_one_wrong_setting_is_named_and_nothing_is_saved(console, changes, named):
    answer = change(console, {"review_drafts": True} | changes)
    assert answer.status_code == 422 and named in answer.json()["message"]
    assert not in_effect(console).review_drafts


def test_settings_that_someone_else_changed_meanwhile_are_not_overwritten(console):
    change(console, {"min_severity": "major"})
    late = console.call("PUT", "settings", {"revision": 0, "changes": {"min_severity": "critical"}})
    assert late.status_code == 409 and in_effect(console).min_severity == "major"


def test_a_key_is_in_no_answer_log_or_record(console, capfd, caplog):
    secret, url = "a-new-secret", console.model.url
    answers = [
        console.call("PUT", "accounts/default", {"base_url": url, "api_key": secret}),
        console.call("PUT", "accounts/default", {"base_url": url, "api_key": secret * 500}),
        console.call("PUT", "accounts/default", {"base_url": url, "apikey": secret}),
        console.call("PUT", "accounts/default", {"base_url": secret, "api_key": secret}),
        console.call("PUT", "accounts/default", {"base_url": f"{url}?key={secret}", "api_key": secret}),
        console.call("PUT", "accounts/default", f'{{"api_key": "{secret}"'),
        try_connection(console),
        *(console.call("GET", route) for route in ("accounts", "settings", "audit")),
    ]
    assert [answer.status_code for answer in answers] == [200, 422, 422, 422, 422, 422, 200, 200, 200, 200]
    seen = "".join([*(answer.text for answer in answers), *capfd.readouterr(), caplog.text])
    seen += str(console.deployment.state.items)
    assert secret not in seen and KEY not in seen
    assert wait_for(console.deployment.accounts())["default"].api_key.get_secret_value() == secret


def test_a_stored_key_does_not_follow_its_account_to_a_new_endpoint(console):
    with FakeModel() as other:
        assert console.call("PUT", "accounts/default", {"base_url": other.url}).status_code == 422
        assert console.call("PUT", "accounts/default", {}).status_code == 422
        kept = console.call("PUT", "accounts/default", {"base_url": f"{console.model.url}/"})
        assert kept.json()["accounts"][0]["has_key"]
        console.call("PUT", "accounts/default", {"base_url": other.url, "api_key": ""})
        try_connection(console)
    [request] = other.requests
    assert KEY not in str(request.headers)


def test_an_account_cannot_be_deleted_while_a_model_uses_it(console):
    console.call("PUT", "accounts/local", {"base_url": console.model.url})
    change(console, {"models.small.account": "local"})
    assert "small" in console.call("DELETE", "accounts/local").json()["message"]
    change(console, {"models.small.account": None})
    assert [account["name"] for account in console.call("DELETE", "accounts/local").json()["accounts"]] == ["default"]


def test_a_connection_is_good_only_if_the_model_calls_a_tool(console):
    assert "called no tool" in try_connection(console).json()["message"]
    console.model.respond = lambda asked: call(*asked.tools, ready=True)
    probe = try_connection(console, "summary", summary_model="small").json()
    assert probe["ok"] and probe["model"] == console.model.calls[-1].model == "small"
    assert in_effect(console).summary_model is None


def test_a_connection_test_says_what_is_missing_or_refused(console):
    assert try_connection(console, "embedding").json()["message"] == "No model is set for this role."
    assert "dimensions" in try_connection(console, "embedding", embedding_model="vectors").json()["message"]
    console.model.key = "another"
    assert "refused the API key" in try_connection(console).json()["message"]


def test_the_audit_log_is_paged_across_months_without_a_gap(console):
    moments = [now() - timedelta(days=5 * ago) for ago in range(60)]
    for at in moments:
        record = audit.Audited(at=at, who="admin", action="job.start", subject=at.isoformat())
        wait_for(console.deployment.store().put(record.key, record))
    pages = [console.get("audit")]
    while older := pages[-1]["older"]:
        pages.append(console.get("audit", before=older))
    assert [record["subject"] for page in pages for record in page["records"]] == [at.isoformat() for at in moments]
    assert len(pages) == 3


def test_the_record_of_a_long_file_keeps_the_part_that_changed():
    start = "A line.\n" * 10_000
    kept = audit.text_difference("a.md", f"{start}Old\n{start}", f"{start}New\n{start}")
    assert "Old" in kept.before and "New" in kept.after and len(kept.after) <= audit.EXCERPT_CHARS + 1


def test_claude_finds_an_anthropic_account_whose_headers_are_secrets(console):
    with Anthropic(lambda _: call("report_ready", ready=True), key=KEY) as claude:
        form = {"provider": "anthropic", "base_url": claude.root, "api_key": KEY, "headers": {"X-Team": " hunter2"}}
        console.call("PUT", "accounts/anthropic", form)
        kept = console.call("PUT", "accounts/anthropic", {"base_url": claude.root})
        probe = try_connection(console, model=claude.model).json()
    line = kept.json()["accounts"][1]
    assert (line["provider"], line["header_names"]) == ("anthropic", ["X-Team"])
    assert (probe["ok"], probe["account"], claude.requests[0].headers["X-Team"]) == (True, "anthropic", "hunter2")

    wrong = [
        {"base_url": console.model.url, "api_key": ""},
        {"base_url": claude.root, "provider": "openai", "headers": {}},
        {"base_url": claude.root, "headers": {"X-Team": "hunter2\r\nHost: x"}},
        {"base_url": claude.root, "headers": {"X-Team": "hunter2" * 600}},
    ]
    refused = [console.call("PUT", "accounts/anthropic", each) for each in wrong]
    assert [answer.status_code for answer in refused] == [422] * 4
    assert "hunter2" not in "".join(answer.text for answer in (kept, *refused, console.call("GET", "audit")))
    change(console, {"model": claude.model})
    assert claude.model in console.call("DELETE", "accounts/anthropic").json()["message"]


def test_an_azure_endpoint_keeps_its_version_and_extra_body_is_typed_as_text(console):
    url = "https://acme.invalid/openai/deployments/large?api-version=2024-10-21"
    assert console.call("PUT", "accounts/azure", {"base_url": url}).json()["accounts"][1]["base_url"] == url
    change(console, {"models.gpt-5.4.extra_body": '{"reasoning": {"summary": "auto"}, "store": null}'})
    assert in_effect(console).models["gpt-5.4"].extra_body == {"reasoning": {"summary": "auto"}, "store": None}
    assert "a JSON object" in change(console, {"extra_body": "flex"}).json()["message"]


def test_a_key_of_spaces_is_no_key_and_an_account_is_neither_replaced_nor_revived_by_mistake(console):
    form = {"base_url": console.model.url, "api_key": " "}
    assert console.call("PUT", "accounts/default", form).json()["accounts"][0]["has_key"]
    tries = [("team", False), ("team", True), ("team", True), ("default", True), ("team", False)]
    statuses = [console.call("PUT", f"accounts/{name}", form | {"new": new}).status_code for name, new in tries]
    assert statuses == [409, 200, 409, 409, 200]


@pytest.mark.parametrize("line", ["max_task_tokens: 20.000", "max_task_tokens: 2.000.000", "ignore_paths: a, b"])
def test_a_text_reads_the_same_in_the_console_as_in_the_settings_file(console, line):
    key, text = line.split(": ")
    change(console, {key: text})
    in_file = wait_for(Layers().resolve(HeldSnapshot({".sakura/config.yml": line}))).settings
    assert getattr(in_effect(console), key) == getattr(in_file, key) in (20_000, 2_000_000, ("a", "b"))
