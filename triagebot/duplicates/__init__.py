"""Is this report a duplicate of an older one?"""
