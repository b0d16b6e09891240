"""The dashboard. A page in web/ asks questions, and draws the panels that answer them.

A live server answers each question when it is asked. A written site holds the answers of one snapshot.
"""
