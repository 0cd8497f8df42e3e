"""Plants one known fault per check, and sees whether the real scanner finds it."""
