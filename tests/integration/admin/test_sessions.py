"""A sign-out, and a change in the user pool, hold from the next request, although the token itself is still good."""

import pytest
from samtranslator.yaml_helper import yaml_parse

from tests.fakes.cognito import CLIENT, lifetime, refusal
from tests.fakes.server import Response
from tests.scenarios.console import ADMIN, VIEWER, fetch
from tests.scenarios.stack import ROOT

CHANGE = {"revision": 0, "changes": {"review_drafts": True}}


def renew(console, tokens):
    form = {"client_id": CLIENT, "grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
    return fetch("POST", f"{console.cognito.root}/oauth2/token", data=form).json().get("id_token")


def sign_out(console, tokens):
    return console.call("POST", "sign-out", {"refresh_token": tokens["refresh_token"]}, token=tokens["id_token"])


def statuses(console, token):
    """Those of reading the runs, reading the audit log, and saving a setting."""
    calls = [("GET", "runs"), ("GET", "audit"), ("PUT", "settings", CHANGE)]
    return [console.call(*call, token=token).status_code for call in calls]


def test_a_sign_out_ends_every_token_of_its_session_and_no_other_session(console):
    tokens, elsewhere = console.cognito.sign_in(ADMIN), console.cognito.sign_in(ADMIN)
    renewed = renew(console, tokens)
    assert sign_out(console, tokens).json() == {"revoked": True}
    assert statuses(console, tokens["id_token"]) == statuses(console, renewed) == [401, 401, 401]
    assert renew(console, tokens) is None and console.get("settings")["values"] == {}
    assert statuses(console, elsewhere["id_token"]) == [200, 200, 200]


def test_a_revoke_that_fails_is_reported_and_the_session_is_refused_for_as_long_as_it_could_last(console):
    tokens = console.cognito.sign_in(VIEWER)
    console.cognito.fail(refusal("TooManyRequestsException", "Rate exceeded"), skip=2)
    assert sign_out(console, tokens).json() == {"revoked": False}
    console.cognito.ahead = lifetime("RefreshToken") - 60
    console.deployment.state.clock = lambda: console.cognito.now
    assert statuses(console, renew(console, tokens)) == [401, 401, 401]


def test_an_admin_who_leaves_the_group_is_a_viewer_at_once(console):
    token = console.cognito.sign_in(ADMIN)["id_token"]
    console.cognito.users[ADMIN].groups.remove("super-admin")
    assert statuses(console, token) == [200, 403, 403]


@pytest.mark.parametrize("fate", ["disabled", "deleted", "deleted and invited again"])
def test_a_user_who_is_gone_from_the_pool_is_refused_at_once(console, fate):
    token, pool = console.cognito.sign_in(ADMIN)["id_token"], console.cognito
    pool.users[ADMIN].enabled = fate != "disabled"
    if "deleted" in fate:
        del pool.users[ADMIN]
    if "invited" in fate:
        pool.add_user(ADMIN, "super-admin")
    assert statuses(console, token) == [401, 401, 401]


def test_nothing_is_done_while_the_pool_cannot_be_asked(console):
    console.cognito.fail(Response(500, {"__type": "InternalErrorException", "message": "Down"}), times=2)
    answer = console.call("PUT", "settings", CHANGE)
    assert answer.status_code == 503 and "nothing was done" in answer.json()["message"]
    assert console.get("settings")["values"] == {}


def test_a_token_lasts_ten_minutes_and_a_session_twelve_hours(console):
    tokens = console.cognito.sign_in(ADMIN)
    console.cognito.ahead = 10 * 60
    assert console.call("GET", "runs", token=tokens["id_token"]).status_code == 401
    assert console.call("GET", "runs", token=renew(console, tokens)).status_code == 200
    console.cognito.ahead = 12 * 3600
    assert renew(console, tokens) is None


def test_a_second_factor_is_required_only_when_the_parameter_says_so():
    template = yaml_parse((ROOT / "template.yaml").read_text())
    pool = template["Resources"]["UserPool"]["Properties"]
    assert template["Parameters"]["RequireMfa"]["Default"] == "false"
    assert template["Conditions"]["NeedsMfa"] == {"Fn::Equals": [{"Ref": "RequireMfa"}, "true"]}
    # Unquoted, YAML would read ON and OFF as booleans, which Cognito refuses.
    assert pool["MfaConfiguration"] == {"Fn::If": ["NeedsMfa", "ON", "OFF"]}
    assert pool["EnabledMfas"]["Fn::If"][:2] == ["NeedsMfa", ["SOFTWARE_TOKEN_MFA"]]
