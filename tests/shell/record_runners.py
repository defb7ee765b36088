"""Record what real test runners and linters print, for test_outcomes.py. Tools that are not on the PATH are left out.

    python tests/shell/record_runners.py [PROJECT...]

Each project is tiny, and is run in up to three states: its sum is right, wrong, or does not compile.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

RECORDS = Path(__file__).parent.parent / "fixtures" / "runners"
SUMS = {"right": "2", "wrong": "3", "broken": "2 +* nope("}
KEPT_LINES = 24  # of each end

JUNIT = """package shop;
public class CartTest {
    @org.junit.Test public void total() { int sum = SUM; org.junit.Assert.assertEquals(2, sum); }
    @org.junit.Test public void empty() {}
}"""
POM = """<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId>
<version>1</version><properties><maven.compiler.source>17</maven.compiler.source>
<maven.compiler.target>17</maven.compiler.target></properties><dependencies><dependency><groupId>junit</groupId>
<artifactId>junit</artifactId><version>4.x</version></dependency></dependencies></project>"""
SCRIPTS = {"test": "jest jest.test", "lint": "eslint cart.js", "plain": "node cart.js"}
CASES = "it('total', () => { if ((SUM) !== 2) throw new Error('bad total'); });\nit('empty', () => {});\n"
SUM_IS_TWO = "test SUM -eq 2"

# Each project's files, its commands, and the commands that select no test.
PROJECTS = {
    "python": (
        {
            "test_cart.py": "import unittest\n\n\nclass TestCart(unittest.TestCase):\n    def test_total(self):\n"
            "        assert (SUM) == 2\n\n    def test_empty(self):\n        pass\n",
            "cart.py": "from typing import Literal\n\nTOTAL: Literal[2] = SUM\n",
            "tox.ini": "[tox]\nskipsdist = true\n[testenv]\nallowlist_externals = pytest\ncommands = pytest -q\n",
            "empty/README": "",
        },
        "pytest; pytest -q; pytest -n 2; python3 -m unittest; tox; ruff check; ruff format --check; mypy cart.py; "
        "flake8; black --check .",
        "pytest -k nope; pytest -q -k nope; pytest empty; pytest missing.py; python3 -m unittest -k nope",
    ),
    "javascript": (
        {
            "package.json": json.dumps({"name": "shop", "version": "1.0.0", "scripts": SCRIPTS}),
            "jest.test.js": CASES,
            "vite.test.mjs": "import { it } from 'vitest';\n" + CASES,
            "node.mjs": "import { it } from 'node:test';\n" + CASES,
            "cart.js": "if ((SUM) !== 2) throw new Error('bad total');\n",
            "cart.ts": "const total: 2 = SUM;\n",
            "eslint.config.js": "module.exports = [{rules: {'no-magic-numbers': ['error', {ignore: [2]}]}}];",
        },
        "jest jest.test; vitest run vite.test; mocha jest.test.js; node --test node.mjs; "
        "node --test --test-reporter=spec node.mjs; bun test jest.test; npm test; pnpm test; yarn test; bun run test; "
        "npm run lint; pnpm lint; eslint cart.js; tsc --noEmit cart.ts; prettier --check cart.ts",
        "jest jest.test -t nope; jest nope; jest nope --passWithNoTests; vitest run vite.test -t nope; "
        "vitest run nope; mocha jest.test.js -g nope; node --test --test-name-pattern=nope node.mjs; "
        "bun test jest.test -t nope; npm run test:nope; pnpm run test:nope; yarn test:nope",
    ),
    "go": (
        {
            "go.mod": "module shop\n\ngo 1.21\n",
            "cart/cart_test.go": 'package cart\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) {\n'
            '\tif sum := SUM; sum != 2 {\n\t\tt.Fatal("bad total")\n\t}\n}\n',
            "tax/tax_test.go": 'package tax\n\nimport "testing"\n\nfunc TestRate(t *testing.T) {}\n',
            "web/web.go": "package web\n",
        },
        "go test ./...; go test -v ./...; go vet ./...",
        "go test -run Nope ./...; go test -v -run Nope ./...; go test ./web",
    ),
    "rust": (
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "#[test]\nfn total() {\n    assert_eq!(SUM, 2);\n}\n#[test]\nfn empty() {}\n",
        },
        "cargo test; cargo test -q; cargo check --tests",
        "cargo test nope",
    ),
    "jvm": (
        {
            "src/test/java/shop/CartTest.java": JUNIT,
            "pom.xml": POM,
            ".mvn/maven.config": "-o -Dmaven.repo.local=/usr/share/maven-repo",
            "build.gradle": "plugins { id 'java' }\ndependencies { testImplementation files("
            "'/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n",
            "gradle.properties": "org.gradle.daemon=false\n",
        },
        "mvn test; mvn -q test; gradle --offline test",
        "mvn test -DskipTests; mvn test -Dtest=Nope; gradle --offline test --tests Nope",
    ),
    "dotnet": (
        {
            "shop.csproj": '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net10.0</TargetFramework>'
            "<NuGetAudit>false</NuGetAudit></PropertyGroup></Project>",
            "nuget.config": "<configuration><packageSources><clear /></packageSources></configuration>",
            "Cart.cs": "class Cart { public int Total = SUM; }",
        },
        "dotnet build --disable-build-servers",
        "",
    ),
    "ruby": (
        {
            "spec/cart_spec.rb": "describe 'cart' do\n  it('total') { expect(SUM).to eq 2 }\n  it('empty') {}\nend\n",
            "test/cart_test.rb": "require 'minitest/autorun'\nclass CartTest < Minitest::Test\n"
            "  def test_total\n    assert_equal 2, SUM\n  end\nend\n",
            "Rakefile": "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n",
        },
        "rspec; rake test; ruby test/cart_test.rb",
        "rspec -e nope; ruby test/cart_test.rb -n nope; rake test:nope",
    ),
    "make": (
        {
            "Makefile": f"lint:\n\ttrue\ntest:\n\t{SUM_IS_TWO}\ndocs:\n\ttrue\n",
            "justfile": f"lint:\n\ttrue\ntest:\n\t{SUM_IS_TWO}\ndocs:\n\ttrue\n",
        },
        "make test; make lint test docs; just test; just lint test docs",
        "make tests; make -n test; just tests",
    ),
}


def run(command, files, state):
    with tempfile.TemporaryDirectory() as parent:
        folder = Path(parent, "shop")
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text.replace("SUM", SUMS[state]))
        if "package.json" in files:
            (folder / "node_modules").symlink_to(Path(shutil.which("jest")).parent.parent)
        quiet = {"CI": "", "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1", "NO_UPDATE_NOTIFIER": "1"}
        env = {name: value for name, value in {**os.environ, **quiet}.items() if value}
        done = subprocess.run(["bash", "-c", f"{command} 2>&1"], cwd=folder, env=env, capture_output=True, text=True)
    output = re.sub(r"(?<![\w.])/(?:tmp|usr|root|home)/[^\s:'\"]*/", "/opt/", done.stdout.replace(parent, "/srv"))
    output = re.sub(r"(?:\.\./)+\S*?node_modules", "node_modules", output)
    lines = [line for line in output.splitlines() if "://" not in line]
    if len(lines) > 2 * KEPT_LINES:
        lines = lines[:KEPT_LINES] + lines[-KEPT_LINES:]
    return {"command": command, "exit": done.returncode, "output": "\n".join(lines)}


def record(name):
    files, commands, selecting_none = PROJECTS[name]
    found = []
    for command in commands.split("; "):
        if shutil.which(command.split()[0]):
            runs = [run(command, files, state) for state in SUMS]
            found += [runs[0], *(each for each in runs[1:] if each["exit"])]
    for command in filter(None, selecting_none.split("; ")):
        if shutil.which(command.split()[0]):
            found.append({**run(command, files, "right"), "ran_nothing": True})
    RECORDS.mkdir(exist_ok=True)
    (RECORDS / f"{name}.json").write_text(json.dumps(found, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    for project in sys.argv[1:] or PROJECTS:
        record(project)
