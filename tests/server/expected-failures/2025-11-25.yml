server:
  # These ask for resources and prompts of fixed names. A toolbox adds tools only, and ours are the
  # user's notes and issues.
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  # Argument completion is not offered: none of our clients asks for it.
  - completion-complete
  # Logging to the client is not offered: the protocol has deprecated it.
  - logging-set-level
  - tools-call-with-logging
  # Sampling is not used: the protocol has deprecated it.
  - tools-call-sampling
  # Elicitation is not used: no tool asks the user anything in the middle of a call.
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  # Subscriptions are not offered: they need a standing stream, and the server keeps no sessions.
  - resources-subscribe
  - resources-unsubscribe
