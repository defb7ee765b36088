"""Whether each lesson helped."""
