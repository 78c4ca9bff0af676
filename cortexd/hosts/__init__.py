"""Reaching the hosts: the hook, the OpenClaw plugin, and their installers."""
