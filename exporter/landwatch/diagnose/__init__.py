"""`doctor` and `drill`, which test whether anybody would really be told."""
