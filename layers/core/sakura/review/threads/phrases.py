"""What can be told of a reply to a finding without a model: set phrases in English and Chinese, and question marks.

It is a first reading, which errs towards "unclear". The `learn` task reads replies in any language, and overrules it.
"""

import re
from collections.abc import Iterable
from typing import Literal

Stance = Literal["rejects", "accepts", "asks", "jokes", "unclear"]

_QUOTED = re.compile(r"^(`{3,}|~{3,}).*?^\1|`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”", re.MULTILINE | re.DOTALL)
_SENTENCE = re.compile(r"[^.!?。！？\n]+[.!?。！？]*")
_QUESTION = re.compile(r"[?？]|^(?:why|how|(?:is|was|isn't|could|does) (?:this|that|it))\b|[吗呢]\W*$|是不是|是否")
_NEGATION = re.compile(r"(?:\b(?:not|never|no|if|unless|whether|maybe)|n't)(?: \w+){0,5} $|(?:不是|并非|如果|也许)$")
_REJECTS = re.compile(
    r"""\b(?:false[ -](?:positive|alarm)|wo?n'?t[ -]?fix|will[ ]not[ ]fix|by[ ]design|on[ ]purpose|disagree
    |intentional(?:ly)?|deliberate(?:ly)?|(?:as|is|'s)[ ]intended
    |(?:not|isn't)[ ](?:an?[ ]|really[ ]an?[ ])?(?:real[ ])?(?:bug|issue|problem|concern|applicable|relevant)
    |(?:does[ ]not|doesn't)[ ]apply|(?:do[ ]not|don't|stop)[ ](?:flag|report)(?:ging|ing)?
    |(?:is|'s|are)[ ](?:fine|allowed|acceptable)(?![ ]now)|(?:you're|you[ ]are|finding[ ]is|comment[ ]is)[ ]wrong)\b
    |^(?:nope|wrong|incorrect|rejected|dismissed)\s*(?:[,.:;!]|$)|^no\s*[,.:;!]|👎|:-1:
    |误报|不是问题|不是\s?bug|故意的|有意为之|设计如此|预期行为|(?:不需要|不用|无需)修?改|不同意""",
    re.VERBOSE,
)
_ACCEPTS = re.compile(
    r"""\b(?:(?:good|nice|great)[ ](?:catch|find|point|spot)|well[ ]spotted|you(?:'re|[ ]are)[ ]right|agreed
    |(?:will|i'll)[ ]fix|fixed[ ](?:in|it|now)|addressed|my[ ](?:bad|mistake))\b
    |^(?:done|fixed|thanks|thank[ ]you|ok|okay)\W*$|已修|已改|说得对|好眼力|马上改""",
    re.VERBOSE,
)
_HEDGES = re.compile(r"\b(?:but|however|though|although)\b|但|不过")
_JOKES = re.compile(r"\b(?:lol|lmao|(?:ha){2,}|jk|kidding|it's a feature)\b|哈哈|[😀-😆😉😛-😝😂🤣🙃]|[;:]-?[)d](?!\w)")


def own_words(body: str) -> str:
    """The comment without the lines that quote someone else, who may have no write access."""
    return re.sub(r"^[ \t]*>.*\n?", "", body.replace("\r\n", "\n"), flags=re.MULTILINE).strip()


def stance_of(reply: str) -> Stance:
    text = _QUOTED.sub(" ", reply).casefold().replace("’", "'")
    sentences = [sentence.strip() for sentence in _SENTENCE.findall(text)]
    statements = [sentence for sentence in sentences if sentence and not _QUESTION.search(sentence)]
    if not statements:
        return "asks"
    if _JOKES.search(text):
        return "jokes"
    rejects, accepts = _says(_REJECTS, statements), _says(_ACCEPTS, statements)
    if accepts and not rejects and not _HEDGES.search(text):
        return "accepts"
    return "rejects" if rejects and not accepts else "unclear"


def last_word(replies: Iterable[str]) -> Stance:
    """A thread's stance. A later reply can take a rejection back, which a question or a joke does not do."""
    stances = [stance_of(reply) for reply in replies]
    decided = max((index for index, stance in enumerate(stances) if stance in ("rejects", "accepts")), default=0)
    order: tuple[Stance, ...] = ("rejects", "unclear", "accepts", "jokes")
    return next((stance for stance in order if stance in stances[decided:]), "asks")


def _says(phrases: re.Pattern[str], statements: Iterable[str]) -> bool:
    return any(
        not _NEGATION.search(statement[: found.start()])
        for statement in statements
        for found in phrases.finditer(statement)
    )
