"""Rebuild and check the ready-trained stereotype detector."""
