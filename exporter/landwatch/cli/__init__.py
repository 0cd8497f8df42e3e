"""The command line. Commands are thin, and loaded on demand."""
