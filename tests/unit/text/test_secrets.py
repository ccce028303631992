"""Finding and masking credentials, and the files that are secrets as a whole."""

import json
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sakura.text.secret_files import is_closed_filter, is_secret_file
from sakura.text.secret_formats import FORMATS
from sakura.text.secrets import find_credentials, is_masked, mask
from tests.scenarios.secrets import drawn, key_body, private_key, token

HEX, UPPER = "0123456789abcdef", string.ascii_uppercase + "234567"
SAMPLES = [
    ("AWS access key", "AKIA", drawn(16, UPPER), ""),
    ("AWS secret key", "aws_secret_access_key = ", drawn(40), ""),
    ("AWS secret key", "secretAccessKey: '", drawn(40), "'"),
    ("GitHub token", "ghs_", drawn(36), ""),
    ("GitHub token", "github_pat_", f"{drawn(22)}_{drawn(59)}", ""),
    ("npm token", "npm_", drawn(36), ""),
    ("SendGrid key", "SG.", f"{drawn(22)}.{drawn(43)}", ""),
    ("Slack token", "xoxb-", f"{drawn(12, string.digits)}-{drawn(13, string.digits)}-{drawn(24)}", ""),
    ("Slack token", "xapp-", f"1-{drawn(11, UPPER)}-{drawn(13, string.digits)}-{drawn(64, HEX)}", ""),
    ("Slack webhook", "https://hooks.slack.com/services/", f"T{drawn(8, UPPER)}/B{drawn(9, UPPER)}/{drawn(24)}", ""),
    ("Square secret", "sq0csp-", drawn(43), ""),
    ("Stripe key", "sk_live_", drawn(99), ""),
    ("age key", "AGE-SECRET-KEY-1", drawn(58, UPPER), ""),
    ("Anthropic key", "sk-ant-api03-", f"{drawn(40)}-{drawn(52)}AA", ""),
    ("API key", "sk-", drawn(48), ""),
    ("Atlassian token", "ATATT3", drawn(186), ""),
    ("Azure key", "AccountKey=", f"{drawn(86)}==", ";"),
    ("Databricks token", "dapi", drawn(32, HEX), ""),
    ("DigitalOcean token", "dop_v1_", drawn(64, HEX), ""),
    ("Discord webhook", f"https://discord.com/api/webhooks/{drawn(18, string.digits)}/", drawn(68), ""),
    ("Docker Hub token", "dckr_pat_", drawn(27), ""),
    ("GitLab token", "glpat-", drawn(20), ""),
    ("Google API key", "AIza", drawn(35), ""),
    ("Google OAuth secret", "GOCSPX-", drawn(28), ""),
    ("Grafana token", "glsa_", f"{drawn(32)}_{drawn(8, HEX)}", ""),
    ("Groq key", "gsk_", drawn(52), ""),
    ("Hugging Face token", "hf_", drawn(34, string.ascii_letters), ""),
    ("Linear key", "lin_api_", drawn(40), ""),
    ("OpenAI key", "sk-proj-", f"{drawn(20)}_{drawn(135)}", ""),
    ("PyPI token", "pypi-AgE", drawn(170), ""),
    ("RubyGems key", "rubygems_", drawn(48, HEX), ""),
    ("Sentry token", "sntryu_", drawn(64, HEX), ""),
    ("Shopify token", "shpat_", drawn(32, HEX), ""),
    ("Stripe webhook secret", "whsec_", drawn(32), ""),
    ("Supabase key", "sbp_", drawn(40, HEX), ""),
    ("Vault token", "hvs.", drawn(90), ""),
    ("xAI key", "xai-", drawn(80), ""),
    ("password in a URL", "postgres://shop:", f"{drawn(15)}7", "@db.acme.io/shop"),
    ("password in a URL", "postgresql+psycopg://shop:", f"{drawn(15)}7", "@db.acme.io/shop"),
]


def reported(text):
    return [credential.kind for credential in find_credentials(text) if credential.reported]


def test_every_reported_format_has_a_sample():
    assert {sample[0] for sample in SAMPLES} == {format_.name for format_ in FORMATS if format_.reported}


@pytest.mark.parametrize(("kind", "before", "secret", "after"), SAMPLES, ids=[sample[0] for sample in SAMPLES])
def test_a_credential_is_found_and_masked_to_its_end_wherever_it_stands(kind, before, secret, after):
    for around in ("{}", 'KEY = "{}"', "密钥：{}。", "f({},1)", r'"one\n{}\n"', "?token%3D{}&a=1", "\udc80 {}"):
        text = around.format(before + secret + after)
        masked = mask(text)
        assert reported(text) == [kind], around
        assert secret[:12] not in masked and secret[-8:] not in masked
        assert is_masked(masked) and mask(masked) == masked
        assert masked.startswith(around.partition("{}")[0]) and masked.endswith(around.partition("{}")[2])


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "sk-proj-your-key-goes-here-and-is-rather-long",
        "task-" + drawn(40),
        "npm_package_config_some_rather_long_option_name",
        "hvs.get_the_value_of_the_current_thing()",
        f"integrity sha512-{drawn(86)}==",
        f"commit {drawn(40, HEX)}",
        "postgres://shop:${PASSWORD}@db.acme.io/shop",
        "postgres://shop:" + "local1234567@localhost/shop",
        'if pem.startswith("-----BEGIN RSA PRIVATE KEY-----"):\n    return load_the_key(pem)',
        private_key().replace("RSA PRIVATE KEY", "CERTIFICATE"),
    ],
)
def test_placeholders_names_and_hashes_are_left_alone(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "text", ["ghp_" + "a" * 36, "sk_test_" + drawn(24), f"eyJ{drawn(20)}.eyJ{drawn(40)}.{drawn(43)}"]
)
def test_what_is_probably_made_up_is_masked_and_not_reported(text):
    assert is_masked(mask(text)) and not reported(text)


def test_the_secret_half_of_an_aws_key_is_masked_beside_its_id():
    text = f'client("AKIA{drawn(16, UPPER)}", "{drawn(40)}")'
    assert drawn(40) not in mask(text)
    assert reported(text) == ["AWS access key"]


def test_a_mask_tells_one_token_from_another():
    assert mask(token(1)) == mask(f"a = {token(1)}")[4:] != mask(token(2))


@pytest.mark.parametrize(
    "text",
    [
        private_key(),
        private_key().replace("\n", "\r\n"),
        json.dumps({"private_key": private_key()}),
        json.dumps(json.dumps(private_key())),
        " +\n".join(f'    "{line}\\n"' for line in private_key().splitlines()),
        "\n".join(f"{number}+  {line}" for number, line in enumerate(private_key().splitlines(), 98)),
        private_key().replace("-----\n", "-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B2C3D\n\n", 1),
        "\n".join(private_key().splitlines()[:5]),
        "\n".join(private_key().splitlines()[-4:]),
    ],
    ids=["plain", "crlf", "json", "json twice", "strings", "diff", "encrypted", "its start", "its end"],
)
def test_every_line_of_a_private_key_is_masked_and_lines_keep_their_numbers(text):
    masked = mask(text)
    assert reported(text) == ["private key"]
    assert not [line for line in key_body() if line[2:20] in masked]
    assert masked.count("\n") == text.count("\n") and mask(masked) == masked


@given(st.lists(st.one_of(st.text(max_size=8), st.sampled_from([token(), private_key(), "\n", '"', "\\"]))))
def test_masked_json_is_still_json_and_holds_no_secret(parts):
    masked = json.loads(mask(json.dumps(" ".join(parts), ensure_ascii=False)))
    assert token() not in masked and key_body()[3] not in masked


def test_files_are_secrets_by_their_name_and_templates_and_code_are_not():
    secret = ".env .ENV api/.env.local .env.production prod.env id_rsa .ssh/id_ed25519 tls/a.key a.pem .netrc x.tfstate"
    other = ".env.example .env.local.sample example.env id_rsa.pub env.py .env.d.ts .environment key.py credentials.py"
    assert [path for path in f"{secret} {other}".split() if is_secret_file(path)] == secret.split()


def test_filters_that_encrypt_or_store_apart_are_closed_and_those_that_tidy_are_not():
    names = ["git-crypt", "git-crypt-ops", "crypt", "sops", "git-agecrypt", "lfs", "nbstripout", "indent", "coverage"]
    assert list(filter(is_closed_filter, names)) == names[:6]
