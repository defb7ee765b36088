import random
import string

import pytest

from sessionwatch.core.redaction import MARK, excerpt, for_sharing, redact
from support.secrets import SECRETS, leaks


@pytest.mark.parametrize("text", [text for text, _ in SECRETS], ids=range(len(SECRETS)))
def test_a_secret_goes_wherever_the_text_is_cut(text):
    sentence = f"first do this: {text}\nthen go on"
    assert not leaks(redact(sentence))
    assert redact(sentence).endswith("then go on")
    assert redact(redact(sentence)) == redact(sentence)
    assert not any(leaks(excerpt(sentence, limit)) for limit in range(10, 90, 7))


@pytest.mark.parametrize("opening", ["CREDENTİAL=", "credentıal=", "COOKİE=", '"SİGNATURE": ', "--sessıonıd "])
def test_a_name_in_turkish_letter_case_still_marks_a_secret(opening):
    assert redact(f"{opening}hunter2x") == opening + MARK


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


COMMIT = "0123456789abcdef" * 2 + "5d41402a"
HARMLESS = {
    "counts": [
        "Pass max_tokens=4096",
        "Set `MAX_OUTPUT_TOKENS=200_000`, --max-tokens 1024 or maxTokens: 128000.",
        '{"usage": {"input_tokens": 10, "output_tokens":5}} and budget_tokens = 8k',
    ],
    "switches": [
        "Column(Integer, primary_key=True), SKIP_AUTH=1 and USE_TOKEN=false",
        "fetch(url, {'credentials': 'include'}) with auth=None",
        "ForeignKey(foreign_key=user_id), sort_key=name and --cache-key linux",
    ],
    "ports": [
        "docker run --name mongo -p 27017:27017 mongo",
        "docker run --name mysql -p3306:3306 -d mysql",
        "docker run --name mongo -p 27017 mongo",
        "docker login && ssh -p 2222 host",
    ],
    "flags": [
        "pytest tests/login -p no:cacheprovider",
        "cargo test login -p server",
        "docker start mongo -d && mkdir -p data/db",
        "After login run mkdir -p data",
        "curl -s localhost/a | sort -u | head",
        "curl -s localhost && git push -u origin main",
        "serve --no-auth public && git log --show-signature 2>&1",
        "Pass --token when it asks, and pass --timeout=300",
        "API_KEY= claude -p hello",
    ],
    "names": [
        "go test -run TestE2E_OAuth2V2Flow",
        "pytest -k test_s3_v4_sha256_upload and TestHTTP2ToS3Proxy",
        "expect(x).toBeInTheDocument()",
    ],
    "pins": [
        f"Pin `actions/checkout@{COMMIT}`",
        f"go get example.com/tool/v6@{COMMIT} or git cherry-pick -x {COMMIT}",
        f"rev: {COMMIT}, and https://example.com/shop/web/commit/{COMMIT}",
        f"FROM node@sha256:{COMMIT}{COMMIT[:24]}",
        "Pin react@18.2.0, pin node20 and pin to 3.11.4; the tests pass 100/100",
    ],
    "references": [
        "api_key=os.environ['API_KEY'], token=process.env.TOKEN, password=settings.DB_PASSWORD",
        "connect(token=token, secret=get_secret())",
        'curl -u "$user:$pass" -d token=$token or %API_TOKEN% with TOKEN=%TOKEN% or $key=$env:KEY',
        "GOOGLE_APPLICATION_CREDENTIALS=./creds.json and --key ~/.ssh/id_ed25519",
    ],
}


@pytest.mark.parametrize("text", [text for texts in HARMLESS.values() for text in texts])
def test_a_value_that_only_stands_where_a_secret_might_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("secret", ["4417", "hunter22", "swordfish", "12345678", "tru3ly", "no.way", "1,2x", "a(b)c"])
@pytest.mark.parametrize(
    "form",
    [
        "password={}",
        "MAX_PASSWORD={}",
        "API_TOKEN={}",
        "ADMIN_PIN={}",
        "max_tokens=5&api_key={}",
        "primary_key=True,password={}",
        "TOKEN=$TOKEN;secret={}",
        "--no-auth --password {}",
        "mkdir -p db && mysql -u git -p{}",
        "ssh host mysql -p{}",
        "find . -exec mysql -p{}",
        "docker run --name mongo -p 27017:27017 mongo mongosh -p {}",
        "docker compose exec db mysql -e 'use a; show tables' -p{}",
        "docker login && deploy -p {}",
        "./scripts/login -p {}",
        "curl localhost | sort -u; curl -u admin:{}",
        "curl localhost && deploy -u admin:{}",
        "the password is {}",
    ],
)
def test_a_secret_beside_or_like_a_harmless_value_goes(form, secret):
    assert secret not in redact(form.format(secret))


@pytest.mark.parametrize(
    "text",
    ["password='$ecret'", "password=$uperSecret9", f"token {COMMIT}", f"https://{COMMIT}@example.com", "pin 441700"],
)
def test_what_resembles_a_reference_or_a_pin_goes(text):
    assert MARK in redact(text)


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


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("open /Users/someone.else/shop/.env first", "open ~/shop/.env first"),
        ("PATH=/bin:/home/someone/bin, or -I/home/someone.", "PATH=/bin:~/bin, or -I~."),
        (r"at C:\Users\Some One\shop and c:/users/someone/x", r"at ~\shop and ~/x"),
        (r'"C:\\Users\\someone\\x" /c/Users/someone/x /mnt/c/Users/someone', r'"~\\x" ~/x ~'),
        ("file:///Users/someone/a.html", "file://~/a.html"),
        ("/home/someone/.claude/projects/-home-someone-shop/a.md", "~/.claude/projects/PROJECT/a.md"),
        ("cd /srv/shop && cat /srv/shop/src/a.py /srv/shopping/b", "cd . && cat src/a.py /srv/shopping/b"),
        ("Ask <some.one+x@mail.example.co.uk>: or some@163.com.", "Ask <[redacted]>: or [redacted]."),
        ("git config user.email someone@example.com", "git config user.email [redacted]"),
        ("password=4417 for someone@example.com", "password=[redacted] for [redacted]"),
    ],
)
def test_shared_text_names_no_person(text, shared):
    assert for_sharing(text, "/srv/shop") == shared
    assert for_sharing(shared, "/srv/shop") == shared


@pytest.mark.parametrize(
    "text",
    [
        "git clone git@github.com:shop/web.git or ssh://git@example.com/web",
        "pnpm add react@18.2.0 @shop/web@latest next@15.0.0-canary.rc vue@3.x",
        "go install example.com/tool@v1.2.x and logo@2x.png and getty@tty1.service",
        "ssh -p 22 deploy@build.example.com && scp a deploy@build.example.com:/srv",
        "Co-Authored-By: Bot <noreply@example.com>",
        "src/home/page.tsx, https://example.com/home/start, GET /users/7 and /Users/{id}",
        "/home/linuxbrew/.linuxbrew/bin, /home/$USER/x and $ROOT/home/x",
    ],
)
def test_shared_text_keeps_remotes_versions_and_other_paths(text):
    assert for_sharing(text) == text


@pytest.mark.parametrize("text", ["Call GET /home/feed first", "Edit /home/index.tsx", "Open the route `/home/feed`"])
def test_a_web_page_is_no_home_folder(text):
    assert for_sharing(text) == text
