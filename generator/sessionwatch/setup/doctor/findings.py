"""What an examination yields."""

OK, WARNING, PROBLEM = "ok", "warning", "problem"

Finding = tuple[str, str]  # a status, and a message that ends in the remedy
