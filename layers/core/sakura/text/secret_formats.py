"""The formats in which services issue credentials. Only a known format counts, since entropy alone is noise."""

import re
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module


@dataclass(frozen=True)
class SecretFormat:
    name: str
    starts: str
    """What a match starts with: alternatives, parted by spaces. The patterns are tried only there."""
    pattern: str = ""
    """Its group `secret`, if it has one, is the credential, and the rest is what tells it from other text."""
    detector: str = ""
    """The class in `detect_secrets.plugins` that has the patterns, for a format which that library knows."""
    reported: bool = True
    """False for what is often public or made up. It is masked all the same."""

    @cached_property
    def patterns(self) -> list[re.Pattern[str]]:
        if not self.detector:
            return [re.compile(self.pattern, re.ASCII)]
        # The library takes longer to import than most changes take to scan, so it waits for a likely token.
        module, _, detector = self.detector.partition(".")
        return list(getattr(import_module(f"detect_secrets.plugins.{module}"), detector).denylist)


_ASSIGNED = r"""[\\"'\]]{0,3}\s{0,20}(?::=|=>|[=:,])\s{0,20}[\\"']{0,2}"""
_SERVERS = "postgres postgresql mysql mariadb mongodb mongodb+srv redis rediss amqp amqps smtp smtps ftp http https"

FORMATS = (
    SecretFormat("AWS access key", "AKIA ASIA ABIA ACCA", detector="aws.AWSKeyDetector"),
    SecretFormat("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", detector="github_token.GitHubTokenDetector"),
    SecretFormat("npm token", "npm_", detector="npm.NpmDetector"),
    SecretFormat("SendGrid key", "SG.", detector="sendgrid.SendGridDetector"),
    SecretFormat("Slack token", "xoxa- xoxb- xoxo- xoxp- xoxr- xoxs-", detector="slack.SlackDetector"),
    SecretFormat("Slack webhook", "https://hooks.slack.com/", detector="slack.SlackDetector"),
    SecretFormat("Square secret", "sq0csp-", detector="square_oauth.SquareOAuthDetector"),
    SecretFormat("Stripe key", "sk_live_ rk_live_", detector="stripe.StripeDetector"),
    SecretFormat("age key", "AGE-SECRET-KEY-1", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    SecretFormat("Anthropic key", "sk-ant-", r"sk-ant-[a-z]{3,5}\d\d-[\w-]{32}"),
    SecretFormat("API key", "sk-", r"sk-(?:or-v1-)?[A-Za-z0-9]{32}"),
    SecretFormat("Atlassian token", "ATATT3", r"ATATT3[\w=-]{100,400}"),
    SecretFormat(
        "AWS secret key",
        "aws_secret_ AWS_SECRET_ secret_access_key SECRET_ACCESS_KEY secretAccessKey SecretAccessKey",
        rf"\w{{10,30}}{_ASSIGNED}(?P<secret>[A-Za-z0-9+/]{{40}})(?![\w+/])",
    ),
    SecretFormat("Azure key", "AccountKey= SharedAccessKey=", r"\w+=(?P<secret>[A-Za-z0-9+/]{43,86}==?)"),
    SecretFormat("Databricks token", "dapi", r"dapi[0-9a-f]{32}\b"),
    SecretFormat("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", r"do._v1_[0-9a-f]{64}"),
    SecretFormat(
        "Discord webhook", "discord.com/api/webhooks/", r"discord\.com/api/webhooks/\d{17,20}/(?P<secret>[\w-]{60})"
    ),
    SecretFormat("Docker Hub token", "dckr_pat_ dckr_oat_", r"dckr_.at_[\w-]{27}"),
    SecretFormat("GitHub token", "github_pat_", r"github_pat_\w{60}"),
    SecretFormat("GitLab token", "glpat- gldt- glrt- glptt- gloas-", r"gl[a-z]+-[\w-]{20,300}(?:\.[0-9a-z]{2,9}){0,2}"),
    SecretFormat("Google API key", "AIza", r"AIza[\w-]{35}(?![\w+/-])"),
    SecretFormat("Google OAuth secret", "GOCSPX- ya29.", r"GOCSPX-[\w-]{28}|ya29\.[\w.-]{60,2000}"),
    SecretFormat("Grafana token", "glsa_", r"glsa_[A-Za-z0-9]{32}_[0-9a-f]{8}"),
    SecretFormat("Groq key", "gsk_", r"gsk_[A-Za-z0-9]{52}"),
    SecretFormat("Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{34}\b"),
    SecretFormat("Linear key", "lin_api_", r"lin_api_[A-Za-z0-9]{40}"),
    SecretFormat("OpenAI key", "sk-proj- sk-svcacct- sk-admin-", r"sk-[a-z]+-[\w-]{32}"),
    SecretFormat("PyPI token", "pypi-AgE", r"pypi-AgE[\w-]{50}"),
    SecretFormat("RubyGems key", "rubygems_", r"rubygems_[0-9a-f]{48}"),
    SecretFormat("Sentry token", "sntryu_ sntrys_", r"sntry._[\w+/=]{60,400}"),
    SecretFormat("Shopify token", "shpat_ shpca_ shppa_ shpss_", r"shp.._[0-9a-fA-F]{32}"),
    SecretFormat("Slack token", "xapp-", r"xapp-\d-[A-Z0-9]{9,13}-\d{10,14}-[0-9a-f]{32}"),
    SecretFormat("Stripe webhook secret", "whsec_", r"whsec_[A-Za-z0-9+/]{32,90}"),
    SecretFormat("Supabase key", "sbp_ sb_secret_", r"sbp_[0-9a-f]{40}|sb_secret_[\w-]{31}"),
    SecretFormat("Vault token", "hvs. hvb.", r"hv.\.(?=[\w-]{0,90}\d)[\w-]{24}"),
    SecretFormat("xAI key", "xai-", r"xai-[A-Za-z0-9]{80}"),
    SecretFormat(
        "password in a URL",
        " ".join(f"{scheme}:/" for scheme in _SERVERS.split()) + " postgresql+ mysql+",
        r"[\w+]{3,30}://[\w.%+-]{0,64}:(?P<secret>(?=[^@\s]{0,99}\d)[\w.%+!*~^=&-]{10,100})@"
        r"(?!localhost|127\.|[\w.-]{0,99}\b(?:example|test|invalid|local)\b)[\w-]{1,63}\.",
    ),
    SecretFormat("Stripe test key", "sk_test_ rk_test_", r".k_test_[A-Za-z0-9]{24}", reported=False),
    SecretFormat(
        "JSON web token", "eyJ", r"eyJ[\w-]{10,1000}+\.eyJ[\w-]{10,8000}+\.(?P<secret>[\w-]{40})", reported=False
    ),
)
