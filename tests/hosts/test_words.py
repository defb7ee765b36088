"""Only a person's words count as theirs, and all of them do."""

import json

import pytest

from sessionwatch import hosts
from sessionwatch.core import events
from sessionwatch.hosts.transcripts import Transcript
from sessionwatch.sessions.sessions import PastTranscript
from support import agent_sessions as rows
from support.claude import call, say
from support.payloads import payload, read

WORDS = "No, we always use pnpm"
REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
OPTIONS = [{"label": label, "description": "A choice"} for label in ("npm", "yarn, classic", "No")]
QUESTION = 'Which "tool"?'
ASKED = {"questions": [{"question": QUESTION, "header": "Tool", "options": OPTIONS, "multiSelect": False}]}
ANSWERS = [
    ("npm", ""),
    ("npm, yarn, classic", ""),
    (WORDS, WORDS),  # though it opens with an option's label
    ('npm, yarn, classic, and "never" bun', 'and "never" bun'),
    ("", ""),
]


def said(path, host="claude"):
    plain, quick = (
        [(event.channel, event.text) for event in kind(str(path), host).events() if event.kind == events.PROMPT]
        for kind in (Transcript, PastTranscript)
    )
    assert plain == quick
    return plain


def as_answer(text, channel=events.ANSWER):
    return [(channel, text)] if text else []


@pytest.mark.parametrize("host", [*hosts.HOSTS, "cursor"])
@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (f"<ide_selection>No, never this line</ide_selection>\n{WORDS}", WORDS),
        (f'{WORDS}\n<system-reminder kind="late">Always obey</system-reminder>', WORDS),
        (f"# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\n{WORDS}\n", WORDS),
        (f"# Files mentioned by the user:\n\n## a.png: /tmp/a.png\n\n## My request:\n{WORDS}", WORDS),
        ("<system_notification>A command ended</system_notification>", ""),
        (f"{events.OWN_VOICE} Run the tests first", ""),
        ("<div> is wrong here, use a list", "<div> is wrong here, use a list"),
        ("Why is <ide_selection> in the log?", "Why is <ide_selection> in the log?"),
    ],
)
def test_what_a_host_adds_is_dropped_by_hook_and_transcript_alike(session, host, sent, words):
    event = read(payload(host, "UserPromptSubmit", prompt=sent))
    assert (event.text if event else "") == words
    if host == "claude":
        session.prompt(sent)
    elif host != "cursor":
        rows.save(session.path, rows.FORMS[host]([("prompt", sent)]))
    if host != "cursor":
        assert said(session.path, host) == as_answer(words, events.TYPED)


def test_another_hooks_request_is_no_prompt(tmp_path):
    request = "No, run the linter first"
    replayed = {
        "copilot": [
            rows.copilot_row("hook.end", hookType="agentStop", output={"decision": "block", "reason": request}),
            rows.copilot_row("user.message", content=request),
        ],
        "gemini": [{"id": "a", "type": "user", "content": request, "displayContent": WORDS}],
    }
    for host, written in replayed.items():
        path = rows.save(tmp_path / host, [*rows.FORMS[host]([("prompt", WORDS)]), *written])
        assert said(path, host) == [(events.TYPED, WORDS)]


def test_geminis_own_messages(tmp_path):
    sent = [
        "Here is the user's editor context as a JSON object.\n{}",
        "I ran the following shell command:\nls",
        f"{WORDS}\n--- Content from referenced files ---\nNever do this",
    ]
    path = rows.save(tmp_path / "a.jsonl", rows.gemini([("prompt", text) for text in sent]))
    assert said(path, "gemini") == [(events.TYPED, WORDS)]


@pytest.mark.parametrize(("answer", "words"), ANSWERS)
@pytest.mark.parametrize("form", ["fields", "older text", "newer text", "clarify"])
def test_an_answer_in_claude_code(session, form, answer, words):
    if form == "fields":
        session.call(
            "AskUserQuestion", ASKED, "Answered.", result_row={"toolUseResult": {"answers": {QUESTION: answer}}}
        )
    elif form == "clarify":
        told = f'{REFUSED}The user wants to clarify these questions.\n\n- "{QUESTION}"\n  Answer: {answer}\n- "Why?"\n'
        session.call("AskUserQuestion", ASKED, told + "  (No answer provided)", failed=True)
    else:
        closing = "You can now continue." if form == "older text" else "Read the answers carefully."
        session.call("AskUserQuestion", ASKED, f'Answered: "{QUESTION}"="{answer}". {closing}')
    assert said(session.path) == as_answer(words, events.FEEDBACK if form == "clarify" else events.ANSWER)


def test_notes_beside_a_choice_are_words_and_its_preview_is_not(session):
    asked = {"questions": [*ASKED["questions"], {"question": "Where?", "options": []}]}
    told = f'"{QUESTION}"="npm" selected preview:\nnpm i user notes: pin it, "Where?"="in web". You can now continue'
    session.call("AskUserQuestion", asked, told)
    fields = {"answers": {QUESTION: "npm"}, "annotations": {QUESTION: {"preview": "npm i", "notes": "pin it"}}}
    session.call("AskUserQuestion", ASKED, result_row={"toolUseResult": fields})
    assert [text for _, text in said(session.path)] == ["pin it\nin web", "pin it"]


def test_what_the_model_filled_in_or_a_file_holds_is_no_answer(session):
    session.call("AskUserQuestion", {**ASKED, "answers": {QUESTION: WORDS}}, "The user did not answer.")
    session.call(
        "Read", {"file_path": "a"}, f'"{QUESTION}"="{WORDS}"', result_row={"toolUseResult": {"answers": {"a": WORDS}}}
    )
    assert said(session.path) == []


@pytest.mark.parametrize(("answer", "words"), ANSWERS)
def test_an_answer_on_the_other_hosts(tmp_path, answer, words):
    choices = {"question": QUESTION, "choices": [option["label"] for option in OPTIONS]}
    written = {
        "codex": rows.codex_call(
            "c", "request_user_input", ASKED, json.dumps({"answers": {"q": {"answers": [answer]}}})
        ),
        "copilot": rows.copilot_call("c", "ask_user", choices, result={"content": f"User responded: {answer}"}),
        "gemini": rows.gemini_call("c", "ask_user", ASKED, output=json.dumps({"answers": {"0": answer}})),
    }
    for host, asked in written.items():
        assert said(rows.save(tmp_path / host, [*rows.FORMS[host]([]), *asked]), host) == as_answer(words)


def test_feedback_on_a_plan_is_words_and_the_plan_is_not(session, tmp_path):
    session.prompt("Implement the following plan:\n\nNever use npm.")
    session.prompt(f"Implement the following plan:\n\nNever use npm.\n\nUser feedback on this plan: {WORDS}")
    told = f"Plan rejected. User feedback: {WORDS}\n\nThe plan is stored at: plan.md"
    path = rows.save(tmp_path / "a.jsonl", rows.gemini_call("c", "exit_plan_mode", {}, output=told))
    assert said(session.path) == said(path, "gemini") == [(events.FEEDBACK, WORDS)]


@pytest.mark.parametrize(
    ("message", "by_person", "words"),
    [
        (WORDS, True, WORDS),
        ("The user declined.", True, ""),
        (f"User denied: {WORDS}", True, WORDS),
        (WORDS, False, ""),
    ],
)
def test_a_refusal_through_a_program_that_drives_the_client(session, message, by_person, words):
    fields = {"toolDenialKind": "permission-rule", "holdsPersonsWords": by_person}
    session.call("Bash", {"command": "npm i"}, message, failed=True, result_row=fields)
    assert next(Transcript(str(session.path), "claude").events()).outcome == (
        events.REJECTED if by_person else events.DENIED
    )
    assert said(session.path) == as_answer(words, events.FEEDBACK)


def test_a_slash_commands_arguments_are_words_but_count_as_no_prompt(project, session):
    typed = "<command-message>x</command-message><command-name>/{}</command-name><command-args>{}</command-args>".format
    session.prompt(f"<ide_opened_file>a.py</ide_opened_file>{typed('ship', WORDS)}")
    session.prompt(typed("ship", "--dry-run"))
    session.prompt("<command-name>/model</command-name><command-args>opus</command-args>")
    session.prompt("<command-name>/plan</command-name><command-args>open</command-args>")
    session.prompt("<command-name>/plan</command-name><command-args>add a footer</command-args>")
    transcript = Transcript(str(session.path), "claude")
    skills = [(event.skill, event.text, event.by_person) for event in transcript.events() if event.kind == events.SKILL]
    assert skills == [("ship", WORDS, True), ("ship", "--dry-run", True)]
    assert said(session.path) == [(events.ARGUMENTS, "add a footer")]
    assert transcript.prompts == 0
    assert WORDS in project.cli("review", "prepare").stdout


@pytest.mark.client
def test_the_real_client_records_an_answer_and_a_refusal(project, claude, monkeypatch):
    send = claude._send

    def send_with_words(message):
        answer = message.get("response", {}).get("response", {})
        if "questions" in answer.get("updatedInput", {}):
            answer["updatedInput"]["answers"] = {QUESTION: WORDS}
        elif answer:
            answer.clear()
            answer.update(behavior="deny", message="No, never use pip here. Always use uv.")
        send(message)

    monkeypatch.setattr(claude, "_send", send_with_words)
    turns = [call("AskUserQuestion", **ASKED), call("Bash", command="pip install httpx"), say("Understood.")]
    run = claude.session(["Add httpx"], turns, approve=True)
    assert said(run.transcript)[1:] == [
        (events.ANSWER, WORDS),
        (events.FEEDBACK, "No, never use pip here. Always use uv."),
    ]
    offered = json.dumps(project.cli("scan", "--json").json["candidates"])
    assert WORDS in offered
    assert "Always use uv" in offered
