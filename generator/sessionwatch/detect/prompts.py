"""How likely a prompt is to correct the agent or to state a rule: a linear model over cues and circumstances."""

from __future__ import annotations

from sessionwatch.core import events

MAX_CHARS = 600

# Phrases are matched as whole words, without apostrophes; `^` is the start of the prompt and `.` the start of any
# sentence. Scripts that have no spaces are matched as plain text.
_PHRASES = {
    "refusal": """
        ^ no, ^ nope, ^ nah, ^ not, ^ dont, ^ do not, ^ stop, ^ never, ^ wrong, ^ please dont, ^ please do not,
        ^ please stop, . nope, ^ não, ^ nao, ^ nein, ^ non, ^ нет, ^ nee, ^ nie, いいえ, いや, 違う, 違います, 不对,
        不是, 아니
    """,
    "pause": """
        ^ wait, ^ actually, ^ hmm, ^ hm, ^ but, ^ hold on, ^ hold up, ^ hang on, ^ well, ^ oh, ^ uh, ^ um, ^ hey, . but,
        . wait, . actually, ok but, yes but, however, ^ espera, ^ mas, ^ pero, ^ aber, ^ mais, 待って, 等等
    """,
    "prohibition": """
        dont, do not, stop, never, shouldnt, should not, must not, mustnt, no need, avoid, not supposed, no more,
        não use, não faça, nunca, no uses, no hagas, niemals, jamais, nutilise, никогда, ないで, やめて, 不要, 禁止,
        别用, 하지 마
    """,
    "forbids": ". dont, . do not, . never, . stop, . avoid, . please dont, . please do not, . please avoid",
    "contrast": """
        instead, rather, not the, not a, not in, not to, not that, not this, not what, em vez, ao invés, en vez,
        en lugar, statt, anstatt, sondern, au lieu, plutôt, вместо, ではなく, じゃなく, 代わりに, 而不是, 대신, 말고
    """,
    "lasting": """
        always, never, in future, in the future, next time, every time, each time, remember, whenever, convention,
        prefer, rule, standard, policy, before you, before committing, before pushing, sempre, siempre, immer, toujours,
        всегда, 必ず, 常に, 总是, 항상
    """,
    "standing": """
        . always, . never, . prefer, please always, please never, we always, we never, you should always,
        you should never, should always use, always use, never use, from now on, going forward, as a rule,
        . remember to, . remember that, . remember we, a partir de agora, de ahora en adelante, ab jetzt, désormais,
        今後, 以后
    """,
    "custom": """
        we use, we dont use, we do not use, we always, we never, we only, we keep, we prefer, we run, i prefer,
        project uses, repo uses, team uses, codebase uses, in this repo, in this project, in this codebase,
        our convention, usamos, wir nutzen, wir benutzen, wir verwenden, on utilise
    """,
    "blame": """
        you didnt, you did not, you forgot, you missed, you havent, you have not, you broke, you removed, you deleted,
        you changed, you added, you keep, you skipped, you should have, you shouldnt, you should not, you must,
        you have to, you need to, you said, you used, you ignored, you left, you cant, you dont, you were supposed,
        why did you, why are you, why would you, why didnt you, você não, você esqueceu
    """,
    "challenge": """
        why did, why are, why do, why is, why would, why not, why was, why have, why dont, why didnt, ^ why, did you,
        are you, have you, shouldnt we, shouldnt it, shouldnt you, isnt it, isnt that, isnt this, didnt we, dont we,
        wouldnt, cant we, cant you, do we really, do we need, is that really, por que, por qué, warum, pourquoi, почему,
        なぜ, なんで, 为什么
    """,
    "reminder": """
        i said, i told, i asked, i meant, i mean, i wanted, i didnt, i did not, i never, as i said, we agreed,
        we decided, we discussed, we already, i already, supposed to, eu disse, eu pedi, te dije, 言った, 我说
    """,
    "fault": """
        wrong, incorrect, not right, not correct, not true, mistake, misunderstood, thats not, that is not, this is not,
        unnecessary, overkill, redundant, makes no sense, doesnt make sense, too much, too many, too long, too complex,
        wont work, too complicated, too verbose, way too, its too, is too, errado, incorreto, incorrecto, falsch, faux,
        неправильно, 間違, 错了
    """,
    "undo": """
        revert, undo, roll back, rollback, put it back, change it back, go back, restore, get rid, desfaça, reverta,
        deshaz, rückgängig, 戻して, 撤销
    """,
    "trimming": "remove, drop, leave, keep, skip",
    "dislike": """
        i dont like, i dont want, i dont think, we dont want, we dont need, i dont see, not sure, not a fan, id rather,
        i would rather, i thought, i expected, wtf, ugh, não quero, no quiero
    """,
    "ought": "should, must, needs to, need to, has to, have to, make sure, deve, debe, muss, doit, べき, 应该",
    "negation": """
        not, no, isnt, arent, doesnt, didnt, wasnt, wont, cant, without, não, nicht, kein, keine, pas, не, ない, 不, 않
    """,
    "narrowing": "just, only, simply, still, first, before, really, already, apenas, solo, nur, だけ",
    "means": ". use, please use, just use, should use, to use, use the, . usa, . utilise, . nutze, 使って",
    "you": "you, your, youre, youve, você, du, tu",
    "assent": """
        ^ yes, ^ yeah, ^ yep, ^ ok, ^ okay, ^ sure, ^ continue, ^ proceed, ^ go, ^ sim, ^ sí, ^ ja, ^ oui, go ahead,
        はい, お願い
    """,
    "praise": """
        ^ great, ^ good, ^ perfect, ^ thanks, ^ thank, ^ nice, ^ cool, ^ exactly, ^ awesome, ^ excellent, lgtm,
        looks good, looks great, sounds good, well done, obrigado, gracias, danke, merci, ありがとう, 谢谢
    """,
    "new_task": """
        ^ now, ^ next, ^ add, ^ create, ^ implement, ^ write, ^ commit, ^ push, ^ run, ^ review, ^ check, ^ fix,
        ^ update, ^ merge, ^ open, ^ explain, ^ show, ^ how, ^ what, ^ can you, ^ could you, ^ lets
    """,
    "still_broken": """
        error, errors, fails, failed, failing, not working, doesnt work, didnt work, exception, traceback, erro, エラー
    """,
    "own_mistake": """
        my mistake, my bad, my fault, my error, my typo, i was wrong, i misspoke, i mistyped, i misread,
        i gave you the wrong, i told you the wrong, sorry i meant, oops i meant, i made a mistake, erro meu, mi error,
        mein fehler, ma faute, 私のミス, 我的错
    """,
}
# Figures of speech, in which a negative word refuses nothing.
_IDIOMS = (
    *(" no problem ", " no worries ", " no rush ", " never mind ", " dont worry ", " not bad ", " no thanks "),
    *(" no thank you ", " no idea ", " dont know ", " dont mind ", " why not . ", " as always ", " no that is all "),
    *(" no thats all ", " no thats fine ", " no thats it ", " cant wait ", " stop the server "),
    " stop the dev server ",
)
# What follows one of these is the prompt's real opening: "and don't ...", "also, never ...".
_LEAD_INS = frozenset(("and", "also", "so", "plus", "btw", "again", "remember", "note", "fyi"))
_SPELLINGS = (
    *((sign, "") for sign in "'’"),
    *((sign, " ") for sign in "—–…¿¡、"),
    *((sign, " . ") for sign in (". ", "!", "?", "\n", "。", "！", "？")),
)
_WORD_BREAKS = bytes.maketrans(b',;:()[]{}"`*-/', b" " * 14)

_LISTINGS = {cue: f" {listing.strip()}," for cue, listing in _PHRASES.items()}
_WORDS = frozenset("".join(_LISTINGS.values()).replace(",", " ").split())
_by_word: dict[str, list[tuple[str, str]]] = {}
_unspaced: list[tuple[str, str]] = []

MAX_QUOTING_CHARS = 20_000

_POINTED = ("contrast", "standing", "custom", "blame", "reminder", "fault", "undo")
_PASTED_OPENINGS = ("#", "<", "{", "[", "|", "$ ", "Traceback", "http")


def cues_in(text: str) -> set[str]:
    words = words_of(text)
    while len(words) > 2 and words[0] in _LEAD_INS:
        words = words[1:]
    line = f" ^ . {' '.join(words)} . "
    for idiom in _IDIOMS:
        line = line.replace(idiom, " _ ")
    line = line.replace(" ^ . ", " ^ ", 1) + line[2:40]  # the opening is also the start of a sentence
    found = set()
    for word in _WORDS.intersection(words):
        for phrase, cue in _phrases_ending_in(word):
            if phrase in line:
                found.add(cue)
    if not text.isascii():
        found.update(cue for phrase, cue in _unspaced_phrases() if phrase in line)
    return found


def words_of(text: str) -> list[str]:
    text = text[:MAX_CHARS].lower().rstrip(".")
    for sign, spelling in _SPELLINGS:
        text = text.replace(sign, spelling)
    return text.encode("utf-8", "replace").translate(_WORD_BREAKS).decode().split()


def _phrases_ending_in(word: str) -> list[tuple[str, str]]:
    """Return them with their cues. A phrase's last word is most often its rarest, so few are tried."""
    if word not in _by_word:
        _by_word[word] = []
        for cue, listing in _LISTINGS.items():
            for before in listing.split(f" {word},")[:-1]:
                phrase = " ".join([*before.rpartition(",")[2].split(), word])
                _by_word[word].append((f" {phrase} ", cue))
    return _by_word[word]


def _unspaced_phrases() -> list[tuple[str, str]]:
    if not _unspaced:
        for cue, listing in _LISTINGS.items():
            _unspaced.extend((phrase, cue) for phrase in map(str.strip, listing.split(",")) if phrase >= "\u3000")
    return _unspaced


def features(text: str, *, previous: str, first: bool, after_interrupt: bool, channel: str) -> set[str]:
    spoken = spoken_part(text)[:MAX_CHARS]
    found = cues_in(spoken)
    size = len(spoken.encode("utf-8", "replace"))  # in bytes, since a Japanese character says as much as three letters
    if ", not " in spoken or ("means" in found and size < 60 and " not " in spoken):
        found.add("contrast")
    circumstances = {
        "bias": True,
        "first": first and "standing" not in found,
        "after_interrupt": after_interrupt or channel == events.FEEDBACK,
        "feedback": channel == events.FEEDBACK,
        "mid_turn": channel == events.QUEUED,
        "answers_question": "?" in previous[-120:] or "？" in previous[-120:],
        "question": "?" in spoken or "？" in spoken,
        "tiny": size < 16 and found.isdisjoint(("challenge", "means")),
        "short": size < 40 and found.isdisjoint(_POINTED),
        "long": len(text) >= MAX_CHARS,
        "pasted": spoken.startswith(_PASTED_OPENINGS) or spoken.count("\n") > 7,
        "pointed": size < 120 and not found.isdisjoint(_POINTED),  # one such word in a long prompt says little
    }
    return found | {name for name, holds in circumstances.items() if holds}


def spoken_part(text: str) -> str:
    """Return a prompt without what it quotes, since pasted words are not the person's own."""
    unfenced = " ".join(text[:MAX_QUOTING_CHARS].split("```")[::2])
    return "\n".join(line for line in unfenced.split("\n") if not line.lstrip().startswith(">")).strip()


def log_odds(found: set[str]) -> float:
    return sum(WEIGHTS.get(name, 0.0) for name in sorted(found))


def score(odds: float) -> float:
    """Return log odds on the scale that all candidates share, where the three thresholds lie at 0.25, 0.5 and 0.75."""
    low, medium, high = CUTS
    if odds < medium:
        return max(0.0, 0.5 - 0.25 * (medium - odds) / (medium - low))
    if odds < high:
        return 0.5 + 0.25 * (odds - medium) / (high - medium)
    return 1 - 0.25 / (1 + (odds - high) / 3)


# Log odds for each feature. From here on, benchmarks/train_corrections.py writes this file.
CUTS = (-2.485, -0.935, 0.435)  # low, medium, high
WEIGHTS = {
    "after_interrupt": 1.97,
    "answers_question": 0.18,
    "assent": -0.19,
    "bias": -2.48,
    "blame": 1.28,
    "challenge": 0.68,
    "contrast": 0.99,
    "custom": 0.96,
    "dislike": 0.93,
    "fault": 1.25,
    "feedback": 1.16,
    "first": -2.05,
    "forbids": 0.72,
    "lasting": 0.72,
    "long": -0.45,
    "means": 0.54,
    "mid_turn": 0.37,
    "narrowing": 0.73,
    "negation": 0.48,
    "new_task": -1.08,
    "ought": 0.51,
    "pasted": -0.93,
    "pause": 0.64,
    "pointed": 0.94,
    "praise": -0.65,
    "prohibition": 0.61,
    "question": -0.13,
    "refusal": 2.04,
    "reminder": 0.77,
    "short": -0.42,
    "standing": 1.37,
    "still_broken": -0.96,
    "tiny": -1.1,
    "trimming": 0.58,
    "undo": 1.29,
    "you": 0.48,
}
