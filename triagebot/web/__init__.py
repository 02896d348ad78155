"""The triage page: a Flask application, served by Waitress."""
