import pytest

from sakura.errors import InputError
from sakura.ports.snapshots import HeldSnapshot
from sakura.settings import Settings
from sakura.settings.keys import all_keys, flatten
from sakura.settings.layers import MAX_WARNINGS, Layers


async def resolved(config, layers=None, name=".sakura/config.yml"):
    return await (layers or Layers()).resolve(HeldSnapshot({name: config}))


def with_sets(*sets):
    return Layers.from_environment(sets).without_repository()


async def test_later_layers_win_and_each_value_knows_its_origin():
    layers = Layers(
        environment={"SAKURA_MODEL": "small"},
        deployment={"max_inline_comments": 1, "max_review_batches": 1, "daily_tokens": 1},
        overrides={"max_inline_comments": 3},
    )
    settings, origins, warnings = await resolved("max_inline_comments: 2\nmax_review_batches: 2", layers)
    assert (settings.max_inline_comments, settings.max_review_batches, settings.daily_tokens) == (3, 2, 1)
    assert origins == {
        "model": "environment (SAKURA_MODEL)",
        "daily_tokens": "deployment",
        "max_review_batches": "repository (.sakura/config.yml)",
        "max_inline_comments": "--set",
    }
    assert warnings == ()


def test_every_key_takes_its_own_default():
    defaults = flatten(Settings().model_dump(mode="json"))
    assert list(defaults) == [key.name for key in all_keys()]
    settings, _, warnings = Layers(defaults).without_repository()
    assert (settings, warnings) == (Settings(), ())


@pytest.mark.parametrize(
    "config",
    [
        "sakura_memory:\n  consolidation:\n    interval: 7",
        "sakura_memory.consolidation.interval: 7",
        "sakura_memory:\n  consolidation.interval: '7'",
        "context_enhancement:\n  sakura_memory: {consolidation: {interval: 7}}",
        "strategy.context_enhancement.sakura_memory.consolidation.interval: 7",
        "Sakura-Memory:\r\n\tCONSOLIDATION:\r\n\t\tInterval: 7.0\r\n",
        "sakuraMemory.consolidation.interval: 7".encode("utf-16"),
        "sakura_memory.consolidation.interval: 7".encode("utf-8-sig"),
    ],
)
async def test_a_key_may_be_spelt_and_saved_in_many_ways(config):
    settings, _, warnings = await resolved(config)
    assert (settings.sakura_memory.consolidation.interval, warnings) == (7, ())


@pytest.mark.parametrize(
    ("key", "written", "meant"),
    [
        ("context_compression_threshold", '"0,9"', 0.9),
        ("context_compression_threshold", "90%", 0.9),
        ("context_window_tokens", "128,000", 128_000),
        ("task_timeout_seconds", "1,500", 1500),
        ("review_drafts", '"Yes"', True),
        ("min_severity", "Major", "major"),
        ("fail_on", "off", "none"),
        ("ignore_paths", "docs/**", ("docs/**",)),
        ("ignore_paths", "*.md, my docs/", ("*.md", "my docs/")),
        ("ignore_paths", "[*.md, 2024]", ("*.md", "2024")),
        ("output_language", "“zh-CN”", "zh-CN"),
    ],
)
async def test_a_value_reads_as_it_was_meant_in_a_file_and_on_the_command_line(key, written, meant):
    assert getattr((await resolved(f"{key}: {written}")).settings, key) == meant
    assert getattr(with_sets(f"{key}={written}").settings, key) == meant


def test_a_models_name_keeps_its_dots_and_case():
    sets = ("models.Qwen/Qwen2.5:7b.input_price=0,5", "models={gpt-4.1: {API: Responses}}", "model=4.1")
    settings = with_sets(*sets).settings
    assert (settings.models["Qwen/Qwen2.5:7b"].input_price, settings.models["gpt-4.1"].api) == (0.5, "responses")
    assert settings.model == "4.1"


def test_the_models_come_from_the_environment_unless_they_are_set(monkeypatch):
    for name, value in {"MODEL": "main", "SUMMARY_MODEL": "small", "EMBEDDING_MODEL": " "}.items():
        monkeypatch.setenv(f"SAKURA_{name}", value)
    settings = with_sets("model=").settings
    assert (settings.model, settings.summary_model, settings.embedding_model) == (None, "small", None)


async def test_a_bad_value_and_a_misspelt_key_are_named_and_the_good_key_holds():
    settings, _, warnings = await resolved("ignore_paths: [docs/]\nmin_severity: huge\nreview_draft: true")
    assert settings == Settings(ignore_paths=("docs/",))
    assert [warning.partition(": ")[2] for warning in warnings] == [
        "min_severity takes one of critical, major, minor, suggestion, not 'huge'",
        "unknown key review_draft; the nearest is review_drafts",
    ]


async def test_a_line_that_is_not_yaml_loses_only_its_own_key():
    settings, _, (warning,) = await resolved("# ours\nreview_drafts: true\nignore_paths: [a, b\nfail_on: major\n")
    assert settings == Settings(review_drafts=True, fail_on="major")
    assert "line 3" in warning
    assert "ignore_paths" in warning


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("- a list", "key: value"),
        ("a: " + "[" * 99, "nested"),
        ("#" * 500_000, "longer than"),
        ("sakura_memory: false", "the nearest is sakura_memory.enabled"),
        ("commit_mode: direct", "the nearest is sakura_memory.commit_mode"),
    ],
    ids=lambda text: text[:20],
)
async def test_a_file_that_cannot_be_used_leaves_the_defaults_and_says_why(config, cause):
    settings, _, (warning,) = await resolved(config)
    assert settings == Settings()
    assert cause in warning


async def test_a_flood_of_mistakes_makes_few_warnings():
    assert len((await resolved("".join(f"key{n}: 1\n" for n in range(2000)))).warnings) == MAX_WARNINGS + 1


async def test_a_key_left_blank_changes_nothing():
    settings, _, warnings = await resolved("review_drafts:\nsakura_memory:\n", Layers({"review_drafts": True}))
    assert (settings.review_drafts, warnings) == (True, ())


@pytest.mark.parametrize(
    "key",
    [
        *("model", "Summary-Model", "embedding_model", "models.big.account", "models.big.input_price"),
        *("allowed_accounts", "daily_tokens", "daily_reviews_per_repo", "outsider_quota_share"),
        *("OPENAI_BASE_URL", "openai_api_key", "models.big.base_url", "github_token"),
    ],
)
async def test_a_repository_cannot_choose_what_the_deployment_pays_for(key):
    settings, _, (warning,) = await resolved(f"{key}: 0.125")
    assert settings == Settings()
    assert "a repository cannot set" in warning
    assert "0.125" not in warning


@pytest.mark.parametrize("name", [".sakura/config.yaml", ".sakura/Config.YML"])
async def test_the_file_may_have_another_usual_name(name):
    assert (await resolved("review_drafts: true", name=name)).settings.review_drafts


async def test_of_two_files_the_one_that_is_not_read_is_named():
    snapshot = HeldSnapshot({".sakura/config.yaml": "fail_on: minor", ".sakura/config.yml": "fail_on: major"})
    settings, _, (warning,) = await Layers().resolve(snapshot)
    assert (settings.fail_on, warning.partition(":")[0]) == ("major", ".sakura/config.yaml")


async def test_one_repositorys_settings_do_not_reach_the_next():
    layers = Layers()
    await resolved("ignore_paths: docs/\nmodels.big.api: responses", layers)
    assert (await layers.resolve(HeldSnapshot({}))).settings == Settings()


async def test_warnings_are_in_the_language_that_the_file_asks_for():
    assert "未知的设置项 revew_drafts" in (await resolved("revew_drafts: true\noutput_language: zh-CN")).warnings[0]


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("max_inline_comments=many", r"max_inline_comments takes a whole number \(≥ 0\), not 'many'"),
        ("max_inline_comments=true", "takes a whole number"),
        ("max_inline_comments=2.5", "takes a whole number"),
        ("max_inline_comments=", "takes a whole number"),
        ("context_compression_threshold=85", r"a number \(> 0, ≤ 1\)"),
        ("ai_api_timeout_seconds=.inf", "takes a number"),
        ("models.big.input_price=1,250", "input_price takes a number"),
        ("review_drafts=perhaps", "true or false"),
        ("ignore_paths=[a", "--set ignore_paths: the value cannot be read"),
        ("review_drafts", "KEY=VALUE"),
    ],
)
def test_a_wrong_override_is_refused_with_what_the_key_takes(assignment, message):
    with pytest.raises(InputError, match=message):
        Layers.from_environment([assignment])


def test_an_unknown_override_only_warns():
    assert with_sets("fail_om=major").warnings == ("--set: unknown key fail_om; the nearest is fail_on",)


def test_the_last_override_wins_however_it_is_spelt():
    assert with_sets("fail_on=minor", "FAIL-ON=critical", "fail_on=major").settings.fail_on == "major"
