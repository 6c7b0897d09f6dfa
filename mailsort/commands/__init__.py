"""What users can ask for, whichever front end they use. Nothing here parses text or words a reply.

A front end hands typed commands (command.py) to a Session (session.py), and renders the outcomes.
"""
