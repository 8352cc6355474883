"""What was asked for: agents, seeds, budgets and how they are evaluated."""
