"""Where settings come from. Later wins: defaults, the environment, the deployment, the repository, `--set`."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from sakura.errors import InputError
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import read_text
from sakura.settings import Settings
from sakura.settings.keys import UnknownKey, build_settings, find_key, flatten
from sakura.text.globs import usable
from sakura.text.lines import shorten
from sakura.text.translation import Speaker
from sakura.text.yaml import MAX_CHARS, TooComplex, load_yaml

MODEL_VARIABLES = {
    "SAKURA_MODEL": "model",
    "SAKURA_SUMMARY_MODEL": "summary_model",
    "SAKURA_EMBEDDING_MODEL": "embedding_model",
}
MAX_WARNINGS = 20

_CONFIG_FILES = (".sakura/config.yml", ".sakura/config.yaml")
_DEPLOYMENT_ONLY = re.compile(
    r"(summary_|embedding_)?model|allowed_accounts|daily_.*|outsider_quota_share|models\..*\.(account|\w+_price)"
    r"|(models\..*\.)?extra_body"
)
_ENDPOINT_OR_KEY = re.compile(r"url$|endpoint|api.?(key|base)|secret|(^|[._])token$|^accounts?\b", re.IGNORECASE)


class Resolved(NamedTuple):
    settings: Settings
    origins: Mapping[str, str]
    """By dotted key. A key that is not here has its default."""
    warnings: tuple[str, ...]


class _Layer(NamedTuple):
    origin: str
    values: Mapping[str, object]
    repository: bool = False
    unreadable: Sequence[str] = ()


@dataclass(frozen=True)
class Layers:
    """The sources of settings. A wrong override is an InputError; any other wrong value warns and is left out."""

    deployment: Mapping[str, object] = field(default_factory=dict)
    overrides: Mapping[str, object] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    """The MODEL_VARIABLES that are set."""

    def __post_init__(self) -> None:
        for name, value in flatten(self.overrides).items():
            try:
                find_key(name).read(value)
            except UnknownKey:
                continue

    @classmethod
    def from_environment(cls, sets: Sequence[str] = ()) -> Self:
        overrides: dict[str, object] = {}
        for assignment in sets:
            for name, value in _read_assignment(assignment).items():
                overrides.pop(name, None)  # keeps the order, so that the last wins among spellings of one key
                overrides[name] = value
        variables = {name: value for name in MODEL_VARIABLES if (value := os.environ.get(name, "").strip())}
        return cls(overrides=overrides, environment=variables)

    def without_repository(self) -> Resolved:
        return self._merge([])

    async def resolve(self, snapshot: Snapshot | None, *, under: tuple[str, Snapshot] | None = None) -> Resolved:
        """Merge the layers with a repository's file. `under` names the one that it extends, and holds its files."""
        own = [] if snapshot is None else await _read_repository(snapshot)
        if under is None:
            return self._merge(own)
        inherited = [
            layer._replace(origin=f"{under[0]} (extends)", values={**layer.values, "extends": None})
            for layer in await _read_repository(under[1])
        ]
        return self._merge([*inherited, *own])

    def _merge(self, repository: list[_Layer]) -> Resolved:
        layers = [
            *(_Layer(f"environment ({name})", {MODEL_VARIABLES[name]: v}) for name, v in self.environment.items()),
            _Layer("deployment", self.deployment),
            *repository,
            _Layer("--set", self.overrides),
        ]
        resolved = _apply(layers, Speaker())
        # The language of the warnings is itself a setting, known only now.
        return _apply(layers, resolved.settings.say) if resolved.warnings else resolved


def repository_may_set(key: str) -> bool:
    """Whether a repository may set this key. Whoever pays for the model chooses it, its endpoint and its limits."""
    return not _DEPLOYMENT_ONLY.fullmatch(key)


def _apply(layers: Sequence[_Layer], say: Speaker) -> Resolved:
    values: dict[str, object] = {}
    origins: dict[str, str] = {}
    warnings: list[str] = []
    for layer in layers:
        problems = [say("left out, since {cause}", cause=cause) for cause in layer.unreadable]
        for name, written in flatten(layer.values).items():
            try:
                setting = _read_setting(name, written, layer, say)
            except InputError as problem:
                problems.append(str(problem))
                if len(problems) > MAX_WARNINGS:
                    problems[-1] = say("too many mistakes; the rest was not read")
                    break
            else:
                values |= setting
                origins |= dict.fromkeys(setting, layer.origin)
        warnings += [f"{layer.origin}: {problem}" for problem in problems]
    settings = build_settings(values)
    warnings += [
        say("ignore_paths: {pattern} is not a pattern that can be used", pattern=shorten(pattern, 80))
        for pattern in settings.ignore_paths
        if not usable(pattern)
    ]
    return Resolved(settings, origins, tuple(warnings))


def _read_setting(name: str, written: object, layer: _Layer, say: Speaker) -> dict[str, object]:
    if layer.repository and written is None:
        return {}
    refusal = InputError(say("a repository cannot set {key}", key=shorten(name, 80)))
    try:
        key = find_key(name, say)
    except UnknownKey:
        if layer.repository and _ENDPOINT_OR_KEY.search(name):
            raise refusal from None
        raise
    if layer.repository and not repository_may_set(key.name):
        raise refusal
    return {key.name: key.read(written, say)}


def _read_assignment(assignment: str) -> dict[str, object]:
    name, equals, text = assignment.partition("=")
    if not (equals and name.strip()):
        raise InputError(f"--set takes KEY=VALUE, as in min_severity=major, not {shorten(assignment, 60)!r}")
    try:
        written = "value: " + text if "\n" not in text else "value:\n " + text.replace("\n", "\n ")
        document = load_yaml(written, is_section=lambda key: _is_section(key.replace("value", name.strip(), 1)))
    except InputError as error:
        raise InputError(f"--set {name}: the value cannot be read, since {error}") from None
    assert isinstance(document, dict)
    return flatten({name.strip(): document["value"]})


async def _read_repository(snapshot: Snapshot) -> list[_Layer]:
    paths = [path for path in snapshot.files if path.lower() in _CONFIG_FILES]
    if not paths:
        return []
    path, *others = sorted(paths, key=lambda path: (path not in _CONFIG_FILES, len(path), path))
    layers = [_Layer(other, {}, unreadable=[f"{path} is read in its place"]) for other in others]
    file = snapshot.files[path]
    if file.mode == "symlink" or file.size > 4 * MAX_CHARS:
        cause = "it is a symbolic link" if file.mode == "symlink" else f"it is longer than {MAX_CHARS:,} characters"
        return [*layers, _Layer(path, {}, unreadable=[cause])]
    values, unreadable = _read_config(await read_text(snapshot, path) or "")
    return [*layers, _Layer(f"repository ({path})", values, repository=True, unreadable=unreadable)]


def _read_config(text: str) -> tuple[dict[str, object], list[str]]:
    try:
        return _read_mapping(text), []
    except TooComplex as error:
        return {}, [str(error)]
    except InputError:
        pass
    # One broken line must not lose the rest, so each top-level key is read alone.
    values: dict[str, object] = {}
    causes: list[str] = []
    lines_before = 0
    for section in re.split(r"^(?=[^\s#\]}-])", text, flags=re.MULTILINE):
        try:
            values |= _read_mapping(section, first_line=lines_before + 1)
        except InputError as error:
            causes.append(f"{error} ({shorten(re.split(r'[:=\n]', section.strip())[0], 60)})")
            if len(causes) == MAX_WARNINGS:
                break
        lines_before += section.count("\n")
    return values, causes


def _read_mapping(text: str, first_line: int = 1) -> dict[str, object]:
    document = load_yaml(text, first_line=first_line, is_section=_is_section)
    if not isinstance(document, dict | None):
        raise InputError("settings are written as `key: value`")
    return flatten(document or {})


def _is_section(name: str) -> bool:
    try:
        find_key(name)
    except UnknownKey:
        return True
    return False
