"""Running the project's tests on purpose, to learn something of them."""
