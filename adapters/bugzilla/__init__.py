"""Bugzilla over REST: stock 5.x, Mozilla's and Red Hat's."""
