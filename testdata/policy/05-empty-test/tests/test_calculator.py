"""The tests will go here."""
