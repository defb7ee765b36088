"""A stand-in for `az`, run as a script, since the real one accepts no server but Azure's.

It keeps to what the real one is known to do: it expands `@path`, refuses a value that looks like an option, prints
nothing for a query without matches, and returns at most 1,000 items. Its state is the JSON file that AZ_STATE names.
"""

import argparse
import json
import os
import re
import sys
from pathlib import Path


def expand(argument):
    name, equals, value = ("", "", argument) if argument.startswith("@") else argument.partition("=")
    return name + equals + (Path(value[1:]).read_text(encoding="utf-8") if value.startswith("@") else value)


def query(state, wiql):
    wanted = {name: text.replace("''", "'") for name, text in re.findall(r"\[(\S+)\] \S+ '((?:[^']|'')*)'", wiql)}
    after = int(re.search(r"\[System.Id\] > (\d+)", wiql)[1])
    columns = re.findall(r"\[(\S+)\]", wiql.partition("FROM")[0])
    return [
        {**item, "fields": {name: value for name, value in item["fields"].items() if name in columns}}
        for item in state["items"]
        if item["id"] > after and all(text in item["fields"].get(name, "") for name, text in wanted.items())
    ][:1000]


def create(state, options):
    if len(options.title.encode("utf-16-le")) > 2 * 255:
        sys.exit("ERROR: TF401324: Value of long text field is too long.")
    fields = {"Title": options.title, "Description": options.description, "TeamProject": options.project}
    fields |= {"AreaPath": options.area, "IterationPath": options.iteration, "WorkItemType": options.type}
    fields = {f"System.{name}": value for name, value in fields.items() if value} | dict([options.fields.split("=", 1)])
    number = len(state["items"]) + 1
    url = f"https://boards.invalid/acme/_apis/wit/workItems/{number}"
    state["items"].append({"id": number, "url": url, "fields": fields})
    return state["items"][-1]


def main():
    path = Path(os.environ["AZ_STATE"])
    state = json.loads(path.read_text())
    parser = argparse.ArgumentParser()
    parser.add_argument("command", nargs="+")
    parser.add_argument("--list", action="store_true")
    for name in "wiql output title description type fields project area iteration".split():
        parser.add_argument(f"--{name}")
    options = parser.parse_args(map(expand, sys.argv[1:]))
    if options.command == ["devops", "configure"]:
        print(state.get("defaults", ""))
    elif "error" in state:
        sys.exit(state["error"])
    elif reply := query(state, options.wiql) if options.command == ["boards", "query"] else create(state, options):
        path.write_text(json.dumps(state))
        print(json.dumps(reply))


if __name__ == "__main__":
    main()
