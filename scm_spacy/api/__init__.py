"""The public functions. Each joins the packages below it, and returns results."""
