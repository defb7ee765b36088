import pytest

from sessionwatch.core.redaction import redact
from sessionwatch.detect.lines import gist

LOGS = {
    "stack": "    at Object.<anonymous> (/srv/app/node_modules/x/index.js:10:4)\n" * 400,
    "dated": "2026-03-01 10:00:00 the worker started and is waiting for a job\n" * 400,
    "fenced": "```\n" + "you should never see these words\n" * 400 + "```\n",
    "quoted": "> you should never see these words\n" * 400,
    "json": '{"id": 17, "items": [{"sku": "a-1", "count": 2}]}\n' * 400,
}


@pytest.mark.parametrize("log", LOGS)
def test_a_pasted_log_goes_and_the_words_around_it_stay(log):
    text = f"The build broke again.\n{LOGS[log]}Fix it, and always run the linter first."
    assert gist(text, 200) == "The build broke again. … Fix it, and always run the linter first."


def test_an_instruction_in_the_middle_outranks_other_prose():
    filler = "The cart holds items for a while. " * 30
    shown = gist(f"Here is the idea. {filler}Never touch the billing code. {filler}Tell me when it is done.", 100)
    assert shown == "Here is the idea. … Never touch the billing code. … Tell me when it is done."


@pytest.mark.parametrize("text", ["word " * 2_000 + "the end", "あいうえお" * 2_000 + "おわり"])
def test_one_endless_sentence_keeps_its_end(text):
    shown = gist(text, 300)
    assert len(shown) <= 300
    assert shown.endswith(text[-3:])


def test_a_short_prompt_is_left_alone():
    assert gist("see:\n$ make\nError: 1", 100) == "see:\n$ make\nError: 1"


def test_a_prompt_that_is_all_log_keeps_its_start():
    assert gist(LOGS["json"], 40) == '{"id": 17, "items": [{"sku": "a-1",'


def test_a_secret_is_not_parted_from_the_word_that_marks_it():
    text = f"Log in please.\n{LOGS['stack']}password:\nhunter42 is what the staging box takes"
    assert "hunter42" not in redact(gist(text, 200))


@pytest.mark.parametrize(
    "request_",
    ["Put the cart's prices in cents.", "Then, run `uv run pytest tests/cart/test_a.py`", "Why is there no test?"],
)
@pytest.mark.parametrize("around", ["".join(f"The cart held item {n} for a while. " for n in range(40)), LOGS["dated"]])
def test_a_request_in_the_middle_is_kept_even_past_the_limit(request_, around):
    shown = gist(f"Here is the idea.\n{around}\n{request_}\n{around}\nThat is all that I know of it.", 60, 300)
    assert request_ in shown
    assert len(shown) < 170


def test_a_fence_that_is_never_closed_hides_no_request():
    assert "Never use pip here." in gist(f"It broke:\n```\n{LOGS['json']}Never use pip here.", 100)
