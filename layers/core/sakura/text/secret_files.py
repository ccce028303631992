"""Files that are secrets as a whole, by their name or by their git filter. Sakura never reads them out."""

import re

_NAMES = re.compile(
    r"""
    \.env([._-].*)? | .+\.env | \.envrc | \.dev\.vars
    | id_(rsa|dsa|ecdsa|ed25519)([_-][\w-]+)? | .+\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab)
    | [._]netrc | \.pgpass | \.pypirc | \.htpasswd | \.git-credentials | \.s3cfg | \.vault-token | kubeconfig
    | credentials(\.json)? | client_secret.*\.json | secrets\.(json|toml) | .+\.tfstate(\.backup)?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# A template holds no values, and `.env.ts` or `.env.d.ts` is code that reads them.
_HARMLESS = re.compile(
    r"(^|[._-])(example|sample|template|tmpl|tpl|dist|defaults?|schema|public|pub)([._-]|$)|\.([cm]?[jt]s|py|php|md)$",
    re.IGNORECASE,
)
_CLOSED_FILTERS = re.compile(
    r"crypt|secre|secure|cipher|vault|sops|seal|strongbox|gpg|openssl|redact|(^|[_-])(age(nix|fy)?|lfs|annex|fat)$",
    re.IGNORECASE,
)


def is_secret_file(path: str) -> bool:
    """Say whether a file's name marks it as credentials, as `.env.local` and `id_rsa` do."""
    name = path.rpartition("/")[2]
    return bool(_NAMES.fullmatch(name)) and not _HARMLESS.search(name)


def is_closed_filter(name: str) -> bool:
    """Say whether a git filter keeps a file's content out of the repository, by encrypting it or storing it apart."""
    return bool(_CLOSED_FILTERS.search(name))
