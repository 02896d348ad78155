"""Who is likely to fix this report?"""
