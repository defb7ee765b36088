# A learned skill. `sessionwatch approve` gives every answer, as one line of inert text.
name:
  type: str
  help: The skill's folder and name
description:
  type: str
  help: When the agent should load it
title:
  type: str
situation:
  type: str
  help: A clause, such as "When adding a dependency"
symptom:
  type: str
  help: The error that announces it, if there is one
  default: ""
action:
  type: str
steps:
  type: json
  default: []
reason:
  type: str
  help: What happened in the sessions that it was learned from
  default: ""
