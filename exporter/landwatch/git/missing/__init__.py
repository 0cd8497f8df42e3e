"""What became of the commits, edits and stash entries that are no longer where a scan saw them."""
