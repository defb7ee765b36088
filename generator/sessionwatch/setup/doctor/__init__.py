"""`doctor`: prove that capture works, and check everything that could keep a lesson from arriving."""

OK, WARNING, PROBLEM = "ok", "warning", "problem"

Finding = tuple[str, str]  # a status, and a message that ends in the remedy
