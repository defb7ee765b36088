import re
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sessionwatch.core import local_state
from sessionwatch.core.config import Config
from sessionwatch.core.project import Project
from sessionwatch.setup import doctor
from sessionwatch.trackers import filing
from sessionwatch.trackers.filing import file_work_items
from sessionwatch.trackers.github import as_text
from support.github import MockGitHub
from support.machine import tool
from support.proposals import PROPOSALS, propose, statuses, use_tracker
from support.reviews import apply, corrected, new

pytestmark = pytest.mark.client

TITLE = "instinct: LESSONS.md - pip is not used here"


@pytest.fixture
def github(project, offline, monkeypatch):
    tool("gh")
    server = MockGitHub()
    use_tracker(project, "github")
    project.env |= server.env | server.login
    monkeypatch.setattr("os.environ", project.env)
    yield server
    server.shutdown()
    server.server_close()


def file(project):
    return project.cli("work-items", "--json")


def test_files_one_issue_in_a_repository_without_labels(project, github):
    use_tracker(project, "github", "{team_label: '-team, \"web\"'}")
    propose(project)
    result = file(project)
    (issue,) = github.issues
    item = {"proposal": "PROP-001", "status": "created", "ref": "#1", "url": issue["url"]}
    assert result.json == {"work_items": [item], "warnings": []}
    assert issue["title"] == TITLE
    assert issue["labels"] == ["ai-engineering", "instinct", '-team, "web"']
    assert "- **Proposed fix**: Run uv add\n" in issue["body"]
    assert "- **Status**: work-item-created\n" in project.read(PROPOSALS)
    assert "- **Work item**: #1\n" in project.read(PROPOSALS)
    github.requests.clear()
    assert statuses(file(project)) == github.requests == []


@pytest.mark.parametrize("newer", [150, 650])
def test_skips_a_closed_duplicate_on_a_later_page(project, github, newer):
    github.add_issue("Instinct: [LESSONS.md] - [pip is not used here]", state="CLOSED", labels=["instinct"])
    for number in range(newer):
        github.add_issue(f"instinct: other {number}", labels=["instinct"])
    propose(project)
    assert statuses(file(project)) == ["duplicate"]
    assert len(github.issues) == newer + 1
    assert "- **Work item**: #1\n" in project.read(PROPOSALS)


@pytest.mark.parametrize("newer", [0, 500])
def test_the_fingerprint_outlives_titles_labels_and_numbers(project, github, newer):
    propose(project)
    unfiled = project.read(PROPOSALS)
    file(project)
    github.issues[0] |= {"title": "Move to uv", "labels": [], "state": "CLOSED"}
    for number in range(newer):
        github.add_issue(f"Bug {number}")
    project.write(PROPOSALS, unfiled.replace("pip is not", "conda is not").replace("PROP-001", "PROP-009"))
    assert [(item["status"], item["ref"]) for item in file(project).json["work_items"]] == [("duplicate", "#1")]


def test_two_lessons_with_one_title_get_an_issue_each(project, github):
    propose(project)
    propose(project, action="Delete requirements.txt")
    assert statuses(file(project)) == ["created", "created"]


def test_fails_open_with_no_login(project, github):
    project.git("remote", "add", "origin", "https://github.com/acme/shop.git")
    for name in github.login:
        del project.env[name]
    propose(project)
    before = project.read(PROPOSALS)
    result = file(project)
    assert statuses(result) == ["failed"]
    assert "Run `gh auth login`. Then run `sessionwatch work-items`." in result.stderr
    assert project.read(PROPOSALS) == before
    assert next(doctor.tracker(Project(project.root)))[0] == "warning"
    project.env |= github.login
    assert next(doctor.tracker(Project(project.root)))[1].startswith("Logged in to GitHub")
    assert statuses(file(project)) == ["created"]


@pytest.mark.parametrize(
    ("refusal", "remedy"),
    [
        ((401, "Bad credentials"), "gh auth login"),
        ((403, "API rate limit exceeded"), "Wait"),
        ((502, "x"), "connection"),
    ],
)
def test_a_general_failure_is_one_warning(project, github, refusal, remedy):
    github.before["IssueCreate"] = lambda: refusal
    propose(project, "one")
    propose(project, "two")
    result = file(project)
    assert statuses(result) == ["failed", "failed"]
    (warning,) = result.json["warnings"]
    assert remedy in warning
    assert github.requests.count("IssueCreate") == 1


def test_a_refused_item_does_not_hold_up_the_next(project, github):
    refusals = [None, (422, "Validation Failed")]
    github.before["IssueCreate"] = refusals.pop
    propose(project, "one")
    propose(project, "two")
    assert statuses(file(project)) == ["failed", "created"]


def test_files_without_a_label_that_may_not_be_added(project, github):
    github.labels.append("instinct")
    github.before["LabelCreate"] = lambda: (404, "Not Found")
    propose(project)
    assert "'ai-engineering' is missing" in file(project).stderr
    assert [issue["labels"] for issue in github.issues] == [["instinct"]]


def test_what_is_sent_is_redacted_inert_and_within_limits(project, github):
    secret = "ghp_" + "a1B2c3D4" * 4
    propose(project, f"--web asks @octocat about {secret} " + "😀" * 300, action="<img src=x> " + "&" * 70_000)
    (preview,) = project.cli("work-items", "--dry-run", "--json").json["drafts"]
    assert github.requests == []
    file(project)
    (issue,) = github.issues
    assert (issue["title"], issue["body"]) == (preview["title"], preview["body"])
    assert issue["title"].startswith("instinct: LESSONS.md - --web asks @octocat about [redacted] 😀")
    assert len(issue["title"].encode("utf-16-le")) <= 2 * 255
    assert len(issue["body"]) < 65_536
    assert "asks `@octocat` about" in issue["body"]
    assert "\\<img" in issue["body"]
    assert secret not in issue["body"]


@given(st.lists(st.sampled_from([*"`\\ *_<>[]()!&~a", "``", "@ann", "#12", "&#64;", "http://h/"])).map("".join))
def test_text_stays_text_in_markdown(text):
    (line,) = MarkdownIt().enable("strikethrough").parseInline(as_text(text))
    assert {token.type for token in line.children} <= {"text", "code_inline"}
    assert not any(re.search(r"@|#\d", token.content) for token in line.children if token.type == "text")
    shown = "".join(token.content for token in line.children)
    assert re.sub("[` ]", "", shown) == re.sub("[` ]", "", text)


def test_only_open_proposals_without_an_item_are_filed(project, github):
    propose(project, "refused", status="rejected")
    propose(project, "withdrawn", status="retired")
    theirs = "\n## PROP-003: Filed\n- **Status**: proposed\n- **Work item**: #7\n"
    theirs += "\n## PROP-004: Parked\n- **Status**: deferred\n\n## PROP-005: Theirs\n- **Status**: Proposed\n"
    project.write(PROPOSALS, project.read(PROPOSALS) + theirs)
    file(project)
    assert [issue["title"] for issue in github.issues] == ["instinct: LESSONS.md - Theirs"]


def test_labels_and_a_limit_leave_the_rest(project, github):
    for number in range(4):
        propose(project, f"fault {number}")
    result = file_work_items(Project(project.root), Config(), ["PROP-002", "PROP-003", "PROP-004"], limit=2)
    assert [item.proposal for item in result.items] == ["PROP-002", "PROP-003"]
    assert result.warnings == ["1 proposal not filed yet. `sessionwatch work-items` files the rest."]
    assert [item["proposal"] for item in file(project).json["work_items"]] == ["PROP-001", "PROP-004"]


def test_a_slow_tracker_gets_one_item_from_a_review_and_keeps_it_no_longer(project, github, monkeypatch):
    propose(project, "one")
    propose(project, "two")
    monkeypatch.setattr(filing, "REVIEW_SECONDS", 0)
    assert "files the rest" in file_work_items(Project(project.root), Config(), limit=5).warnings[0]
    assert len(github.issues) == 1
    assert file_work_items(Project(project.root), Config()).items[0].status == "created"


def test_the_time_spent_listing_does_not_count_against_a_review(project, github, monkeypatch):
    propose(project, "one")
    propose(project, "two")
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(filing, "time", SimpleNamespace(monotonic=lambda: clock.now))
    github.before["IssueList"] = lambda: setattr(clock, "now", filing.REVIEW_SECONDS + 1)
    result = file_work_items(Project(project.root), Config(), limit=5)
    assert [item.status for item in result.items] == ["created", "created"]


def test_a_host_without_a_login_is_told_to_log_in(project, github):
    project.git("remote", "add", "origin", "https://git.example.invalid/acme/shop.git")
    for name in github.login:
        del project.env[name]
    project.env["GH_TOKEN"] = "unused"
    propose(project)
    (warning,) = file(project).json["warnings"]
    assert "Run `gh auth login --hostname HOST`" in warning
    assert github.requests == []


def test_no_home_folder_or_address_is_sent(project, github):
    propose(project)
    private = f"{project.root}/src/a.py and /Users/someone/.npmrc of someone@example.com"
    project.write(PROPOSALS, project.read(PROPOSALS).replace("pip is not used here", private))
    file(project)
    assert github.issues[0]["title"] == "instinct: LESSONS.md - src/a.py and ~/.npmrc of [redacted]"
    assert "someone" not in github.issues[0]["body"]


def test_two_runs_at_once_file_once(project, github):
    propose(project)
    github.before["IssueCreate"] = lambda: time.sleep(0.7)
    with ThreadPoolExecutor() as pool:
        assert sorted(map(statuses, pool.map(file, [project] * 2))) == [[], ["created"]]
    assert len(github.issues) == 1


def test_the_project_stays_unlocked_and_an_edit_made_meanwhile_is_kept(project, github):
    def decide():
        lock = local_state.lock(Project(project.root))
        lock.patience = 0
        with lock:
            project.write(PROPOSALS, project.read(PROPOSALS).replace(": proposed", ": approved") + "\nMy note.\n")

    propose(project)
    github.before["IssueCreate"] = decide
    file(project)
    assert "- **Status**: approved\n" in project.read(PROPOSALS)
    assert project.read(PROPOSALS).endswith("- **Work item**: #1\n\nMy note.\n")


def test_a_review_files_five_and_leaves_the_rest(project, github):
    anchors = corrected(project, 3)
    tools = "uv pnpm cargo just tox ruff".split()
    summary = apply(project, *(new(*anchors, action=f"Run {name}", pattern=f"Forgot {name}") for name in tools))
    assert len(summary["proposals"]) == 6
    assert [item["ref"] for item in summary["work_items"]] == ["#1", "#2", "#3", "#4", "#5"]
    assert any("`sessionwatch work-items` files the rest" in warning for warning in summary["warnings"])
    assert apply(project)["work_items"] == []
    assert statuses(file(project)) == ["created"]
    assert len(github.issues) == 6


def test_a_review_succeeds_when_the_tracker_fails(project, github):
    github.before["IssueList"] = lambda: (401, "Bad credentials")
    summary = apply(project, new(*corrected(project, 3)))
    assert summary["work_items"] == [{"proposal": "PROP-001", "status": "failed", "ref": None, "url": None}]
    assert any("gh auth login" in warning for warning in summary["warnings"])
    assert "- **Status**: proposed\n" in project.read(PROPOSALS)


def test_a_fork_files_nothing_upstream_until_someone_has_chosen(project, github):
    del project.env["GH_REPO"]
    project.git("remote", "add", "origin", "http://github.localhost/acme/shop.git")
    project.git("remote", "add", "upstream", "http://github.localhost/others/shop.git")
    propose(project)
    assert "gh repo set-default" in file(project).json["warnings"][0]
    assert github.requests == []
    project.git("config", "remote.origin.gh-resolved", "base")
    assert statuses(file(project)) == ["created"]
