"""How severe is this report?"""
