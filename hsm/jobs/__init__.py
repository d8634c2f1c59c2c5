"""Runs numbered jobs on this machine or on a cluster. Imports nothing heavy."""
