# A learned skill or shortcut. `sessionwatch approve` gives every answer as one line that is already escaped.
name:
  type: str
  help: The skill's folder and name
description:
  type: str
  help: When the agent should load it
is_shortcut:
  type: bool
  help: Whether only a person may start it
  default: false
title:
  type: str
  default: ""
action:
  type: str
  help: What to do, in one sentence
  default: ""
steps:
  type: json
  default: []
verify:
  type: str
  help: How to tell that it worked
  default: ""
reason:
  type: str
  help: The failure that it prevents
  default: ""
is_fragile:
  type: bool
  help: Whether a Markdown formatter could change what the text says
  default: false
