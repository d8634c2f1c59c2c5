"""Real schedulers of one node, as session fixtures that yield the environment for using them.

Import a fixture into a test module to use it. Both need root.
"""
