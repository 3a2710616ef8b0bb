"""What the tables call all posts, the posts without a target, and an empty `--by` value."""

ALL, REST, MISSING = "(all)", "(rest)", "(missing)"
