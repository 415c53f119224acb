"""The marks in a checkout's source that switch tests off, retry them or expect them to fail. No code is run."""
