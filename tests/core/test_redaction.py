import random
import string

import pytest

from sessionwatch.core.redaction import MARK, excerpt, redact
from support.secrets import SECRETS, leaks


@pytest.mark.parametrize("text", [text for text, _ in SECRETS], ids=range(len(SECRETS)))
def test_a_secret_goes_wherever_the_text_is_cut(text):
    sentence = f"first do this: {text}\nthen go on"
    assert not leaks(redact(sentence))
    assert redact(sentence).endswith("then go on")
    assert redact(redact(sentence)) == redact(sentence)
    assert not any(leaks(excerpt(sentence, limit)) for limit in range(10, 90, 7))


@pytest.mark.parametrize(
    "text",
    [
        "Run uv add, not pip install",
        "PYTHONPATH=src pytest -p no:cacheprovider tests/unit/test_api_v2_client.py",
        "src/components/UserProfileSettingsPanel/index.tsx",
        "getAuthenticatedUserFromRequestHeaders() returned None",
        "Set GITHUB_TOKEN=$GITHUB_TOKEN, or API_KEY=<your key>",
        "error: password is required",
        "Use the token helper, and keep the primary key stable",
        "Pass --max-tokens to the command",
        "git@github.com:shop/web.git and https://example.invalid:8080/a@b",
        "mkdir -p build && ssh -p 2222 host",
        "migrations/20260302120000_add_orders_table.sql",
        "aarch64-unknown-linux-gnu and x86_64-apple-darwin",
        "SyntaxError: Unexpected token 'export'",
        "依存関係は pnpm で追加する",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "alphabet",
    [
        string.ascii_letters + string.digits,
        string.ascii_letters + string.digits + "+/",
        "0123456789abcdef",
        string.ascii_lowercase + string.digits,
    ],
)
def test_random_tokens_go(alphabet):
    generator = random.Random(1)
    tokens = ["".join(generator.choices(alphabet, k=32)) for _ in range(1000)]
    assert sum(MARK not in redact(token) for token in tokens) <= 5
