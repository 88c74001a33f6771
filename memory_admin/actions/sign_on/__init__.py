"""Single sign-on: the operator's choice of `providers`, the `protocol`, and which of the `accounts` it opens."""
