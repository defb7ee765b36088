import json

from support.machine import FIXTURES, shared_data
from support.sessions import Session


def test_the_first_look_groups_ranks_and_says_what_to_run(project):
    for _ in range(2):
        session = Session(project)
        session.correction()
        session.recovery()
    shown = project.cli("scan").stdout
    assert "Read 2 sessions: 4 prompts, 6 tool calls, 2 failures." in shown
    assert shown.count("2 sessions  No, don't use pip here.") == 1
    assert "fix  uv run pytest tests" in shown
    assert "sessionwatch learn" in shown
    assert project.files() == {}


def test_a_shared_cd_does_not_hide_the_fix(project):
    session = Session(project)
    session.run("cd /a/long/way && pytest", "No module named 'cart'", exit_code=1)
    session.run("cd /a/long/way && uv run pytest")
    assert "fix  uv run pytest\n" in project.cli("scan").stdout


def test_json_for_named_files_outside_any_project(project):
    session = Session(project)
    correction, failure = session.correction(), session.recovery()
    result = project.cli("scan", session.path, session.path.parent, "--json", cwd=project.home).json
    counts = {"prompts": 2, "tool_calls": 3, "failures": 1, "hidden_failures": 0, "skipped_lines": 0}
    assert result["sessions"] == [{"id": session.id, "path": str(session.path), "host": "claude", **counts}]
    assert [(each["anchor"], each["family"], len(each.get("fixed_by", ()))) for each in result["candidates"]] == [
        (correction, "corrections", 0),
        (failure, "recoveries", 1),
    ]


def test_the_flag_overrides_the_projects_threshold(project):
    Session(project).correction("this repo uses yarn")
    project.configure(extraction_threshold="high")
    assert "Nothing stands out. To see weaker signs, add --threshold low." in project.cli("scan").stdout
    assert len(project.cli("scan", "--threshold", "medium", "--json").json["candidates"]) == 1


def test_secrets_and_terminal_codes_are_not_shown_wherever_the_cut_falls(project):
    secret, session = "gh" + "p_" + "Zq8" * 12, Session(project)
    for padding in (0, 45, 205):
        session.correction(f"No, never use \x1b[2J {'x' * padding} {secret}")
    session.run(f"pytest --key {secret}", f"Error: unknown option {secret}", exit_code=1)
    session.run(f"uv run pytest --key {secret}")
    for flags in ([], ["--json"]):
        shown = project.cli("scan", *flags).stdout
        assert "unknown option [redacted]" in shown
        assert "Zq8" not in shown
        assert "\x1b" not in shown


def test_bad_input_is_named(project):
    assert "No sessions found" in project.cli("scan").stdout
    assert "nowhere.jsonl does not exist" in project.cli("scan", "nowhere.jsonl", code=2).stderr
    assert "holds no transcripts" in project.cli("scan", ".", code=1).stderr
    assert "not in a project" in project.cli("scan", cwd=project.home, code=2).stderr
    torn = project.write("torn.jsonl", (FIXTURES / "transcripts/headless-recovery.jsonl").read_bytes() + b"{\n")
    assert "torn.jsonl: skipped 1 line" in project.cli("scan", torn, "--json").stderr


def test_counts_on_real_transcripts(project):
    corpus = shared_data("sessions")
    expected = json.loads((corpus / "expected.json").read_bytes())["files"]
    rows = project.cli("scan", "transcripts", "--json", cwd=corpus).json["sessions"]
    assert {
        row["path"]: (row["prompts"], row["tool_calls"], row["failures"], row["skipped_lines"]) for row in rows
    } == {
        path: (each["human_prompts"] + each.get("queued_prompts", 0), each["tool_calls"], each["failed_tool_calls"], 0)
        for path, each in expected.items()
    }


def test_repeated_requests_are_shown_and_each_total_is_the_length_of_a_list_in_the_json(project):
    for number in range(11):
        session = Session(project)
        session.correction(f"No, never touch the {'abcdefghijk'[number] * 4} table")
        session.recovery(f"No module named '{'abcdefghijk'[number // 2] * 4}'")
        session.prompt("Great, and delete the plan")
    shown, listed = project.cli("scan").stdout, project.cli("scan", "--json").json
    families = [each["family"] for each in listed["candidates"]]
    requests = [each for each in listed["groups"] if each["family"] == "corrections"]
    assert [(each["sessions"], len(each["members"])) for each in requests] == [(11, 11)] * 2
    assert "Requests that you repeat  2\n" in shown
    assert "   11 sessions  Great, and delete the plan\n" in shown
    assert (families.count("corrections"), families.count("recoveries")) == (11, 11)
    assert "Likely corrections  11\n" in shown
    assert "Errors and what fixed them  11\n" in shown
    assert shown.count("and 3 more") == shown.count(" more; --json") == 1
