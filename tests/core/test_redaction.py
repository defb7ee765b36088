import random
import string

import pytest

from sessionwatch.core.redaction import MASK, excerpt, for_sharing, pair_for_sharing, redact
from support.machine import REPOSITORY, tool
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
    assert redact(f"{opening}hunter2x") == opening + MASK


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
    assert MASK in redact(text)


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
    assert sum(MASK not in redact(token) for token in tokens) <= 5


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


@pytest.mark.parametrize(
    "home",
    r"""\\wsl$\Ubuntu\home\zelda \\wsl.localhost\Ubuntu-22.04\home\zelda //wsl.localhost/Debian/home/zelda
    \\\\wsl$\\Ubuntu\\home\\zelda \\wsl$\Ubuntu\mnt\c\Users\zelda /cygdrive/c/Users/zelda \/home\/zelda
    %2FUsers%2Fzelda file:///c%3A/Users/zelda C%3A%5CUsers%5Czelda file%3A%2F%2F%2Fhome%2Fzelda \\?\C:\Users\zelda
    -Users-zelda-shop C--Users-zelda-shop -mnt-c-Users-zelda-shop --wsl-localhost-Ubuntu-home-zelda-shop
    .cursor/projects/Users-zelda-shop done\n/home/zelda vscode-remote://wsl+Ubuntu/home/zelda sqlite:////home/zelda
    /Volumes/Disk/Users/zelda C:\cygwin64\home\zelda C:/Users/Ann%20zelda /mnt/C/Users/zelda
    ~zelda file://wsl$/Ubuntu/home/zelda""".split(),
)
def test_a_name_goes_from_every_spelling_of_a_home_folder(home):
    shared = for_sharing(f"look in {home}/a.py now")
    assert "zelda" not in shared
    assert shared.endswith("/a.py now")


@pytest.mark.parametrize(
    "number",
    "+1 (415) 555-0132|+14155550132|(415) 555-0132|415.555.0132|1-800-555-0132|+44 (0)20 7946 0958|020 7946 0958"
    "|07700 900123|0049 30 1234567|030/12345678|06 12 34 56 78|06.12.34.56.78|090-1234-5678|(11) 91234-5678"
    "|8 (495) 123-45-67|138 0013 8000|98765 43210|(02) 9876 5432|+33\u00a06\u00a012\u00a034\u00a056\u00a078".split("|"),
)
def test_a_phone_number_goes(number):
    assert for_sharing(f"Ask Ann ({number}), or {number}.") == f"Ask Ann ({MASK}), or {MASK}."


def test_a_phone_number_goes_on_the_oldest_python_of_a_hook(project):
    code = "from sessionwatch.core.redaction import for_sharing; print(for_sharing('Ask Ann, 415 555 0132'))"
    done = project.run(tool("python3.9"), "-S", "-c", code, env={"PYTHONPATH": str(REPOSITORY / "generator")})
    assert done.stdout.strip() == f"Ask Ann, {MASK}"


@pytest.mark.parametrize("form", ["call me on {}", '"phoneNumber": "{}"', "tel:{}", "電話は{}です"])
def test_bare_digits_go_where_they_are_called_a_phone(form):
    assert for_sharing(form.format("4155550132")) == form.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        '{"input_cost_per_token":2.5e-06,"cost_per_token": "1E-7"} pricePerToken=$0.003 token: 1.5e-05',
        "max_tokens=1e6 max_tokens=2**12 max_tokens=0x1000 max_tokens=100000000 eos_token_id=50256",
        '"next-auth": "^4.24.5", "jsonwebtoken": "9.0.2", token=2026-01-05T10:00:00Z auth=localhost:9099',
        "1767225600 1767225600000 2026-01-05 10:00:00 +0100 05.01.2026 01-05-2026 10:30",
        "192.168.100.200 10.0.19045.3803",
        "+120 -45, +0.12345678, 1 000 000 000, 100 200 300 400, 8080:8080, 1.0.0+20130313144700 --home-dir x",
        f"trace_id={COMMIT[:32]} GET /orders/3f2b8c1e-9a4d-4e6f-8b7a-1c2d3e4f5a6b/items",
        "sizes 256 512 1024, -rw 501 200 4096 Jan, 12 345 678 9012",
        "claude --resume 3f2b8c1e-9a4d-4e6f-8b7a-1c2d3e4f5a6b",
    ],
)
def test_numbers_versions_dates_and_ids_stay(text):
    assert for_sharing(text) == text


@pytest.mark.parametrize("form", ["{}", "session_id={}", "secret_id: {}", "https://example.com/webhooks/{}"])
def test_an_id_that_may_open_a_door_goes(form):
    assert redact(form.format("3f2b8c1e-9a4d-4e6f-8b7a-1c2d3e4f5a6b")) == form.format(MASK)


def test_the_setting_after_a_secret_stays():
    assert redact("a?token=hunter22&page=2&secret=4417") == f"a?token={MASK}&page=2&secret={MASK}"


@pytest.mark.parametrize(
    ("failed", "fix"),
    [
        ("cat a.py", "cat /srv/shop/a.py"),
        ("ls /c/Users/zelda", "ls /mnt/c/Users/zelda"),
        ("PW=a$b x", "PW='a$b' x"),
    ],
)
def test_a_fix_never_reads_like_the_failed_command(failed, fix):
    first, second = pair_for_sharing(failed, fix, "/srv/shop")
    assert first != second
    assert "zelda" not in first + second


@pytest.mark.parametrize(
    ("text", "private"),
    [
        ("jsmith@Johns-MacBook-Pro shop % npm test", "jsmith@Johns-MacBook-Pro"),
        ("jsmith@build-7:~/shop$ make", "jsmith@build-7"),
        ("[jsmith@laptop shop]$ make", "jsmith@laptop"),
        ("/tmp/pytest-of-jsmith/pytest-3", "jsmith"),
        ("GET /login?mail=bob%40corp.io", "bob%40corp.io"),
        ("pay with 4539 1488 0343 6467 please", "4539 1488 0343 6467"),
        ("send it to DE89 3704 0044 0532 0130 00.", "DE89 3704 0044 0532 0130 00"),
    ],
)
def test_logins_and_account_numbers_are_masked(text, private):
    assert for_sharing(text) == text.replace(private, "[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "npm i react@18 left-pad",
        "ssh deploy@web1 uptime",
        "sizes 1024 2048 4096 8192",
        "error TS2304 1234",
        "x@2 a 50% b",
    ],
)
def test_what_only_looks_like_an_account_stays(text):
    assert for_sharing(text) == text
