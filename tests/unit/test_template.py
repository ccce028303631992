"""What the template must keep to, where the emulator would not notice."""

import json
import re
from fnmatch import fnmatchcase

import pytest
from samtranslator.yaml_helper import yaml_parse

from tests.scenarios.stack import ROOT

TEMPLATE = yaml_parse((ROOT / "template.yaml").read_text())
RESOURCES = TEMPLATE["Resources"]
RELEASED = json.loads((ROOT / "tests/released/resources.json").read_text())
"""The resources of the first release that hold users' data."""
FUNCTIONS = {name: it["Properties"] for name, it in RESOURCES.items() if it["Type"] == "AWS::Serverless::Function"}


def holders(policy):
    return {name for name, function in FUNCTIONS.items() if {"Ref": policy} in function["Policies"]}


def test_the_collection_admits_just_the_functions_that_may_search():
    policy = RESOURCES["CollectionData"]["Properties"]["Policy"]["Fn::Sub"]
    assert set(re.findall(r"(\w+)Role\.Arn", policy)) == holders("SearchAccess")
    assert set(re.findall(r"(\w+)Role\b", str(TEMPLATE["Outputs"]["SearchRoleArns"]["Value"]))) == holders(
        "SearchAccess"
    )


def test_each_state_machine_may_invoke_just_the_functions_that_it_names():
    for resource in RESOURCES.values():
        if resource["Type"] == "AWS::Serverless::StateMachine":
            machine = resource["Properties"]
            named = set(re.findall(r"\$\{(\w+)\}", (ROOT / machine["DefinitionUri"]).read_text()))
            [granted] = machine["Policies"][0]["Statement"]
            assert sorted(map(str, granted["Resource"])) == sorted(
                str(machine["DefinitionSubstitutions"][name]) for name in named
            )


def test_only_the_webhook_and_the_page_itself_are_open_and_nobody_can_sign_up():
    events = [event["Properties"] for function in FUNCTIONS.values() for event in function.get("Events", {}).values()]
    assert RESOURCES["Api"]["Properties"]["Auth"]["DefaultAuthorizer"] == "Cognito"
    assert {(event["Method"], event["Path"]) for event in events if "Auth" in event} == {
        ("post", "/webhook"),
        ("get", "/admin"),
        ("get", "/admin/{page}"),
        ("get", "/admin/static/{proxy+}"),
    }
    assert RESOURCES["UserPool"]["Properties"]["AdminCreateUserConfig"]["AllowAdminCreateUserOnly"]


def test_only_the_functions_that_call_a_model_may_call_bedrock_and_only_on_request():
    granting = {name for name, resource in RESOURCES.items() if "bedrock-mantle" in str(resource)}
    [grant] = [
        each for each in RESOURCES["ModelAccess"]["Properties"]["PolicyDocument"]["Statement"] if "Fn::If" in each
    ]
    assert granting == {"ModelAccess"} and grant["Fn::If"][::2] == ["HasBedrock", {"Ref": "AWS::NoValue"}]
    assert holders("ModelAccess") == {name for name, function in FUNCTIONS.items() if "MODELS_SECRET" in str(function)}


def allowed(action, partition):
    """The functions that may do this in a partition of the table."""

    def statements(policy):
        return (RESOURCES[policy["Ref"]]["Properties"]["PolicyDocument"] if "Ref" in policy else policy)["Statement"]

    def allows(statement):
        actions = statement.get("Action", [])
        keys = statement.get("Condition", {}).get("ForAllValues:StringLike", {}).get("dynamodb:LeadingKeys", ["*"])
        named = any(
            fnmatchcase(f"dynamodb:{action}", each) for each in ([actions] if isinstance(actions, str) else actions)
        )
        return named and any(fnmatchcase(partition, key) for key in keys)

    return {
        name.removesuffix("Function")
        for name, function in FUNCTIONS.items()
        if any(allows(statement) for policy in function["Policies"] for statement in statements(policy))
    }


def test_no_function_that_reads_code_or_a_models_answer_may_change_a_setting_an_audit_record_or_a_sign_out():
    assert allowed("PutItem", "deployment") == allowed("DeleteItem", "deployment") == {"Admin", "Dispatch"}
    assert allowed("PutItem", "audit:acme:shop") == allowed("DeleteItem", "signed-out") == {"Admin"}
    assert not allowed("UpdateItem", "deployment") | allowed("BatchWriteItem", "deployment")
    assert "Review" in allowed("PutItem", "acme/shop") & allowed("PutItem", "quotas") & allowed("GetItem", "deployment")


@pytest.mark.parametrize("name", RELEASED)
def test_what_holds_users_data_outlives_the_stack_and_is_not_replaced_by_an_update(name):
    # CloudFormation changes these in place. Any other change may replace the resource, or overwrite a secret's value.
    in_place = {"AdminCreateUserConfig", "MfaConfiguration", "EnabledMfas", "LifecycleConfiguration", "Description"}
    now, before = RESOURCES[name], RELEASED[name]
    old, new = before["Properties"], now["Properties"]
    assert {key for key in old | new if old.get(key) != new.get(key)} <= in_place
    assert (now["Type"], now.get("Condition")) == (before["Type"], None)
    assert (now["DeletionPolicy"], now["UpdateReplacePolicy"]) == ("RetainExceptOnCreate", "Retain")


def test_a_message_stays_hidden_for_six_times_its_functions_timeout():
    consumers = [function for function in FUNCTIONS.values() if "Queued" in function.get("Events", {})]
    for function in consumers:
        [queue] = re.findall(r"(\w+Queue)\b", str(function["Events"]["Queued"]["Properties"]["Queue"]))
        assert RESOURCES[queue]["Properties"]["VisibilityTimeout"] >= 6 * function["Timeout"]
    assert len(consumers) == 2


def test_every_route_is_throttled():
    [every, *_] = RESOURCES["Api"]["Properties"]["MethodSettings"]
    assert (every["ResourcePath"], every["HttpMethod"]) == ("/*", "*") and 0 < every["ThrottlingRateLimit"] <= 100


def test_a_name_that_cognito_or_ssm_would_refuse_is_refused_before_anything_is_made():
    names = ["sakura", "sakura-two", "my-ssm", "aws-review", "paws", "my-amazon", "cognito1", "ssm-review", "Sakura"]
    assert [name for name in names if re.fullmatch(TEMPLATE["Parameters"]["Name"]["AllowedPattern"], name)] == names[:3]
