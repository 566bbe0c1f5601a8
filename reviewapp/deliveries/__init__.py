"""Sending released outputs to a channel, and hearing that they arrived."""
