import pytest

from sessionwatch.core.config import Config
from sessionwatch.detect.detector import find_candidates
from sessionwatch.hosts.transcripts import Transcript

REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


@pytest.mark.parametrize(
    "text",
    [
        "No, don't use pip here. We always use uv.",
        "use uv instead of pip",
        "We use uv in this project",
        "Use pnpm, not npm",
        "That's wrong, prices are in cents",
        "You forgot to bump the version",
        "why did you use npm?",
        "Don’t edit generated files",
        "I told you to use uv",
        "Always run the linter before committing",
        "And don't edit the client by hand",
        "Also, never push to main",
        "Prefer uv over pip for installs",
        "why pip?",
        "Nein, wir benutzen hier uv",
        "Não, use o uv em vez do pip",
        "pipではなくuvを使って",
    ],
)
def test_a_plain_correction_is_found(session, found, text):
    anchor = session.correction(text)
    assert [(each.anchor, each.family, each.excerpt) for each in found()] == [(anchor, "corrections", text)]


@pytest.mark.parametrize(
    "text",
    [
        "never mind",
        "No worries. Now add a footer",
        "don't worry about it",
        "Actually, that looks great",
        "no, that's all, thanks",
        "Add a stop button",
        "also add a test",
        "run pip again",
        "why redis?",
        "Why is the sky blue?",
        "The test still fails",
        "wait for the build to finish and then deploy",
        "Summarise this:\n```\nNo, never do that. You forgot it. We always use uv instead.\n```",
        "What does this mean?\n> No, don't use pip. We always use uv.",
    ],
)
def test_small_talk_and_pasted_text_are_not(session, found, text):
    session.correction(text)
    assert found() == []


def test_a_correction_below_a_long_quotation_is_found_and_shown(session, found):
    session.correction("```\n" + "some output\n" * 200 + "```\nYou forgot to run the migrations")
    assert [each.excerpt for each in found()] == ["… You forgot to run the migrations"]


def test_a_person_who_corrects_themselves_charges_nothing_to_the_active_skill(session, found):
    session.prompt("<command-message>deploy</command-message>\n<command-name>/deploy</command-name>")
    session.reply("Deploying to port 80.", attributionSkill="deploy")
    session.interrupt()
    session.prompt("sorry, my mistake, the port is 8080")
    assert found(extraction_threshold="low") == []


def test_a_correction_is_charged_to_the_skill_of_the_turn_before_it_only(session, found):
    session.prompt("Ship it")
    session.call("Skill", {"skill": "deploy"})
    session.run("make deploy")
    charged = session.prompt("No, never deploy from a branch")
    session.reply("Understood.")
    later = session.prompt("You forgot the changelog")
    assert {each.anchor: each.skill for each in found()} == {charged: "deploy", later: ""}


def test_an_interrupt_marks_a_correction_in_any_language(session, found):
    text = "Käytä tässä projektissa uv-työkalua pakettien asentamiseen"
    session.correction(text)
    assert found() == []
    session.run("pip install httpx")
    session.interrupt()
    anchor = session.prompt(text)
    assert [each.anchor for each in found()] == [anchor]


def test_going_on_after_an_interrupt_is_no_correction(session, found):
    session.prompt("Add httpx")
    session.interrupt()
    session.prompt("continue")
    assert found() == []


@pytest.mark.parametrize("reaction", ["reverts", "concedes"])
def test_what_the_agent_does_next_is_evidence(session, found, reaction):
    session.prompt("Round the totals")
    session.edit("cart.py", "total", "round(total)")
    anchor = session.prompt("Summat pidetään sentteinä koko sovelluksessa, pyöristys kuuluu näkymään")
    assert found() == []
    if reaction == "reverts":
        session.edit("cart.py", "round(total)", "total")
    else:
        session.reply("You're right, I'll move it.")
    assert [each.anchor for each in found()] == [anchor]


def test_the_context_shows_both_sides_of_the_correction(session, found):
    session.prompt("Add lodash")
    session.reply("A long plan.\n\nI will install it.")
    session.call("Bash", {"command": "npm i lodash"}, REJECTED + "pnpm here", failed=True)
    session.reply("Switching.")
    session.run("pnpm add lodash")
    [candidate] = found()
    assert candidate.excerpt == "pnpm here"
    assert candidate.context == (
        ("user stopped", "npm i lodash"),
        ("agent said", "I will install it."),
        ("agent answered", "Switching."),
        ("agent then", "pnpm add lodash"),
    )


def test_an_opening_prompt_counts_only_if_it_states_a_rule(session, found):
    session.prompt("use uv instead of pip")
    assert found() == []
    resumed = find_candidates(Transcript(str(session.path), "claude").events(), Config(), resumed=True)
    assert len(resumed) == 1
    session.path.unlink()
    session.prompt("From now on, always use uv")
    assert [each.kind for each in found()] == ["project_specific"]
