"""Invented secrets, put together at run time so that no scanner takes this file for a leak."""

import random
import string

_random = random.Random(7)


def _noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_random.choices(alphabet, k=length))


def _form(template, secret):
    return template.replace("{}", secret), secret


_HEX = "0123456789abcdef"

# Each is a text, and the part of it that must not get out.
SECRETS = [
    _form("ghp" + "_{}", _noise(36)),
    _form("github" + "_pat_{}", _noise(22) + "_" + _noise(40)),
    _form("sk-" + "ant-api03-{}", _noise(60)),
    _form("xox" + "b-{}", "1234567890-" + _noise(24)),
    _form("AK" + "IA{}", _noise(16, string.ascii_uppercase + "234567")),
    _form("AI" + "za{}", _noise(35)),
    _form("npm" + "_{}", _noise(36)),
    _form("ey" + "JhbGciOiJIUzI1NiJ9.{}.c2lnbmF0dXJl", _noise(30)),
    _form("-----BEGIN RSA " + "PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "shortkeybody"),
    _form("postgres://app:{}@db.internal/shop", "marmalade"),
    _form("redis://:{}@cache:6379", "p@ss/w0rd"),
    _form("https://hooks." + "slack.com/services/T0/B0/{}", "quietotter"),
    _form("curl -u admin:{} https://example.invalid", "bluewalrus"),
    _form("mysql -u root -p{} shop", "greenheron"),
    _form("sshpass -p {} ssh host", "redpanda"),
    _form("docker login -u me -p {}", "palefinch"),
    _form("Cookie: sid={}; theme=dark", "crumbly"),
    _form("AWS_SECRET_ACCESS_KEY={}", _noise(20) + "/" + _noise(19)),
    _form("STRIPE_KEY={}", "lowercaseonly"),
    _form("export DB_PASS='{}'", "two words"),
    _form("Authorization: Bearer {}", "opaquevalue"),
    _form("Authorization: Basic {}", "dXNlcjpwYXNz"),
    _form("X-Api-Key: {}", "k3yvalue9"),
    _form("the password is {}", "swordfish"),
    _form("my password for staging is {}", "Tr0ub4dor&3"),
    _form("log in with password {} please", "hunter22"),
    _form("a senha é {}", "abacaxi"),
    _form('password="{}"', "correct horse battery"),
    _form('{"password": "{}"}', "staplegun"),
    _form('{\\"client_secret\\": \\"{}\\"}', "escapedjson"),
    _form("password: {}", "yamlvalue"),
    _form("deploy --token {}", "plainflag"),
    _form("deploy --api-key={}", "equalsflag"),
    _form("https://example.invalid/x?access_token={}&a=1", "queryvalue"),
    _form("Server=db;User Id=sa;Pwd={};", "semicolons"),
    _form("{}", _noise(40, _HEX)),
    _form("{}", _noise(32)),
    _form("{}", "-".join(_noise(length, _HEX) for length in (8, 4, 4, 4, 12))),
]
# Those that are recognisable even as a bare word, such as a file's name.
TOKENS = [(text, secret) for text, secret in SECRETS if text.replace("-", "").replace("_", "").isalnum()]


def leaks(text):
    return [secret for _, secret in SECRETS if secret in text or (len(secret) > 20 and secret[:14] in text)]
