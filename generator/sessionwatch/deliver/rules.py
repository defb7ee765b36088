from sessionwatch.deliver.agents_md import approved_rules as approved_rules
