"""Tables and pages for people, in which other people's words stay words."""
