"""Each provider that Sakura is meant to work with: its paths, its sign-in, its refusals and the SDK's types."""

import re
import threading
from urllib.parse import urlencode

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from tests.fakes.model import FakeModel, error
from tests.fakes.model_apis import require
from tests.fakes.model_apis.sdk_types import faults, request_type
from tests.fakes.server import Response

KEY = "the-right-key"


class Provider(FakeModel):
    """`environment` is all that a person sets to use it."""

    model = ""
    base = "/v1"
    habits = ()
    extensions = ()
    most_output = 128_000

    def __init__(self, respond=lambda _: "OK", **options):
        super().__init__(respond, **{"key": KEY, "quirks": self.habits} | options)
        self.url = self.root + self.base

    @property
    def environment(self):
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": KEY, "SAKURA_MODEL": self.model}

    def operation(self, request):
        return re.sub(f"^{re.escape(self.base)}", "/v1", request.path) if request.path.startswith(self.base) else ""

    def check(self, asked):
        found = faults(asked.body, request_type(asked.api), self.extensions)
        assert not found, found
        assert all("type" in item for item in asked.body.get("input", ())), "llama.cpp needs a type on every item"
        require(asked.max_output <= self.most_output, f"Range of max_tokens should be [1, {self.most_output}]")


class OpenAIChat(Provider):
    model = "gpt-5-mini"

    def check(self, asked):
        for name in sorted({"max_tokens", "temperature"} & asked.body.keys()):
            raise error(400, f"Unsupported parameter: '{name}'.", "unsupported_parameter", param=name)
        super().check(asked)


class OpenAIResponses(OpenAIChat):
    model = "gpt-6.2-sol"
    habits = ("responses_only",)

    def check(self, asked):
        assert asked.body["store"] is False
        super().check(asked)


class Anthropic(Provider):
    model = "claude-sonnet-5-5"

    @property
    def environment(self):
        return {"ANTHROPIC_BASE_URL": self.root, "ANTHROPIC_API_KEY": KEY, "SAKURA_MODEL": self.model}

    def operation(self, request):
        return request.path if request.path == "/v1/messages" else ""


class OlderAnthropic(Anthropic):
    model = "claude-haiku-4-5"
    most_output = 64_000


class BedrockClaude(Provider):
    model = "bedrock/anthropic.claude-opus-5-5"
    base = "/anthropic/v1"
    credentials = Credentials("ASIAEXAMPLE", "the-secret", "the-session")
    region = "eu-west-1"

    @property
    def environment(self):
        return {
            "AWS_BEDROCK_BASE_URL": self.root,
            "AWS_REGION": self.region,
            "AWS_ACCESS_KEY_ID": self.credentials.access_key,
            "AWS_SECRET_ACCESS_KEY": self.credentials.secret_key,
            "AWS_SESSION_TOKEN": self.credentials.token,
            "SAKURA_MODEL": self.model,
        }

    def authorise(self, request):
        """Work the signature out again from what arrived."""
        form = r"AWS4-HMAC-SHA256 Credential=ASIAEXAMPLE/\S+, SignedHeaders=(\S+), Signature=(\w+)"
        if found := re.fullmatch(form, request.headers.get("Authorization", "")):
            signed = {name: request.headers[name] for name in found[1].split(";")}
            url = f"{self.root}{request.path}?{urlencode(request.query)}"
            again = AWSRequest("POST", url, signed, request.body)
            again.context["timestamp"] = signed["x-amz-date"]
            signer = SigV4Auth(self.credentials, "bedrock-mantle", self.region)
            right = signer.signature(signer.string_to_sign(again, signer.canonical_request(again)), again)
            if found[2] == right and signed["x-amz-security-token"] == self.credentials.token:
                return
        raise Response(403, {"message": "The request signature we calculated does not match."})

    def check(self, asked):
        if f"bedrock/{asked.model}" != self.model:
            raise error(404, f"The model '{asked.model}' does not exist", "model_not_found")
        super().check(asked)


class BedrockGpt(BedrockClaude):
    model = "bedrock/openai.gpt-6-sol"
    base = "/openai/v1"
    habits = ("responses_only", "repeated_ids")


class BedrockOpenWeights(BedrockClaude):
    model = "bedrock/openai.gpt-oss-120b"
    base = "/v1"
    most_output = 16_384


class DeepSeek(Provider):
    model = "deepseek-flash"
    base = ""
    habits = ("reasoning_content", "chat_only")
    extensions = ("reasoning_content",)
    most_output = 393_216

    def check(self, asked):
        assert "max_tokens" in asked.body, "it would ignore any other cap"
        super().check(asked)


class Gemini(Provider):
    model = "gemini-3.8-flash"
    base = "/v1beta/openai"
    habits = ("thought_signature", "whole_calls", "chat_only")
    extensions = ("extra_content",)
    most_output = 65_536


class DashScope(Provider):
    model = "qwen-plus"
    base = "/compatible-mode/v1"
    habits = ("chat_only",)
    extensions = ("enable_thinking", "reasoning_content")
    most_output = 32_768

    def check(self, asked):
        quiet = asked.body.get("stream") or asked.body.get("enable_thinking") is False
        require(quiet, "parameter.enable_thinking must be set to false for non-streaming calls")
        super().check(asked)


class Azure(OpenAIChat):
    """A deployment, by the address that the portal shows. Its name says nothing of its model."""

    model = "reviews"
    base = "/openai/deployments/reviews"

    @property
    def environment(self):
        return super().environment | {"OPENAI_BASE_URL": f"{self.url}/chat/completions?api-version=2025-04-01-preview"}

    def operation(self, request):
        if request.path.startswith("/openai/v1/"):
            require("api-version" not in request.query, "API version not supported")
            return request.path.removeprefix("/openai")
        return super().operation(request) if request.query == {"api-version": "2025-04-01-preview"} else ""

    def authorise(self, request):
        if request.headers.get("api-key") != self.key:
            raise Response(401, {"error": {"code": "401", "message": "Access denied due to invalid subscription key."}})


class Ollama(Provider):
    """One request at a time, and the others wait in silence."""

    model = "qwen3-coder:30b"
    habits = ("truncates", "whole_calls")

    def __init__(self, respond=lambda _: "OK", **options):
        super().__init__(respond, **{"key": None} | options)
        self._slot = threading.Lock()

    @property
    def environment(self):
        return {"OPENAI_BASE_URL": self.url, "SAKURA_MODEL": self.model}

    def answer(self, request):
        with self._slot:
            return super().answer(request)

    def check(self, asked):
        assert "max_tokens" in asked.body, "it would ignore any other cap"
        super().check(asked)


PROVIDERS = (
    *(OpenAIChat, OpenAIResponses, Anthropic, OlderAnthropic, BedrockClaude, BedrockGpt, BedrockOpenWeights),
    *(DeepSeek, Gemini, DashScope, Azure, Ollama),
)
