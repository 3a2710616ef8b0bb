"""Co-term studies: from measured passages to sums, and from sums to tables."""
