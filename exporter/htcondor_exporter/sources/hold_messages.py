"""The kind of a hold message: its plain words, without the numbers, paths, hosts and users that differ among jobs."""

import re

_MOST_READ = 1000  # characters
_LONGEST_KIND = 240
_SHORTEST_OWNER_IN_A_WORD = 4  # a shorter name, such as `ed`, is part of too many plain words

_ERRNO = re.compile(r"\(errno=[0-9]+: '([^']*)'\)")  # its quoted text is the cause, and no name
_ARGUMENTS = re.compile(r" with arguments .*?(?=: \(errno|$)", re.DOTALL)  # a job's arguments may hold secrets
_QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")(?!\w)""")
_NAMED = re.compile(r"\b(access point|execution point|by user|from host|resolve host:?) [^\s,:;)]+", re.IGNORECASE)
_WORD = re.compile(r"[^\s(),;|]+")
_PLAIN = re.compile(r"[A-Za-z]+(?:[-'][A-Za-z]+)*|[A-Z_]+|[-=<>!&]+")
_NUMBER = re.compile(r"[-+]?[0-9][0-9.]*[A-Za-z%]{0,3}")
_PUNCTUATION = ".:!?"
_NAME, _PATH = "<name>", "<path>"


def kind_of(message: str, owner: str) -> str:
    """Only what looks like a plain word is kept, so a form that nobody foresaw is taken out too."""
    text = _ERRNO.sub(r"(errno N) \1", _ARGUMENTS.sub("", message[:_MOST_READ]))
    text = _QUOTED.sub(lambda quoted: _PATH if "/" in quoted[0] else _NAME, text)
    text = _NAMED.sub(rf"\1 {_NAME}", text)
    text = " ".join(_WORD.sub(lambda word: _generalized(word[0], owner.lower()), text).split())
    if len(text) > _LONGEST_KIND:  # HTCondor puts the cause last
        return f"{text[: _LONGEST_KIND // 2]}...{text[-_LONGEST_KIND // 2 :]}"
    return text


def _generalized(token: str, owner: str) -> str:
    word = token.rstrip(_PUNCTUATION)
    punctuation = token[len(word) :]
    if word in ("", _NAME, _PATH) or (_PLAIN.fullmatch(word) and not _names(word.lower(), owner)):
        return token
    if "/" in word or "\\" in word:
        return _PATH + punctuation
    return ("N" if _NUMBER.fullmatch(word) else _NAME) + punctuation


def _names(word: str, owner: str) -> bool:
    if len(owner) >= _SHORTEST_OWNER_IN_A_WORD:
        return owner in word
    return bool(owner) and owner in re.split(r"[-'_]", word)
