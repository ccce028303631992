"""The people in a set-up: one who answers at the terminal, and one who clicks in the browser."""

import base64
import html
import re

import httpx

from sakura.errors import InputError


class Person:
    """Gives these answers in turn; an empty one is the Enter key, and a function is given what was said so far."""

    def __init__(self, *answers, attended=True):
        self.answers, self.attended, self.heard = list(answers), attended, ""

    def tell(self, text):
        self.heard += f"{text}\n"

    done = warn = tell

    def ask(self, question, default="", check=str):
        if not self.attended and default is not None:
            return check(default)
        while True:
            try:
                return check(self._answer(question) or default or "")
            except InputError as error:
                self.tell(str(error))

    def ask_secret(self, question):
        return self._answer(question) if self.attended else ""

    def confirm(self, question, *, default=False):
        return self.ask(question, "yes" if default else "no") == "yes"

    def _answer(self, question):
        self.tell(question)
        answer = self.answers.pop(0)
        return answer(self.heard) if callable(answer) else answer


def click_through(said):
    """Open the page whose address was shown, post its form, and return where GitHub sends the browser next."""
    if inline := re.search(r"data:text/html;base64,(\S+)", said):
        page = base64.b64decode(inline[1]).decode()
    else:
        page = httpx.get(re.search(r"in your browser: (\S+)", said)[1]).text
    action, manifest = (html.unescape(re.search(f' {name}="([^"]+)"', page)[1]) for name in ("action", "value"))
    return httpx.post(action, data={"manifest": manifest}).headers["Location"]
