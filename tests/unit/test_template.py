"""What the template must keep to, where the emulator would not notice."""

import re

from samtranslator.yaml_helper import yaml_parse

from tests.scenarios.stack import ROOT

RESOURCES = yaml_parse((ROOT / "template.yaml").read_text())["Resources"]
FUNCTIONS = {name: it["Properties"] for name, it in RESOURCES.items() if it["Type"] == "AWS::Serverless::Function"}


def holders(policy):
    return {name for name, function in FUNCTIONS.items() if {"Ref": policy} in function["Policies"]}


def test_the_collection_admits_just_the_functions_that_may_search():
    policy = RESOURCES["CollectionData"]["Properties"]["Policy"]["Fn::Sub"]
    assert set(re.findall(r"(\w+)Role\.Arn", policy)) == holders("SearchAccess")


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
