"""Sending webhooks: which `addresses` may be called, `sending` one batch, and the `rounds` that workers make."""
