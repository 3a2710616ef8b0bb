"""The stereotypes of groups (section 4.2), and their anti-stereotypes (section 5)."""
