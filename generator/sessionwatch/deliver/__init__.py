"""How approved lessons and skills reach the agents."""
