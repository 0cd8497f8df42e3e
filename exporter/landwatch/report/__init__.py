"""What happened to the work in a period: the report, and the daily digest."""
