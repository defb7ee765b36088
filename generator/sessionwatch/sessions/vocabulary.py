"""The small words of requests, by what they do to the meaning. A language that is missing here is compared strictly."""


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


# They say nothing of what is asked: grammar, courtesy, assent, and a plain "go on".
ENGLISH_FILLER = _words("""
    a about actually again ah ahead alright also always am an another any anything are as at awesome be been being but
    by can carry cheers continue cool could did do does doing done else ensure every everything excellent fine first
    for forget forgot get getting go going good got great had has have here hey hi hello hm hmm i id if ill im in is
    it its ive just k kindly let lets lgtm like look looks make maybe me mind my need needed needs next nice now of oh
    ok okay on one our perfect please pls plz proceed quick quickly really remember resume retry right seems should so
    some sorry sound sounds still sure thank thanks that thats the them there these they thing things think this those
    thx time to too try us use used uses using very want was we well were will with would y ya yeah yep yes yet you
    youre your yup yea agreed agree approved approve correct exactly makes sense way keep option both all everywhere
""")
OTHER_FILLER = _words("""
    al continua continúa continuar dale de del el en es esto favor gracias la las lo los por que sí si sigue un una vale
    adelante as com da do isso o obrigado os para pode prossiga segue sim um uma
    bitte danke das dem den der die ein eine einen es genau gut ist ja mach mal weiter weitermachen
    accord continuez daccord des du le les merci oui plaît sil te une vas vous
    avanti grazie il sì va bene tak dalej doorgaan evet tamam devam
    да давай дальше ок пожалуйста продолжай продолжи спасибо хорошо
    네 응 예 계속 좋아 좋아요 계속해 계속해줘 진행해 진행해줘
""")
FILLER = ENGLISH_FILLER | OTHER_FILLER
# The same, in scripts that have no spaces. Longer ones come first.
UNSPACED_FILLER = (
    *(
        "お願いします",
        "おねがいします",
        "続けて",
        "進めて",
        "ください",
        "ありがとう",
        "ございます",
        "それで",
        "はい",
        "うん",
    ),
    *("お願い", "了解", "继续", "繼續", "好的", "是的", "可以", "谢谢", "请", "吧", "好", "嗯"),
)
# Alone, one of these only lets the agent go on, or asks nothing in particular: "yes, fix it", "what next?".
VAGUE = _words("fix implement show check apply start begin finish ship see take know what whats why how which where")
# An English clause is a request if it opens with one of these verbs, or with one of these phrases.
REQUEST_VERBS = _words("""
    add address amend archive ask build bump call check checkout clean close commit create delete deploy document draft
    fetch fix follow format generate give install involve keep leave lint mark mention merge move post prefer publish
    pull push put read rebase rebuild regenerate release rename reply respond restart review run save send squash
    start switch sync tag tell test update verify wait write
""")
ASKING = (
    *("can you ", "could you ", "would you ", "can we ", "could we ", "did you ", "have you ", "please ", "lets "),
    *("always ", "use ", "we use ", "we always ", "you should ", "you need ", "you forgot ", "you must ", "make "),
    *("ensure ", "remember ", "do ", "should be ", "must be "),
)
OBJECT_OPENERS = _words("the a an all any our your every")  # after a clause's first word, one shows it to be a verb
# They begin a new clause.
JOINERS = _words(
    "and then but plus afterwards also y luego pero e depois mas und dann aber et puis mais poi и потом но"
)
# What follows one of these is not wanted.
NEGATIONS = _words("""
    no not dont doesnt didnt never without stop avoid skip instead than cant cannot shouldnt mustnt wont isnt arent
    nunca sin não nao sem statt anstatt ohne kein keine keinen ne sans jamais non mai senza geen не без никогда вместо
""")
# These may stand anywhere in a clause, and turn all of it round.
CLAUSE_NEGATIONS = _words("nicht nie niemals pas niet nooit inte ikke 마 마세요 말고 않")
UNSPACED_NEGATIONS = ("ない", "なく", "ません", "やめ", "禁止", "不", "别", "別", "勿", "没")
# What follows one of these has another part to play than what precedes it.
DIRECTIONS = {
    **dict.fromkeys(_words("before until antes vor bevor avant prima перед"), "<"),
    **dict.fromkeys(_words("after once when después despues após nach nachdem après dopo после"), ">"),
    **dict.fromkeys(_words("into onto over from"), "@"),
}
# After one of these verbs, "to" and "with" give a direction too.
EXCHANGES = _words("replace switch change rename move migrate convert swap merge rebase prefer")
# One of these makes a request another one, however much else they share.
DECISIVE = _words("off only less more fewer disable remove delete revert undo drop except un up down force myself")
# A number after one of these names a thing of the day, and is no part of the request.
NUMBERED = _words("pr issue ticket bug task step phase item")
SYNONYMS = {
    **dict.fromkeys(_words("open launch raise"), "create"),
    **dict.fromkeys(_words("ran rerun execute"), "run"),
    "remove": "delete",
    "prs": "pr",
}
