"""Jira Cloud and Data Center. The client library loads only when a tracker is asked for."""
