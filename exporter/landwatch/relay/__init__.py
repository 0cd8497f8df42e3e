"""Carries Alertmanager's webhook to the chat bots and commands that it cannot reach itself."""
