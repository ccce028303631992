"""A URL's host decides nothing about where the token goes, so one that disagrees is refused."""

import pytest

from sakura.cli.names import pull_named, repository_named
from sakura.errors import InputError


@pytest.mark.parametrize(
    ("api", "host", "advice"),
    [
        ("", "ghe.example", "https://ghe.example/api/v3"),
        ("https://api.github.com", "ghe.example:8443", "https://ghe.example:8443/api/v3"),
        ("", "acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://ghe.example/api/v3", "github.com", "https://api.github.com"),
    ],
)
def test_a_url_on_another_server_than_the_api_is_refused(monkeypatch, api, host, advice):
    monkeypatch.setenv("GITHUB_API_URL", api)
    with pytest.raises(InputError, match=f"Set GITHUB_API_URL={advice},"):
        pull_named(f"https://{host}/o/r/pull/1")
    with pytest.raises(InputError, match=f"Set GITHUB_API_URL={advice},"):
        repository_named(f"https://{host}/o/r.git")
    monkeypatch.setenv("GITHUB_API_URL", advice)
    assert pull_named(f"https://{host}/o/r/pull/1") == pull_named("o/r#1") == ("o/r", 1)
