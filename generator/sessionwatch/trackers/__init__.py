"""File proposals as work items in GitHub or Azure Boards, through the tracker's own command line."""
