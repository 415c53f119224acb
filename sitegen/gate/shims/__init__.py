"""Programs that stand between a runner and its test binaries. They start often, and so import little."""
