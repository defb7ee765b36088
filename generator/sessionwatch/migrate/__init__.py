"""Read what earlier releases stored. Plain data goes in and comes out, so that any layer, even the hook, can ask."""
